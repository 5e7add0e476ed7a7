// multiply, bit for bit against a plain loop.
#include <algorithm>
#include <cmath>
#include <utility>

#include "support/harness/harness.h"
#include "support/pointwise.h"
#include "support/reduce/oracle.h"
#include "tenfold/pointwise.h"

namespace tenfold::test {
namespace {

Numbers plain_multiply(const Tensor& a, const Tensor& b, const Layout& out, bool conjugate) {
  const DType dtype = promoted(a.dtype(), b.dtype());
  Numbers products = a.values_broadcast_to(out.shape());
  Numbers factors = b.values_broadcast_to(out.shape());
  for (std::size_t i = 0; i < products.size(); ++i) {
    if (conjugate) factors[i].im = -factors[i].im;
    products[i] = plain_product(dtype, products[i], factors[i]);
  }
  return products;
}

Status multiply_into(const MutableView& out, const View& a, const View& b, bool conjugate,
                     const Executor& executor) {
  return run_plan(
      plan_pointwise(BinaryOp::kMultiply, a.layout, b.layout, out.layout, {.conjugate = conjugate}),
      PointwiseArgs{a, b, out}, executor);
}

Layout result_of(const Layout& a, const Layout& b) {
  const Result<Layout> result = pointwise_result(BinaryOp::kMultiply, a, b);
  EXPECT_TRUE(succeeds(result.error()));
  return *result;
}

AssertionResult check_product(const Tensor& a, const Tensor& b, const Layout& out,
                              bool conjugate = false) {
  const Numbers expected = plain_multiply(a, b, out, conjugate);
  const Source left(a);
  const Source right(b);
  return right_everywhere(
             out,
             [&](Guard guard, const Executor& executor, const MutableView& result) {
               return multiply_into(result, left.at(guard), right.at(guard), conjugate, executor);
             },
             [&](const Tensor& result) { return std::string(holds(result, expected).message()); })
         << "\n  for " << describe(a.layout()) << (conjugate ? " times conjugate " : " times ")
         << describe(b.layout());
}

class Multiply : public testing::Test {
 protected:
  Tensor sample(const Layout& layout) { return random_tensor(layout, Values::kGeneral, random_); }

  // Complex `b` is tried conjugated too.
  AssertionResult check(const Layout& a, const Layout& b, std::optional<Layout> out = {}) {
    if (!out) out = result_of(a, b);
    const Tensor left = sample(a);
    const Tensor right = sample(b);
    const AssertionResult plain = check_product(left, right, *out);
    return plain && is_complex(b.dtype()) ? check_product(left, right, *out, true) : plain;
  }

  Random random_;
};

TEST_F(Multiply, EveryPairOfTypes) {
  for (const DType a : all_types()) {
    for (const DType b : all_types()) {
      const Layout out(promoted(a, b), {3, 67});
      EXPECT_EQ(describe(result_of(Layout(a, {3, 1}), Layout(b, {67}))), describe(out));
      EXPECT_TRUE(check(Layout(a, {3, 67}), Layout(b, {3, 67}), out));
      EXPECT_TRUE(check(Layout(a, {3, 1}), Layout(b, {67}), out));
    }
  }
}

TEST_F(Multiply, EveryLength) {
  for (const DType dtype : all_types()) {
    for (std::int64_t length = 0; length <= 140; ++length) {
      const Layout row(dtype, {length});
      ASSERT_TRUE(check(row, row));
      ASSERT_TRUE(check(row, Layout(dtype, {})));
      ASSERT_TRUE(check(Layout(dtype, {}), row));
    }
  }
}

TEST_F(Multiply, BroadcastsOverTinyInnerExtents) {
  for (const DType dtype : {kUInt8, kFloat16, kFloat32, kComplex64, kComplex128}) {
    for (std::int64_t inner = 1; inner <= 17; ++inner) {
      const Layout full(dtype, {2, 131, inner});
      for (const Shape& shape : {Shape{inner}, Shape{131, 1}, Shape{2, 1, inner}, Shape{2, 1, 1}}) {
        ASSERT_TRUE(check(full, Layout(dtype, shape)));
        ASSERT_TRUE(check(Layout(dtype, shape), full));
      }
    }
  }
}

TEST_F(Multiply, TransposedOperands) {
  for (const DType dtype : {kInt16, kFloat32, kFloat64, kComplex64}) {
    const Layout matrix(dtype, {67, 131});
    EXPECT_TRUE(check(fortran(matrix), matrix));
    EXPECT_TRUE(check(matrix, fortran(matrix)));
    EXPECT_TRUE(check(fortran(matrix), fortran(matrix)));
    EXPECT_TRUE(check(fortran(matrix), fortran(matrix), fortran(matrix)));
  }
}

TEST_F(Multiply, RandomViews) {
  const auto operand = [this](DType dtype, Shape shape) {
    shape.erase(shape.begin(), shape.begin() + (!shape.empty() && random_.one_in(4)));
    for (std::int64_t& extent : shape) extent = random_.one_in(4) ? 1 : extent;
    const Layout layout = scrambled(Layout(dtype, shape), random_);
    return random_.one_in(8) ? swapped(layout) : layout;
  };
  for (int trial = 0; trial < 1000; ++trial) {
    const Shape shape = random_shape(random_.between(0, 5), 1500, random_);
    const DType a = all_types()[random_.bits() % 15];
    const DType b = random_.one_in(2) ? a : all_types()[random_.bits() % 15];
    const Layout left = operand(a, shape);
    const Layout right = operand(b, shape);
    ASSERT_TRUE(check(left, right, scrambled(Layout(promoted(a, b), shape), random_)));
  }
}

TEST_F(Multiply, LargeEnoughForThreads) {
  EXPECT_TRUE(check(Layout(kFloat64, {150001}), Layout(kFloat64, {150001})));
  EXPECT_TRUE(check(Layout(kComplex64, {301, 401}), Layout(kComplex64, {301, 1})));
  EXPECT_TRUE(check(Layout(kFloat32, {70001, 3}), Layout(kUInt8, {3})));
  EXPECT_TRUE(check(fortran(Layout(kFloat64, {301, 401})), Layout(kFloat64, {301, 401})));
}

TEST_F(Multiply, ConvertsTheProductToTheOutputsType) {
  for (const auto& [in, out] : {std::pair(kFloat32, kFloat64), std::pair(kFloat64, kFloat16),
                                std::pair(kFloat32, kComplex64), std::pair(kInt64, kInt16),
                                std::pair(kInt16, kFloat32), std::pair(kComplex128, kComplex64)}) {
    EXPECT_TRUE(check(Layout(in, {133}), Layout(in, {133}), Layout(out, {133})));
  }
}

TEST_F(Multiply, ConjugatingARealOperandChangesNothing) {
  const Tensor b = sample(Layout(kFloat32, {37}));
  for (const DType dtype : {kFloat32, kComplex64}) {
    EXPECT_TRUE(check_product(sample(Layout(dtype, {37})), b, Layout(dtype, {37}), true));
  }
}

TEST_F(Multiply, ComplexProductsAreNeverFused) {
  // Fused, x*x - x*x would leave the rounding error of x*x.
  for (const auto& [dtype, x] :
       {std::pair(kComplex64, 1 + 0x1p-12), std::pair(kComplex128, 1 + 0x1p-27)}) {
    for (std::int64_t length = 1; length <= 40; ++length) {
      const Layout row(dtype, {length});
      for (const Layout& layout : {row, spaced(row, 8), reversed(row, 0)}) {
        const Tensor z(layout, {{x, x}});
        ASSERT_TRUE(check_product(z, z, row));
      }
    }
  }
}

TEST_F(Multiply, SpecialValues) {
  const Numbers specials = {0.0, -0.0, HUGE_VAL, -HUGE_VAL, std::nan(""), {0x1p-130, 1}, 0x1p100};
  for (const DType dtype : types_between(Kind::kFloating, Kind::kComplex)) {
    const Tensor column(Layout(dtype, {7, 1}), specials);
    const Tensor row(Layout(dtype, {70}), specials);
    EXPECT_TRUE(check_product(column, row, Layout(dtype, {7, 70})));
  }
}

TEST_F(Multiply, Every16BitFloat) {
  for (const DType dtype : {kFloat16, kBFloat16}) {
    const Tensor all = every_16_bit_value(dtype);
    const Tensor factors(Layout(dtype, {3, 1}), {1, 1.5, -0.3});
    EXPECT_TRUE(check_product(all, factors, Layout(dtype, {3, 65536})));
    EXPECT_TRUE(check_product(all, all, all.layout()));
    EXPECT_TRUE(check_product(all, vector_of(kFloat32, {1}), Layout(kFloat32, {65536})));
  }
}

TEST_F(Multiply, InPlace) {
  for (const DType dtype : {kInt8, kFloat16, kFloat32, kComplex64, kComplex128}) {
    const Layout matrix(dtype, {5, 37});
    for (const Layout& layout :
         {matrix, spaced(matrix, 8), fortran(matrix), Layout(dtype, {3}), Layout(dtype, {70001})}) {
      const Tensor a = sample(layout);
      const Tensor b = sample(layout);
      for (const int operands : {1, 2, 3}) {  // bit 0: the output is a; bit 1: it is b
        const Tensor& start = operands == 2 ? b : a;
        const Numbers expected = plain_multiply(a, operands == 3 ? a : b, layout, false);
        EXPECT_TRUE(right_everywhere(
            layout,
            [&](Guard, const Executor& executor, const MutableView& out) {
              std::ranges::copy(start.memory(), static_cast<std::byte*>(out.data));
              return multiply_into(out, operands & 1 ? out : a.view(),
                                   operands & 2 ? out : b.view(), false, executor);
            },
            [&](const Tensor& out) { return std::string(holds(out, expected).message()); }));
      }
    }
  }
}

}  // namespace
}  // namespace tenfold::test
