// add, subtract and divide against plain loops. They share multiply's loop nests, whose layouts
// multiply_test.cc sweeps.
#include <cmath>

#include "support/dealer.h"
#include "support/harness.h"
#include "tenfold/pointwise.h"

namespace tenfold::test {
namespace {

using enum BinaryOp;

constexpr BinaryOp kOps[] = {kAdd, kSubtract, kDivide};

DType result_type(BinaryOp op, DType a, DType b) {
  return op == kDivide && is_integer(promoted(a, b)) ? kFloat64 : promoted(a, b);
}

// Smith's method rounds up to seven times on the way to each part.
Expected complex_quotient(DType dtype, const Number& x, const Number& y) {
  if (is_zero(y)) return {0, {x.re / std::abs(y.re)}, {x.im / std::abs(y.im)}};
  const long double c = y.re;
  const long double d = y.im;
  const long double re = (x.re * c + x.im * d) / (c * c + d * d);
  const long double im = (x.im * c - x.re * d) / (c * c + d * d);
  // The second term admits a zero of either sign.
  const long double slack = 4 * ulp_of(dtype, 1) * std::hypot(re, im) + 0x1p-2000L;
  return {0, around(re, slack), around(im, slack)};
}

// Rounding to a double first is harmless, as it has more than twice the digits of a narrower type.
Expected plain(BinaryOp op, DType dtype, const Number& x, const Number& y) {
  if (op == kAdd) return {x.integer + y.integer, {x.re + y.re}, {x.im + y.im}};
  if (op == kSubtract) return {x.integer - y.integer, {x.re - y.re}, {x.im - y.im}};
  return is_complex(dtype) ? complex_quotient(dtype, x, y) : Expected{0, {x.re / y.re}};
}

// In place, the output is the first operand.
AssertionResult check(BinaryOp op, const Tensor& a, const Tensor& b, Dims shape,
                      bool in_place = false) {
  const DType dtype = result_type(op, a.dtype(), b.dtype());
  if (op == kSubtract && dtype == kBool) {
    return fails(pointwise_result(op, a.layout(), b.layout()).error(), StatusCode::kInvalidType,
                 {"subtract", "bool"});
  }
  Job job;
  job.name = "operation " + std::to_string(static_cast<int>(op));
  job.inputs.push_back(a.copy());
  job.inputs.push_back(b.copy());
  job.expect_result(Layout(dtype, shape), pointwise_result(op, a.layout(), b.layout()));
  if (in_place) job.start = a.copy();
  job.compute = [=](std::span<const View> in, const MutableView& out, const Setting& setting) {
    return setting.run([&] { return plan_pointwise(op, in[0].layout, in[1].layout, out.layout); },
                       PointwiseArgs{in_place ? Input(out) : Input(in[0]), in[1], out});
  };
  job.judge = [&](const Job& /*self*/, const Tensor& out) {
    const Numbers x = a.values_broadcast_to(shape);
    const Numbers y = b.values_broadcast_to(shape);
    const Numbers results = out.values();
    std::string fault;
    for (std::size_t i = 0; i < results.size() && fault.empty(); ++i) {
      fault = plain(op, dtype, x[i], y[i]).fault_in(results[i], dtype, i);
    }
    return fault;
  };
  return passes(job);
}

class Arithmetic : public testing::Test {
 protected:
  Tensor sample(const Layout& layout) { return random_tensor(layout, Values::kGeneral, random_); }

  Random random_;
};

TEST_F(Arithmetic, EveryPairOfTypes) {
  for (const DType a : all_types()) {
    for (const DType b : all_types()) {
      const Tensor left = sample(any_view(Layout(a, {2, 19}), random_));
      const Tensor right = sample(any_view(Layout(b, {19}), random_));
      for (const BinaryOp op : kOps) ASSERT_TRUE(check(op, left, right, {2, 19}));
    }
  }
}

TEST_F(Arithmetic, EveryLength) {
  for (const DType dtype : all_types()) {
    const Tensor scalar = sample(Layout(dtype, {}));
    // Past two of the widest vectors.
    const std::int64_t longest = sweep_size(128, 32) / size_of(real_type(dtype)) + 3;
    for (std::int64_t n = 0; n <= longest; ++n) {
      const Tensor a = sample(Layout(dtype, {n}));
      const Tensor b = sample(Layout(dtype, {n}));
      for (const BinaryOp op : kOps) {
        const bool in_place = result_type(op, dtype, dtype) == dtype && random_.one_in(3);
        ASSERT_TRUE(check(op, a, b, {n}, in_place));
      }
      const bool first = random_.one_in(2);
      ASSERT_TRUE(check(kOps[n % 3], first ? scalar : a, first ? a : scalar, {n}));
    }
  }
}

TEST_F(Arithmetic, SpecialValues) {
  const Numbers specials = {0.0, -0.0, HUGE_VAL, -HUGE_VAL, std::nan(""), 0x1p-130, 0x1p100, 3};
  for (const DType dtype : float_types()) {
    const Tensor column(Layout(dtype, {8, 1}), specials);
    const Tensor row(Layout(dtype, {37}), specials);
    for (const BinaryOp op : kOps) EXPECT_TRUE(check(op, column, row, {8, 37}));
  }
  const Tensor column(Layout(kInt32, {4, 1}), {0, 1, -1, lowest(kInt32)});
  EXPECT_TRUE(check(kDivide, column, Tensor(Layout(kInt32, {19}), {0, -1}), {4, 19}));
}

TEST_F(Arithmetic, ComplexQuotientsByZeroOrOfExtremeSizes) {
  for (const DType dtype : {kComplex64, kComplex128}) {
    const double huge = dtype == kComplex64 ? 0x1p100 : 0x1p900;
    for (const double size : {huge, 1 / huge}) {
      const Tensor column(Layout(dtype, {3, 1}), {{3 * size, -size}, {0, size}, 0});
      const Tensor row(Layout(dtype, {19}), {{size, 2 * size}, 0, {-3 * size, size}, {-0.0, -0.0}});
      EXPECT_TRUE(check(kDivide, column, row, {3, 19}));
    }
  }
}

TEST_F(Arithmetic, LargeEnoughForThreads) {
  const Tensor matrix = sample(fortran(Layout(kFloat64, {201, 301})));
  EXPECT_TRUE(check(kDivide, sample(Layout(kInt32, {301})), matrix, {201, 301}));
}

}  // namespace
}  // namespace tenfold::test
