// Every other test trusts the oracle, so it is checked against answers worked out by hand.
#include "support/oracle.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfloat>
#include <cmath>

#include "support/exact_sum.h"

namespace tenfold::test {
namespace {

bool admits(const char* name, DType dtype, const Numbers& values, const Number& result) {
  const Reduction& reduction = reduction_named(name);
  return reduction.oracle({values, dtype}).admits(result, reduction.result_type(dtype));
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

}  // namespace
}  // namespace tenfold::test
