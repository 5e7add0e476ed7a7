// Every other test trusts the oracle, so it is checked against answers worked out by hand.
#include "support/reduce/oracle.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "support/exact_sum.h"

namespace tenfold::test {
namespace {

bool admits(const char* name, DType dtype, const Numbers& values, const Number& result) {
  const Reduction& reduction = reduction_named(name);
  return reduction.expect({values, dtype}).admits(result, reduction.result_type(dtype));
}

TEST(Oracle, SumsWithNoRoundingAcrossTheWholeRange) {
  ExactSum sum;
  for (const double x : {DBL_MAX, -DBL_TRUE_MIN, 0.1, -DBL_MAX, -0.1}) sum.add(x);
  EXPECT_EQ(sum.value(), -DBL_TRUE_MIN);
  ExactSum squares;
  for (const double x : {0x3p1021, -0x4p1021}) squares.add_square(x);
  EXPECT_EQ(squares.value(), 25 * 0x1p2042L);
  EXPECT_EQ(ExactSum().value(), 0);
}

TEST(Oracle, ConvertsEvery16BitFloat) {
  for (const DType dtype : {kFloat16, kBFloat16}) {
    for (std::uint32_t code = 0; code < 65536; ++code) {
      const double value = load(dtype, reinterpret_cast<const std::byte*>(&code)).re;
      std::uint32_t back = 0;
      store(dtype, value, reinterpret_cast<std::byte*>(&back));
      ASSERT_TRUE(std::isnan(value) || back == code) << code;
      ASSERT_TRUE(dtype == kFloat16 || identical(value, std::bit_cast<float>(code << 16))) << code;
    }
  }
  EXPECT_EQ(round_to(kFloat16, 2049), 2048);
  EXPECT_EQ(round_to(kFloat16, 2051), 2052);
  EXPECT_EQ(round_to(kFloat16, 65519), 65504);
  EXPECT_EQ(round_to(kFloat16, 65520), HUGE_VAL);
  EXPECT_EQ(round_to(kFloat16, 0x1.1p-25), 0x1p-24);
}

TEST(Oracle, AdmitsTheBoundAndNoMore) {
  EXPECT_TRUE(admits("sum", kFloat64, {0.5, 0.5}, 1 + 0x1p-49));
  EXPECT_FALSE(admits("sum", kFloat64, {0.5, 0.5}, 1 + 0x1p-48 + 0x1p-52));
  EXPECT_FALSE(admits("sum", kFloat32, {0.5, 0.5}, 1 + 0x1p-23));
  EXPECT_FALSE(admits("sum", kFloat32, {0.5, 0.5}, std::nan("")));
  EXPECT_TRUE(admits("sum", kFloat32, {HUGE_VAL, -HUGE_VAL}, std::nan("")));
  EXPECT_TRUE(admits("norm_l2", kFloat64, {0x3p600, 0x4p600}, 0x5p600));
  EXPECT_TRUE(admits("mean", kInt64, {-1, 0, 0}, -1.0 / 3));
  EXPECT_FALSE(admits("mean", kInt64, {-1, 0, 0}, std::nextafter(-1.0 / 3, 0)));
  EXPECT_TRUE(admits("prod", kComplex64, {{1, 2}, {3, 4}}, {-5, 10}));
}

TEST(Oracle, KnowsTheRulesForTiesZerosAndNaN) {
  const Numbers zeros = {0.0, -0.0, 0.0};
  EXPECT_TRUE(admits("min", kFloat32, zeros, -0.0));
  EXPECT_FALSE(admits("max", kFloat32, zeros, -0.0));
  EXPECT_TRUE(admits("argmin", kFloat32, zeros, 0));
  EXPECT_TRUE(admits("argmin_last", kFloat32, zeros, 2));
  const Numbers nans = {9.0, std::nan(""), std::nan(""), 10.0};
  EXPECT_TRUE(admits("max", kFloat32, nans, std::nan("")));
  EXPECT_TRUE(admits("argmax", kFloat32, nans, 1));
  EXPECT_TRUE(admits("argmax_last", kFloat32, nans, 2));
}

TEST(Oracle, HasARowForEveryOperationUnderItsName) {
  for (int code = 0; code < 256; ++code) {
    const auto op = static_cast<Op>(code);
    const auto row = std::ranges::find(reductions(), op, &Reduction::op);
    ASSERT_EQ(row != reductions().end(), name_of(op) != nullptr) << code;
    if (row == reductions().end()) continue;
    EXPECT_TRUE(std::string_view(row->name).starts_with(name_of(op))) << row->name;
  }
}

TEST(Oracle, RoundsExactResultsOnce) {
  EXPECT_TRUE(admits("sum_exact", kFloat64, {1, 0x1p-53}, 1));
  EXPECT_TRUE(admits("sum_exact", kFloat64, {1, 0x1p-53, DBL_TRUE_MIN}, 1 + 0x1p-52));
  EXPECT_FALSE(admits("sum_exact", kFloat64, {1, 0x1p-53, DBL_TRUE_MIN}, 1));
  EXPECT_TRUE(admits("sum_exact", kFloat64, {-1, -0x3p-53, DBL_TRUE_MIN}, -1 - 0x1p-52));
  EXPECT_TRUE(admits("mean_exact", kFloat64, {DBL_MAX, DBL_MAX}, DBL_MAX));
  EXPECT_TRUE(admits("mean_exact", kFloat64, {1, 0, 0}, 1.0 / 3));
  EXPECT_TRUE(admits("mean_exact", kInt8, {-1, 0, 0}, -1.0 / 3));
}

TEST(Oracle, AdmitsTheBoundsOfVarianceAndLogSumExp) {
  const Numbers offset = {0x1p52, 0x1p52 + 1, 0x1p52 + 2, 0x1p52 + 3};
  EXPECT_TRUE(admits("var", kFloat64, offset, 1.25 + 0x1p-44));
  EXPECT_FALSE(admits("var", kFloat64, offset, 1.25 + 0x1.5p-44));
  EXPECT_TRUE(admits("var", kFloat32, {0, 1, 2, 3}, 1.25));
  EXPECT_FALSE(admits("var", kFloat32, {0, 1, 2, 3}, 1.25 + 0x1p-22));
  EXPECT_TRUE(admits("std", kComplex64, {{0, 0}, {1, 1}}, 1));
  EXPECT_FALSE(admits("var", kFloat64, {DBL_MAX, -DBL_MAX}, -1));
  EXPECT_TRUE(admits("logsumexp", kFloat64, {0, 0}, std::log(2.0) + 0x3p-52));
  EXPECT_FALSE(admits("logsumexp", kFloat64, {0, 0}, std::log(2.0) + 0x5p-52));
  EXPECT_FALSE(admits("logsumexp", kFloat64, {1, -800}, 1 - 0x1p-53));
}

TEST(Oracle, LeavesOutNaNMaskedElementsAndZeroWeights) {
  const Numbers values = {1, std::nan(""), 3, 10, HUGE_VAL};
  const Numbers where = {1, 1, 1, 0, 1};
  const Numbers weights = {1, 5, 3, 2, 0};
  const Slice slice = {values, kFloat64, where, weights};
  EXPECT_EQ(reduction_named("nanmean").expect(slice).re.value, 2.5);
  EXPECT_EQ(reduction_named("nanvar").expect(slice).re.value, 1);
  EXPECT_TRUE(reduction_named("nanargmax").expect(slice).admits(2, kInt64));
  EXPECT_TRUE(admits("nanargmax", kFloat32, {std::nan("")}, -1));
}

}  // namespace
}  // namespace tenfold::test
