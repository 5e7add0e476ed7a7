// add, subtract and divide against plain loops. They share multiply's loop nests, whose layouts
// multiply_test.cc sweeps.
#include <cmath>

#include "support/pointwise.h"
#include "support/reduce/dealer.h"

namespace tenfold::test {
namespace {

using enum BinaryOp;

constexpr BinaryOp kOps[] = {kAdd, kSubtract, kDivide};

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
      for (const BinaryOp op : kOps) ASSERT_TRUE(check_arithmetic(op, left, right, {2, 19}));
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
        const bool in_place = (op != kDivide || !is_integer(dtype)) && random_.one_in(3);
        ASSERT_TRUE(check_arithmetic(op, a, b, {n}, in_place));
      }
      const bool first = random_.one_in(2);
      ASSERT_TRUE(check_arithmetic(kOps[n % 3], first ? scalar : a, first ? a : scalar, {n}));
    }
  }
}

TEST_F(Arithmetic, SpecialValues) {
  const Numbers specials = {0.0, -0.0, HUGE_VAL, -HUGE_VAL, std::nan(""), 0x1p-130, 0x1p100, 3};
  for (const DType dtype : float_types()) {
    const Tensor column(Layout(dtype, {8, 1}), specials);
    const Tensor row(Layout(dtype, {37}), specials);
    for (const BinaryOp op : kOps) EXPECT_TRUE(check_arithmetic(op, column, row, {8, 37}));
  }
  const Tensor column(Layout(kInt32, {4, 1}), {0, 1, -1, lowest(kInt32)});
  EXPECT_TRUE(check_arithmetic(kDivide, column, Tensor(Layout(kInt32, {19}), {0, -1}), {4, 19}));
}

TEST_F(Arithmetic, ComplexQuotientsByZeroOrOfExtremeSizes) {
  for (const DType dtype : {kComplex64, kComplex128}) {
    const double huge = dtype == kComplex64 ? 0x1p100 : 0x1p900;
    for (const double size : {huge, 1 / huge}) {
      const Tensor column(Layout(dtype, {3, 1}), {{3 * size, -size}, {0, size}, 0});
      const Tensor row(Layout(dtype, {19}), {{size, 2 * size}, 0, {-3 * size, size}, {-0.0, -0.0}});
      EXPECT_TRUE(check_arithmetic(kDivide, column, row, {3, 19}));
    }
  }
}

TEST_F(Arithmetic, LargeEnoughForThreads) {
  const Tensor matrix = sample(fortran(Layout(kFloat64, {201, 301})));
  EXPECT_TRUE(check_arithmetic(kDivide, sample(Layout(kInt32, {301})), matrix, {201, 301}));
}

}  // namespace
}  // namespace tenfold::test
