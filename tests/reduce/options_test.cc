// A reduction's options, its result's shape and type, and outputs other than the default.
#include <cmath>

#include "support/reduce/check.h"
#include "support/reduce/forms.h"

namespace tenfold::test {
namespace {

using enum Op;

TEST(ReduceOptions, ResultTypes) {
  for (const DType dtype : all_types()) {
    for (const Reduction& reduction : reductions_of(dtype)) {
      const Layout in = swapped(fortran(Layout(dtype, {2, 3, 4})));
      const auto result = reduce_result(reduction.op, in, {1}, reduction.options);
      ASSERT_TRUE(succeeds(result.error()));
      EXPECT_EQ(describe(*result), describe(Layout(reduction.result_type(dtype), {2, 4})))
          << reduction.name << " of " << name_of(dtype);
    }
  }
}

TEST(ReduceOptions, ResultShapes) {
  const auto shape = [](const Axes& axes, bool keepdims) {
    return shape_of(*reduce_result(kSum, Layout(kInt8, {2, 3, 4}), axes, {.keepdims = keepdims}));
  };
  EXPECT_EQ(shape({}, false), Shape({2, 3, 4}));
  EXPECT_EQ(shape({-1, 0}, false), Shape({3}));
  EXPECT_EQ(shape({-1, 0}, true), Shape({1, 3, 1}));
  EXPECT_EQ(shape(Axes::all(), false), Shape());
  EXPECT_EQ(shape(Axes::all(), true), Shape({1, 1, 1}));
}

TEST(ReduceOptions, KeepdimsAndNegativeAxes) {
  const Tensor in(Layout(kInt32, {2, 3}), {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(reduces_to(kSum, in, {-1}, {6, 15}, {.keepdims = true}));
  EXPECT_TRUE(reduces_to(kSum, in, {-2}, {5, 7, 9}, {.keepdims = true}));
  EXPECT_TRUE(reduces_to(kArgMax, in, Axes::all(), {5}, {.keepdims = true}));
}

TEST(ReduceOptions, StridedOutputsInEveryForm) {
  Random random;
  for (const DType dtype : {kUInt8, kFloat16, kFloat32, kComplex128}) {
    Dealer dealer(dtype);
    for (const Form& form : all_forms(dtype)) {
      const ReduceCase sample(random_tensor(form.layout, Values::kFactors, random), form.axes);
      for (const Reduction& reduction : dealer.deal(form.layout)) {
        const Layout dense(reduction.result_type(dtype), sample.result_shape());
        const Layout out = random.one_in(3) ? spaced(dense, 3) : scrambled(dense, random);
        ASSERT_TRUE(sample.check(reduction, {.out = out})) << form.name;
      }
    }
  }
}

TEST(ReduceOptions, OtherOutputTypes) {
  const struct {
    const char* name;
    DType in;
    DType out;
  } cases[] = {
      {"sum", kFloat16, kFloat32},
      {"sum", kBFloat16, kFloat64},
      {"sum", kFloat32, kFloat64},
      {"sum", kFloat64, kFloat32},
      {"sum", kFloat32, kFloat16},
      {"sum", kFloat64, kBFloat16},
      {"sum", kComplex64, kComplex128},
      {"sum", kFloat32, kComplex64},
      {"sum", kInt32, kInt32},
      {"sum", kUInt8, kUInt8},
      {"prod", kInt16, kInt16},
      {"prod", kFloat32, kFloat64},
      {"mean", kInt8, kInt8},
      {"mean", kInt64, kInt64},
      {"mean", kUInt64, kUInt64},
      {"mean", kFloat16, kFloat32},
      {"max", kInt8, kInt64},
      {"min", kFloat32, kFloat64},
      {"argmax", kFloat32, kInt32},
      {"argmin_last", kUInt8, kInt32},
      {"sum_squares", kFloat16, kFloat32},
      {"norm_l2", kFloat32, kFloat64},
      {"var", kFloat64, kFloat32},
      {"nanstd", kInt32, kFloat32},
      {"nansum", kFloat16, kFloat64},
      {"nanmax", kFloat32, kFloat64},
      {"nanargmin", kFloat32, kInt32},
      {"count_nonzero", kFloat32, kInt32},
  };
  Random random;
  for (const auto& [name, in, out] : cases) {
    const Reduction& reduction = reduction_named(name);
    for (const Form& form : small_forms(in)) {
      const ReduceCase sample(random_tensor(form.layout, reduction.values, random), form.axes);
      ASSERT_TRUE(sample.check(reduction, {.out = Layout(out, sample.result_shape())}));
    }
  }
}

TEST(ReduceOptions, DtypeNamesTheResultAndAccumulationStaysWide) {
  const Tensor ones(Layout(kFloat16, {70001}), {1});
  EXPECT_TRUE(reduces_to(kSum, ones, {0}, {70001}, {.dtype = kFloat32}));
  EXPECT_TRUE(reduces_to(kSum, ones, {0}, {HUGE_VAL}));
  const Tensor integers = vector_of(kInt8, {-100, -100, -51});
  EXPECT_TRUE(reduces_to(kSum, integers, {0}, {-251}, {.dtype = kFloat32}));
  EXPECT_TRUE(reduces_to(kSum, integers, {0}, {5}, {.dtype = kInt8}));
  EXPECT_TRUE(reduces_to(kMean, integers, {0}, {-83}, {.dtype = kInt8}));
  EXPECT_EQ(reduced(kSum, ones.view(), {0}, {.dtype = kFloat64}).dtype(), kFloat64);
}

TEST(ReduceOptions, InitialCountsOnceInEveryForm) {
  Random random;
  for (const DType dtype : {kInt16, kFloat32, kFloat64}) {
    for (const Form& form : all_forms(dtype)) {
      const ReduceCase sample(random_tensor(form.layout, Values::kFactors, random), form.axes);
      EXPECT_TRUE(sample.check(reduction_named("sum"), {.initial = 5}));
      EXPECT_TRUE(sample.check(reduction_named("prod"), {.initial = -2}));
      EXPECT_TRUE(sample.check(reduction_named("min"), {.initial = -1}));
      EXPECT_TRUE(sample.check(reduction_named("max"), {.initial = 2}));
    }
    for (const Form& form : small_forms(dtype)) {
      const ReduceCase gappy(random_tensor(form.layout, Values::kGappyFactors, random), form.axes);
      for (const char* name :
           {"nansum", "nanprod", "nanmin", "nanmax", "sum_exact", "nansum_exact"}) {
        EXPECT_TRUE(gappy.check(reduction_named(name), {.initial = random.pick<int>({-2, 1})}));
      }
    }
  }
}

TEST(ReduceOptions, InitialIsTheResultOfAnEmptyAxis) {
  for (const DType dtype : {kUInt8, kInt64, kBFloat16, kFloat64}) {
    for (const Op op : {kSum, kProd, kMin, kMax, kNanSum, kNanProd, kNanMin, kNanMax}) {
      EXPECT_TRUE(reduces_to(op, Tensor(Layout(dtype, {2, 0})), {1}, {7, 7}, {.initial = 7}));
    }
  }
}

TEST(ReduceOptions, InitialKeepsEveryBit) {
  constexpr std::uint64_t kLarge = UINT64_MAX - 2;
  const Tensor one = vector_of(kUInt64, {1});
  EXPECT_TRUE(reduces_to(kMax, one, {0}, {Int128{kLarge}}, {.initial = kLarge}));
  EXPECT_TRUE(reduces_to(kSum, one, {0}, {Int128{kLarge + 1}}, {.initial = kLarge}));
  EXPECT_TRUE(reduces_to(kMin, vector_of(kFloat32, {0.0}), {0}, {-0.0}, {.initial = -0.0}));
  const double nan = std::nan("");
  EXPECT_TRUE(reduces_to(kMax, vector_of(kFloat32, {1}), {0}, {nan}, {.initial = nan}));
  EXPECT_TRUE(reduces_to(kProd, vector_of(kComplex64, {{1, 2}}), {0}, {{-5, 10}},
                         {.initial = std::complex<double>(3, 4)}));
}

TEST(ReduceOptions, AccumulateAddsOnceInEveryForm) {
  Random random;
  for (const DType dtype : {kInt32, kFloat32, kComplex128}) {
    for (const Form& form : all_forms(dtype)) {
      const Tensor in = random_tensor(form.layout, Values::kSmall, random);
      for (const Op op : {kSum, kSumSquares}) {
        const Tensor plain = reduced(op, in.view(), Axes(form.axes));
        const Tensor out(scrambled(plain.layout(), random), {10, 20, 30});
        Numbers expected = out.values();
        const Numbers added = plain.values();
        for (std::size_t i = 0; i < expected.size(); ++i) {
          expected[i] = static_cast<int>(expected[i].re + added[i].re);
        }
        ASSERT_TRUE(succeeds(
            reduce_into(out.view(), op, in.view(), Axes(form.axes), {.accumulate = true})));
        EXPECT_TRUE(holds(out, expected)) << form.name;
        EXPECT_TRUE(out.gaps_untouched()) << form.name;
      }
    }
  }
}

TEST(ReduceOptions, AccumulateAddsTheFinishedResult) {
  const Tensor in = vector_of(kFloat64, {3, 4});
  for (const auto& [op, total] :
       {std::pair(kMean, 103.5), std::pair(kProd, 112.0), std::pair(kMax, 104.0),
        std::pair(kNorm, 105.0), std::pair(kVar, 100.25), std::pair(kStd, 100.5),
        std::pair(kNanMean, 103.5), std::pair(kNanCount, 102.0)}) {
    const Tensor out(Layout(kFloat64, {}), {100});
    EXPECT_TRUE(succeeds(reduce_into(out.view(), op, in.view(), {0}, {.accumulate = true})));
    EXPECT_TRUE(holds(out, {total}));
  }
}

}  // namespace
}  // namespace tenfold::test
