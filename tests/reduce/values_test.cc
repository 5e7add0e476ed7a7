// Reductions of values that are easy to get wrong.
#include <cmath>
#include <utility>

#include "support/reduce/check.h"
#include "support/reduce/forms.h"

namespace tenfold::test {
namespace {

using enum Op;

const double kNaN = std::nan("");
constexpr double kInf = HUGE_VAL;

// Each row and each column has `special` at a different position.
Tensor diagonal(DType dtype, std::int64_t n, const Number& special, const Number& others) {
  Numbers pattern(static_cast<std::size_t>(n) + 1, others);
  pattern[0] = special;
  return {Layout(dtype, {n, n}), pattern};
}

// Every reduction of `values` alone, then padded to the length of a row, a column and a narrow one.
AssertionResult check_padded(DType dtype, Numbers values, const Number& padding) {
  AssertionResult verdict = ReduceCase(vector_of(dtype, values), {0}).check_all();
  values.resize(701, padding);
  if (verdict) verdict = ReduceCase(vector_of(dtype, values), {0}).check_all();
  for (const std::int64_t width : {3, 130}) {
    const Layout columns(dtype, {width == 3 ? 701 : 35, width});
    Numbers spread;
    for (const Number& x : values) spread.insert(spread.end(), static_cast<std::size_t>(width), x);
    if (verdict) verdict = ReduceCase(Tensor(columns, spread), {0}).check_all();
  }
  return verdict;
}

TEST(ReduceValues, NaNAtEachPositionOfEachLength) {
  for (const DType dtype : float_types()) {
    for (std::int64_t n = 1; n <= 130; ++n) {
      const Tensor in = diagonal(dtype, n, kNaN, 1);
      ASSERT_TRUE(ReduceCase(in, {1}).check_all(Values::kTied));
      if (n % 43 == 1) {
        ASSERT_TRUE(ReduceCase(in, {1}).check_all());
        ASSERT_TRUE(ReduceCase(in, {0}).check_all());
      }
    }
  }
}

TEST(ReduceValues, ExtremeAtEachPosition) {
  for (const DType dtype : real_types()) {
    for (const std::int64_t n : {7, 67, 200}) {
      for (const std::int64_t axis : {0, 1}) {
        ASSERT_TRUE(ReduceCase(diagonal(dtype, n, 1, 0), {axis}).check_all());
        ASSERT_TRUE(ReduceCase(diagonal(dtype, n, 0, 1), {axis}).check_all());
      }
    }
  }
}

TEST(ReduceValues, RareNaNsAndInfinitiesInEveryForm) {
  Random random;
  for (const DType dtype : float_types()) {
    Dealer dealer(dtype);
    for (const Form& form : all_forms(dtype)) {
      Tensor in = random_tensor(form.layout, Values::kFactors, random);
      const Shape offsets = in.offsets();
      for (const double special : {kNaN, kInf, -kInf, kNaN, -kNaN}) {
        in.set(offsets[random.bits() % offsets.size()], special);
      }
      const ReduceCase sample(in, form.axes);
      for (const Reduction& reduction : dealer.deal(form.layout)) {
        EXPECT_TRUE(sample.check(reduction)) << form.name;
      }
    }
  }
}

TEST(ReduceValues, Infinities) {
  for (const DType dtype : float_types()) {
    EXPECT_TRUE(reduces_to(kSum, vector_of(dtype, {kInf, 1}), {0}, {kInf}));
    EXPECT_TRUE(check_padded(dtype, {kInf, 1}, 1));
    EXPECT_TRUE(check_padded(dtype, {kInf, -kInf}, 1));
    EXPECT_TRUE(check_padded(dtype, {-kInf, 0, kNaN}, 1));
    // The identities of min and max, as data.
    EXPECT_TRUE(check_padded(dtype, {kInf, kInf}, kInf));
    EXPECT_TRUE(check_padded(dtype, {-kInf, -kInf}, -kInf));
  }
}

TEST(ReduceValues, SignedZeros) {
  for (const DType dtype : float_types()) {
    EXPECT_TRUE(check_padded(dtype, {-0.0}, -0.0));
    for (const std::int64_t n : {2, 9, 133}) {
      for (const std::int64_t axis : {0, 1}) {
        EXPECT_TRUE(ReduceCase(diagonal(dtype, n, 0.0, -0.0), {axis}).check_all());
        EXPECT_TRUE(ReduceCase(diagonal(dtype, n, -0.0, 0.0), {axis}).check_all());
      }
    }
  }
}

TEST(ReduceValues, AllEqualInEveryForm) {
  for (const DType dtype : {kUInt8, kInt64, kBFloat16, kFloat32}) {
    for (const Form& form : all_forms(dtype)) {
      EXPECT_TRUE(ReduceCase(Tensor(form.layout, {7}), form.axes).check_all(Values::kTied));
    }
  }
}

TEST(ReduceValues, TiesFollowLogicalOrder) {
  const Tensor square(fortran(Layout(kFloat32, {2, 2})), {0, 1, 1, 0});
  EXPECT_TRUE(reduces_to(kArgMax, square, Axes::all(), {1}));
  EXPECT_TRUE(reduces_to(kArgMax, square, {1, 0}, {2}, {.last = true}));
  const Tensor backwards(reversed(Layout(kInt32, {5}), 0), {3, 1, 2, 1, 4});
  EXPECT_TRUE(reduces_to(kArgMin, backwards, {0}, {1}));
  EXPECT_TRUE(reduces_to(kArgMin, backwards, {0}, {3}, {.last = true}));
}

TEST(ReduceValues, Cancellation) {
  for (const DType dtype : {kBFloat16, kFloat32, kFloat64, kComplex128}) {
    EXPECT_TRUE(check_padded(dtype, {0x1p60, 1, -0x1p60}, 1));
  }
  EXPECT_TRUE(reduces_to(kSum, vector_of(kFloat32, {0x1p30, 0.25, -0x1p30}), {0}, {0.25}));
}

TEST(ReduceValues, ErrorDoesNotGrowWithLength) {
  const Reduction& sum = reduction_named("sum");
  EXPECT_TRUE(ReduceCase(Tensor(Layout(kFloat64, {4096, 70}), {0.1}), {0}).check(sum));
  for (const DType dtype : float_types()) {
    const Tensor tenths(Layout(dtype, {100000, 3}), {0.1});
    EXPECT_TRUE(ReduceCase(tenths, {0}).check(sum, {.out = Layout(kFloat64, {3})}));
    EXPECT_TRUE(ReduceCase(tenths, {0, 1}).check(sum, {.out = Layout(kFloat64, {})}));
  }
  EXPECT_TRUE(reduces_to(kSum, Tensor(Layout(kBFloat16, {1000}), {1}), {0}, {1000}));
  EXPECT_TRUE(reduces_to(kMean, Tensor(Layout(kFloat16, {70000}), {1}), {0}, {1}));
}

TEST(ReduceValues, MoreOnesThanAFloat32CanCount) {
  const float ones[] = {1, 1};
  EXPECT_TRUE(holds(reduced(kMean, view(ones, {1 << 25, 2}, {0, 4}), {0}), {1, 1}));
}

TEST(ReduceValues, ProductsDoNotOverflowOnTheWay) {
  EXPECT_TRUE(reduces_to(kProd, Tensor(Layout(kFloat64, {32768}), {2, 0.5}), {0}, {1}));
  const Tensor wide_swing = vector_of(kFloat32, {0x1p100, 0x1p100, 0x1p-100, 0x1p-99});
  EXPECT_TRUE(reduces_to(kProd, wide_swing, {0}, {2}));
}

TEST(ReduceValues, NormIsRightWheneverItIsRepresentable) {
  const Reduction& norm = reduction_named("norm_l2");
  const std::pair<DType, double> scales[] = {
      {kFloat64, 0x1p600},    {kFloat64, 0x1p-600},    {kFloat64, 0x1p1010},  {kFloat64, 0x1p-1070},
      {kComplex128, 0x1p600}, {kComplex128, 0x1p-600}, {kFloat32, 0x1p100},   {kFloat32, 0x1p-140},
      {kComplex64, 0x1p100},  {kBFloat16, 0x1p100},    {kBFloat16, 0x1p-100}, {kFloat16, 0x1p8},
  };
  for (const auto& [dtype, s] : scales) {
    EXPECT_TRUE(reduces_to(kNorm, vector_of(dtype, {3 * s, -4 * s}), {0}, {5 * s}));
    for (const Form& form : small_forms(dtype)) {
      const Tensor in(form.layout, {{3 * s, s}, -4 * s, 0, s, {s / 4, -2 * s}});
      EXPECT_TRUE(ReduceCase(in, form.axes).check(norm)) << s;
    }
  }
  for (const Form& form : all_forms(kFloat64)) {
    const Tensor mixed(form.layout, {0x1p-600, 1, 0, 0x3p-600, 0x1p600, 0x1p-520, 0x1p520});
    EXPECT_TRUE(ReduceCase(mixed, form.axes).check(norm));
  }
  for (const NormOrder ord : {NormOrder::kL1, NormOrder::kInf}) {
    for (const double s : {0x1p600, 0x1p-600}) {
      EXPECT_TRUE(
          reduces_to(kNorm, vector_of(kComplex128, {{3 * s, 4 * s}}), {0}, {5 * s}, {.ord = ord}));
    }
  }
}

TEST(ReduceValues, IntegerExtremes) {
  for (const DType dtype : integer_types()) {
    const Int128 low = lowest(dtype);
    const Int128 high = highest(dtype);
    EXPECT_TRUE(check_padded(dtype, {low, low}, low));
    EXPECT_TRUE(check_padded(dtype, {high, high}, high));
    EXPECT_TRUE(check_padded(dtype, {high - 1, high, low + 1, low}, high - 1));
  }
}

TEST(ReduceValues, NarrowIntegerAccumulatorsDoNotOverflow) {
  for (const DType dtype : {kInt8, kUInt8, kInt16, kUInt16}) {
    const Number largest = lowest(dtype) < 0 ? lowest(dtype) : highest(dtype);
    const Tensor in(Layout(dtype, {140000, 2}), {largest});
    EXPECT_TRUE(ReduceCase(in, {0}).check_all(Values::kGeneral));
    EXPECT_TRUE(ReduceCase(in, {0, 1}).check_all(Values::kGeneral));
  }
}

TEST(ReduceValues, ValuesWidenBeforeTheyAreSquared) {
  EXPECT_TRUE(reduces_to(kSumSquares, vector_of(kUInt16, {300}), {0}, {90000}));
  EXPECT_TRUE(reduces_to(kSumSquares, vector_of(kComplex64, {{1, 2}}), {0}, {5}));
}

TEST(ReduceValues, AnyNonZeroByteIsTrue) {
  EXPECT_TRUE(reduces_to(kSum, vector_of(kBool, {255, 255, 255, 255}), {0}, {4}));
  EXPECT_TRUE(check_padded(kBool, {2, 255, 1, 128}, 64));
  const Tensor any = reduced(kMax, vector_of(kBool, {0, 255, 2}).view());
  EXPECT_EQ(any.element_bytes(), Bytes{std::byte{1}});
}

TEST(ReduceValues, Every16BitFloat) {
  for (const DType dtype : {kFloat16, kBFloat16}) {
    const Numbers all = every_16_bit_value(dtype).values();
    // Beside an identity, each value must come back unchanged.
    for (const auto& [name, identity] : {std::pair("sum", 0.0), std::pair("max", -kInf)}) {
      Numbers pairs;
      for (const Number& x : all) pairs.insert(pairs.end(), {x, identity});
      const Layout short_rows(dtype, {65536, 2});
      EXPECT_TRUE(ReduceCase(Tensor(short_rows, pairs), {1}).check(reduction_named(name)));
      EXPECT_TRUE(ReduceCase(Tensor(fortran(short_rows), pairs), {1}).check(reduction_named(name)));
    }
    const Tensor rows(Layout(dtype, {512, 128}), all);
    for (const Values values :
         {Values::kTied, Values::kGappyTied, Values::kSparse, Values::kWide}) {
      EXPECT_TRUE(ReduceCase(rows, {1}).check_all(values));
    }
    if (dtype == kFloat16) {  // the bound does not cover bfloat16 sums that overflow float32
      const Layout wide(kFloat32, {512});
      EXPECT_TRUE(ReduceCase(rows, {1}).check(reduction_named("sum"), {.out = wide}));
    }
  }
}

}  // namespace
}  // namespace tenfold::test
