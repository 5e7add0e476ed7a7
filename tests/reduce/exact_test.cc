// exact = true: the mathematical sum or mean, rounded once.
#include <cfloat>
#include <cmath>

#include "support/reduce/check.h"

namespace tenfold::test {
namespace {

using enum Op;

const double kNaN = std::nan("");
constexpr double kInf = HUGE_VAL;

// `values` scattered among zeros, in rows, columns, narrow columns and perhaps several parts.
AssertionResult sums_to(DType dtype, const Numbers& values, const Number& expected,
                        std::optional<DType> result = std::nullopt, bool in_parts = false) {
  const ReduceOptions options = {.dtype = result, .exact = true};
  const auto count = std::ssize(values);
  std::vector<Layout> layouts = {Layout(dtype, {1, count}), Layout(dtype, {2, 301}),
                                 fortran(Layout(dtype, {35, 20})),
                                 fortran(Layout(dtype, {3, 701}))};
  if (in_parts) layouts.push_back(Layout(dtype, {1, (300 << 10) / size_of(dtype)}));
  Random random;
  for (const Layout& layout : layouts) {
    Numbers row = values;
    row.resize(static_cast<std::size_t>(layout.shape()[1]));
    random.shuffle(row);
    const Numbers sums(static_cast<std::size_t>(layout.shape()[0]), expected);
    if (auto verdict = reduces_to(kSum, Tensor(layout, row), {1}, sums, options); !verdict) {
      return verdict;
    }
  }
  return testing::AssertionSuccess();
}

double largest(DType dtype) { return ulp_of(dtype, kInf) * (2 / ulp_of(dtype, 1) - 1); }

TEST(Exact, TiesGoToEvenUnlessTheSmallestNumberBreaksThem) {
  for (const DType dtype : float_types()) {
    for (const double sign : {1.0, -1.0}) {
      const double even = sign * 1024;
      const double ulp = sign * ulp_of(dtype, even);
      const double tiny = sign * ulp_of(dtype, 0);
      EXPECT_TRUE(sums_to(dtype, {even, ulp / 2}, even));
      EXPECT_TRUE(sums_to(dtype, {even, ulp / 2, tiny}, even + ulp, dtype, sign > 0));
      EXPECT_TRUE(sums_to(dtype, {even + ulp, ulp / 2}, even + 2 * ulp));
      EXPECT_TRUE(sums_to(dtype, {even + ulp, ulp / 2, -tiny}, even + ulp));
      // Just below a power of two, the numbers are twice as close.
      EXPECT_TRUE(sums_to(dtype, {even, -ulp / 4}, even));
      EXPECT_TRUE(sums_to(dtype, {even, -ulp / 4, -tiny}, even - ulp / 2));
    }
  }
}

TEST(Exact, NarrowResultsAreNotRoundedThroughFloat64) {
  EXPECT_TRUE(sums_to(kFloat32, {1, 0x1p-24, 0x1p-80}, 1 + 0x1p-23));
  for (const DType result : float_types()) {
    const double ulp = ulp_of(result, 1);
    EXPECT_TRUE(sums_to(kFloat64, {1, ulp / 2, 0x1p-900}, 1 + ulp, result));
    EXPECT_TRUE(sums_to(kFloat64, {1, ulp, ulp / 2, -0x1p-900}, 1 + ulp, result));
    const Tensor thrice = vector_of(kFloat64, {3, 1.5 * ulp, 0x1p-900});
    EXPECT_TRUE(reduces_to(kMean, thrice, {0}, {1 + ulp}, {.dtype = result, .exact = true}));
  }
  const Int128 big = Int128{1} << 62;
  EXPECT_TRUE(sums_to(kInt64, {big, big, big, big, big >> 22, 1}, 0x1p64 + 0x1p41, kFloat32));
  const Tensor integers = vector_of(kInt64, {big + (big >> 24) + 1, big + (big >> 24)});
  EXPECT_TRUE(
      reduces_to(kMean, integers, {0}, {0x1p62 + 0x1p39}, {.dtype = kFloat32, .exact = true}));
}

TEST(Exact, CancellationAcrossTheWholeRange) {
  for (const DType dtype : float_types()) {
    const double top = largest(dtype);
    const double tiny = ulp_of(dtype, 0);
    EXPECT_TRUE(sums_to(dtype, {top, tiny, -top}, tiny, dtype, true));
    EXPECT_TRUE(sums_to(dtype, {top, -1, -tiny, 1, -top}, -tiny));
    EXPECT_TRUE(sums_to(dtype, {tiny, tiny, tiny}, 3 * tiny));
    EXPECT_TRUE(sums_to(dtype, {-top, top, -0.0}, 0.0));
    EXPECT_TRUE(reduces_to(kSum, vector_of(dtype, {-0.0, -0.0}), {0}, {0.0}, {.exact = true}));
  }
  EXPECT_TRUE(sums_to(kComplex128, {{0x1p600, 1}, {1, -0x1p900}, {-0x1p600, 0x1p900}}, {1, 1}));
}

// The powers of two below each one, and one more of the smallest, carry all the way up to it.
TEST(Exact, CarriesAndBorrowsCrossEveryExponent) {
  for (const DType dtype : float_types()) {
    const double tiny = ulp_of(dtype, 0);
    Numbers powers = {tiny};
    for (int exponent = std::ilogb(tiny); exponent < std::ilogb(largest(dtype)); ++exponent) {
      powers.emplace_back(std::ldexp(1.0, exponent));
    }
    const double top = 2 * powers.back().re;
    EXPECT_TRUE(reduces_to(kSum, vector_of(dtype, powers), {0}, {top}, {.exact = true}));
    powers[0] = -top;
    EXPECT_TRUE(reduces_to(kSum, vector_of(dtype, powers), {0}, {-tiny}, {.exact = true}));
  }
}

TEST(Exact, OverflowsOnlyWhenTheSumDoes) {
  for (const DType dtype : float_types()) {
    const double top = largest(dtype);
    const double half_ulp = ulp_of(dtype, top) / 2;
    EXPECT_TRUE(sums_to(dtype, {top, top, -top}, top));
    EXPECT_TRUE(sums_to(dtype, {-top, -top}, -kInf));
    EXPECT_TRUE(sums_to(dtype, {top, half_ulp}, kInf));
    EXPECT_TRUE(sums_to(dtype, {top, half_ulp, -ulp_of(dtype, 0)}, top));
    const Tensor many(Layout(dtype, {20000, 2}), {top, -top});
    EXPECT_TRUE(reduces_to(kMean, many, {0}, {top, -top}, {.exact = true}));
  }
}

TEST(Exact, InfinitiesAndNaNFollowIeee) {
  for (const DType dtype : float_types()) {
    const double top = largest(dtype);
    EXPECT_TRUE(sums_to(dtype, {kInf, -top, -top}, kInf));
    EXPECT_TRUE(sums_to(dtype, {kInf, -kInf}, kNaN, dtype, true));
    EXPECT_TRUE(sums_to(dtype, {kNaN, -kInf}, kNaN));
    EXPECT_TRUE(
        reduces_to(kNanSum, vector_of(dtype, {kNaN, -kInf}), {0}, {-kInf}, {.exact = true}));
  }
  EXPECT_TRUE(sums_to(kComplex64, {{kInf, 1}, {1, 2}}, {kInf, 3}));
}

TEST(Exact, MeansRoundAmongTheSubnormals) {
  for (const DType dtype : float_types()) {
    const double tiny = ulp_of(dtype, 0);
    const Tensor in(Layout(dtype, {3, 2}), {tiny, 0, 3 * tiny, 0, 5 * tiny, 0});
    EXPECT_TRUE(reduces_to(kMean, in, {1}, {0.0, 2 * tiny, 2 * tiny}, {.exact = true}));
    EXPECT_TRUE(reduces_to(kMean, vector_of(dtype, {tiny, tiny, 0}), {0}, {tiny}, {.exact = true}));
  }
}

TEST(Exact, InitialIsRoundedToTheResultTypeAndThenAddedExactly) {
  const Tensor in = vector_of(kFloat32, {0x1p-24, 0x1p-80});
  EXPECT_TRUE(reduces_to(kSum, in, {0}, {1 + 0x1p-23}, {.initial = 1, .exact = true}));
  EXPECT_TRUE(reduces_to(kSum, in, {0}, {1 + 0x1p-23}, {.initial = 1 - 0x1p-40, .exact = true}));
  const Tensor top = vector_of(kFloat64, {DBL_MAX, DBL_MAX});
  EXPECT_TRUE(reduces_to(kSum, top, {0}, {DBL_MAX}, {.initial = -DBL_MAX, .exact = true}));
}

TEST(Exact, IntegerResultsWrap) {
  EXPECT_TRUE(sums_to(kInt64, {highest(kInt64), 1}, lowest(kInt64)));
  EXPECT_TRUE(sums_to(kUInt8, {200, 100}, 44, kUInt8));
}

// Full significands of one sign fill a block's spare digits fastest, and the small value that
// follows each spread decides the rounding.
TEST(Exact, EverySpreadOfExponents) {
  Random random;
  for (const DType dtype : {kBFloat16, kFloat32, kFloat64}) {
    const double full = 2 - ulp_of(dtype, 1);
    for (int spread = 0; spread <= 120; spread += spread < 60 ? 1 : 7) {
      const std::int64_t length = random.pick<std::int64_t>({30, 500, 2100});
      Numbers row(static_cast<std::size_t>(length), full);
      std::fill(row.begin() + length / 2, row.end(), -full);
      const double small = std::ldexp(full, -spread);
      row[0] = row.back() = small;
      const Layout rows(dtype, {spread % 2 == 0 ? 2 : 9, length});
      const Tensor in(spread % 2 == 0 ? rows : fortran(rows), row);
      const Numbers sums(static_cast<std::size_t>(rows.shape()[0]), 2 * small);
      ASSERT_TRUE(reduces_to(kSum, in, {1}, sums, {.exact = true})) << spread;
    }
  }
}

TEST(Exact, EveryPairOfInputAndResultTypes) {
  Random random;
  for (const DType dtype : all_types()) {
    const std::vector<Form> forms = small_forms(dtype);
    const Kind lowest_kind = is_complex(dtype) ? Kind::kComplex : Kind::kFloating;
    for (const DType result : types_between(lowest_kind, Kind::kComplex)) {
      for (const char* name : {"sum_exact", "mean_exact", "nansum_exact", "nanmean_exact"}) {
        const Form form = random.pick(forms);
        const Reduction& reduction = reduction_named(name);
        const ReduceCase sample(random_tensor(form.layout, reduction.values, random), form.axes);
        ASSERT_TRUE(sample.check(reduction, {.out = Layout(result, sample.result_shape())}));
      }
    }
  }
}

TEST(Exact, AnyPermutationAndLayoutGivesTheSameBits) {
  Random random;
  for (const DType dtype : types_between(Kind::kFloating, Kind::kComplex)) {
    for (int trial = 0; trial < 8; ++trial) {
      const Shape shape = random_shape(3, trial == 0 ? 100000 : 3000, random);
      const Tensor first = random_tensor(Layout(dtype, shape), Values::kWide, random);
      Numbers values = first.values();
      random.shuffle(values);
      const Tensor other(scrambled(first.layout(), random), values);
      for (const Op op : {kSum, kMean}) {
        const Tensor expected = reduced(op, first.view(), Axes::all(), {.exact = true});
        ASSERT_TRUE(reduces_to(op, other, Axes::all(), expected.values(), {.exact = true}));
      }
    }
  }
}

}  // namespace
}  // namespace tenfold::test
