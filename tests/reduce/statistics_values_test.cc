// Variances, logsumexp, counts and the NaN forms, on values that are easy to get wrong.
#include <cfloat>
#include <cmath>

#include "support/reduce/check.h"

namespace tenfold::test {
namespace {

using enum Op;

const double kNaN = std::nan("");
constexpr double kInf = HUGE_VAL;

// The same series along rows, and down wide and narrow columns.
AssertionResult check_series(const Reduction& reduction, DType dtype, const Numbers& series,
                             const Numbers& weights = {}) {
  const auto length = std::ssize(series);
  Operands operands;
  if (!weights.empty()) operands.weights = Tensor(Layout(kFloat64, {length}), weights);
  for (const std::int64_t copies : {1, 3, 35}) {
    if (copies == 35 && length > 1000) continue;
    const Layout layout = fortran(Layout(dtype, {copies, length}));
    const ReduceCase sample(Tensor(layout, series), {1});
    if (auto verdict = sample.check(reduction, {.operands = &operands}); !verdict) return verdict;
  }
  return testing::AssertionSuccess();
}

struct Pattern {
  const char* name;
  // The value at position i of n, given noise in [0, 1) and the number whose ulp is 1.
  double (*at)(double i, double n, double noise, double big);
};

const Pattern kHostile[] = {
    {"a spread of a few ulps",
     [](double i, double, double, double big) { return big + std::fmod(i, 4); }},
    {"one ulp in one place",
     [](double i, double n, double, double big) { return big + (i == n - 1 ? 1 : 0); }},
    {"noise on an offset",
     [](double, double, double noise, double big) { return big / 64 + noise; }},
    {"a large outlier first",
     [](double i, double, double noise, double big) { return i == 0 ? big / 8 : noise; }},
    {"a small outlier first",
     [](double i, double, double noise, double big) { return i == 0 ? 0 : big / 8 + noise; }},
    {"an outlier starting every block",
     [](double i, double, double noise, double big) {
       return std::fmod(i, 128) == 0 ? 0 : big / 8 + noise;
     }},
    {"a step", [](double i, double n, double, double big) { return big + (i < n / 2 ? 0 : 1); }},
    {"a drift", [](double i, double n, double, double big) { return -big / 32 - i / n; }},
    {"a constant", [](double, double, double, double big) { return 0.1 * big; }},
};

Numbers series_of(const Pattern& pattern, DType dtype, int length, Random& random,
                  double scale = 1) {
  const double big = 1 / ulp_of(dtype, 1);
  Numbers series;
  for (int i = 0; i < length; ++i) {
    const double x = scale * pattern.at(i, length, random.fraction(), big);
    series.emplace_back(x, -x);
  }
  return series;
}

TEST(StatisticsValues, VarianceOfHostileSeries) {
  Random random;
  for (const DType dtype : types_between(Kind::kFloating, Kind::kComplex)) {
    for (const Pattern& pattern : kHostile) {
      for (const int length : {2, 13, 300, real_type(dtype) == kFloat64 ? 20000 : 4200}) {
        const char* name = random.pick<const char*>({"var", "std", "nanvar", "nanstd"});
        const Numbers series = series_of(pattern, dtype, length, random);
        ASSERT_TRUE(check_series(reduction_named(name), dtype, series)) << pattern.name;
      }
    }
  }
}

TEST(StatisticsValues, VarianceNearTheEndsOfTheRange) {
  Random random;
  for (const auto& [dtype, scale] : {std::pair(kFloat64, 0x1p450), std::pair(kFloat64, 0x1p-490),
                                     std::pair(kFloat32, 0x1p100), std::pair(kFloat32, 0x1p-149),
                                     std::pair(kBFloat16, 0x1p110), std::pair(kFloat16, 0x1p-24)}) {
    for (const Pattern& pattern : kHostile) {
      const Numbers series = series_of(pattern, dtype, 150, random, scale);
      const Reduction& reduction = reduction_named(random.one_in(2) ? "var" : "std");
      ASSERT_TRUE(check_series(reduction, dtype, series)) << pattern.name << " times " << scale;
    }
  }
  // The sum and the squares of the values overflow, but not the deviations.
  EXPECT_TRUE(check_series(reduction_named("var"), kFloat64, Numbers(300, DBL_MAX)));
  Numbers close(300, 0x1p540);
  close[7] = 0x1p540 + 0x1p490;
  EXPECT_TRUE(check_series(reduction_named("var"), kFloat64, close));
}

TEST(StatisticsValues, VarianceWithHostileWeights) {
  Random random;
  for (const DType dtype : {kFloat32, kFloat64}) {
    for (const Pattern& pattern : kHostile) {
      for (const double first : {0x1p-40, 0x1p40, 0.0}) {
        Numbers weights(300);
        for (Number& w : weights) w = std::ldexp(1 + random.fraction(), random.between(-8, 8));
        weights[0] = first;
        const Numbers series = series_of(pattern, dtype, 300, random);
        ASSERT_TRUE(check_series(reduction_named("var"), dtype, series, weights))
            << pattern.name << ", with a first weight of " << first;
      }
    }
  }
}

TEST(StatisticsValues, DegreesOfFreedom) {
  const Tensor in = vector_of(kFloat32, {1, 3});
  for (const auto& [ddof, var] :
       {std::pair(0.0, 1.0), std::pair(1.0, 2.0), std::pair(1.5, 4.0), std::pair(-2.0, 0.5)}) {
    EXPECT_TRUE(reduces_to(kVar, in, {0}, {var}, {.ddof = ddof}));
    EXPECT_TRUE(reduces_to(kNanVar, in, {0}, {var}, {.ddof = ddof}));
  }
  for (const double ddof : {2.0, 5.0}) {
    EXPECT_TRUE(reduces_to(kStd, in, {0}, {kInf}, {.ddof = ddof}));
    EXPECT_TRUE(reduces_to(kVar, vector_of(kFloat32, {3, 3}), {0}, {kNaN}, {.ddof = ddof}));
    EXPECT_TRUE(reduces_to(kNanStd, in, {0}, {kNaN}, {.ddof = ddof}));
  }
  EXPECT_TRUE(reduces_to(kVar, Tensor(Layout(kFloat32, {0})), {0}, {kNaN}, {.ddof = -1}));
  EXPECT_TRUE(reduces_to(kVar, vector_of(kFloat64, {kInf}), {0}, {kNaN}));
}

TEST(StatisticsValues, LogSumExpAtEveryScale) {
  Random random;
  for (const DType dtype : float_types()) {
    for (const double centre : {0.0, -3.0, 88.0, -104.0, 1000.0, -1000.0, 30000.0}) {
      for (const double spread : {0x1p-20, 1.0, 40.0, 1500.0}) {
        Numbers series(random.pick<std::size_t>({2, 5, 20, 20, 150, 1100}));
        // Rising values move the running maximum at every step.
        const bool rising = random.one_in(3);
        double risen = 0;
        for (Number& x : series) {
          risen += 1 / static_cast<double>(series.size());
          x = centre - spread * (rising ? 1 - risen : random.fraction());
        }
        ASSERT_TRUE(check_series(reduction_named("logsumexp"), dtype, series))
            << "within " << spread << " below " << centre;
      }
    }
  }
}

TEST(StatisticsValues, LogSumExpErrorDoesNotGrowWithLength) {
  for (const DType dtype : {kFloat32, kFloat64}) {
    Numbers series(40000, -10.7);
    series[0] = 0;
    EXPECT_TRUE(check_series(reduction_named("logsumexp"), dtype, series));
    for (std::size_t i = 0; i < series.size(); ++i) series[i] = 1e-5 * static_cast<double>(i) - 9;
    EXPECT_TRUE(check_series(reduction_named("logsumexp"), dtype, series));
  }
}

TEST(StatisticsValues, LogSumExpCorners) {
  const Tensor pairs(Layout(kFloat64, {6, 2}), {-kInf, -kInf, kInf, kInf, kInf, kNaN, -kInf, 0.1,
                                                DBL_MAX, DBL_MAX, -DBL_MAX, kInf});
  EXPECT_TRUE(ReduceCase(pairs, {1}).check(reduction_named("logsumexp")));
  const Numbers alone = {0.1, -745.5, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN};
  EXPECT_TRUE(reduces_to(kLogSumExp, vector_of(kFloat64, alone), {}, alone));
  EXPECT_TRUE(reduces_to(kLogSumExp, Tensor(Layout(kFloat32, {3, 0})), {1}, Numbers(3, -kInf)));
}

TEST(StatisticsValues, OneNumberAmongNaNs) {
  for (const DType dtype : float_types()) {
    for (const double lone : {-kInf, kInf, -0.0, 2.5}) {
      for (const std::int64_t n : {3, 67}) {
        // It moves along by one place in each row, and the last row has none.
        Numbers values(static_cast<std::size_t>(n * n), kNaN);
        for (std::int64_t i = 0; i + 1 < n; ++i)
          values[static_cast<std::size_t>(i * (n + 1))] = lone;
        for (const std::int64_t axis : {0, 1}) {
          const ReduceCase sample(Tensor(Layout(dtype, {n, n}), values), {axis});
          ASSERT_TRUE(sample.check_all(Values::kGappyTied)) << lone;
          ASSERT_TRUE(sample.check_all(Values::kGappy)) << lone;
        }
      }
    }
  }
}

TEST(StatisticsValues, ASignallingNaNIsSkippedToo) {
  const std::uint32_t bits[] = {0x7F800001, 0x40000000, 0xFF800001, 0x40800000};
  Tensor in(Layout(kFloat32, {4, 70}));
  for (std::size_t i = 0; i < 280; ++i) store(kUInt32, Int128{bits[i / 70]}, &in.memory()[4 * i]);
  EXPECT_TRUE(ReduceCase(in, {0}).check_all(Values::kGappyTied));
  EXPECT_TRUE(ReduceCase(in, {0, 1}).check_all(Values::kGappyTied));
}

TEST(StatisticsValues, TheDecidingElementComesLastInALargeInput) {
  for (const DType dtype : {kBool, kFloat16, kFloat64}) {
    for (const int others : {0, 1}) {
      Tensor in(Layout(dtype, {(300 << 10) / size_of(dtype)}), {others});
      in.set((in.layout().size() - 1) * size_of(dtype), 1 - others);
      EXPECT_TRUE(reduces_to(others == 0 ? kAny : kAll, in, {0}, {1 - others}));
    }
  }
}

TEST(StatisticsValues, CountsOutgrowNarrowLanes) {
  for (const DType dtype : {kBool, kInt16, kFloat16, kFloat32}) {
    const Tensor in(Layout(dtype, {70001, 3}), {1});
    for (const Op op : {kCountNonzero, kNanCount}) {
      EXPECT_TRUE(reduces_to(op, in, {0}, Numbers(3, 70001)));
      EXPECT_TRUE(reduces_to(op, in, {0, 1}, {210003}));
    }
  }
}

TEST(StatisticsValues, MoreElementsThanAFloat32CanCount) {
  const float row[] = {NAN, 1, 3};
  const View in = view(row, {(1 << 23) + 1, 3}, {0, 4});
  EXPECT_TRUE(holds(reduced(kNanCount, in), {(1 << 24) + 2}));
  EXPECT_TRUE(holds(reduced(kNanMean, in), {2}));
}

}  // namespace
}  // namespace tenfold::test
