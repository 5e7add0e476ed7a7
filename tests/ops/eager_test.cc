// The one-line helpers, used as the documentation shows them.
#include <gtest/gtest.h>

#include <complex>
#include <string>
#include <vector>

#include "tenfold/tenfold.h"

namespace {

using tenfold::StatusCode;
using tenfold::view;
using Floats = std::vector<float>;
using Indices = std::vector<std::int64_t>;

constexpr float kData[] = {3, -4, 0, 1, 2, 2};

template <class T>
std::vector<T> contents(const tenfold::Array& array) {
  return {array.values<T>().begin(), array.values<T>().end()};
}

Indices shape(const tenfold::Array& array) { return {array.shape().begin(), array.shape().end()}; }

TEST(Eager, EachHelperRunsItsOwnReduction) {
  const tenfold::View in = view(kData, {2, 3});
  EXPECT_EQ(contents<float>(tenfold::sum(in, {1})), Floats({-1, 5}));
  EXPECT_EQ(contents<float>(tenfold::prod(in, {0})), Floats({3, -8, 0}));
  EXPECT_EQ(contents<float>(tenfold::mean(in, {0})), Floats({2, -1, 1}));
  EXPECT_EQ(contents<float>(tenfold::min(in, {1})), Floats({-4, 1}));
  EXPECT_EQ(contents<float>(tenfold::max(in, {1})), Floats({3, 2}));
  EXPECT_EQ(contents<std::int64_t>(tenfold::argmin(in, {1})), Indices({1, 0}));
  EXPECT_EQ(contents<std::int64_t>(tenfold::argmax(in, {1}, {.last = true})), Indices({0, 2}));
  EXPECT_EQ(contents<float>(tenfold::sum_squares(in, {1})), Floats({25, 9}));
  EXPECT_EQ(contents<float>(tenfold::norm(in, {1})), Floats({5, 3}));
}

TEST(Eager, AllAxesByDefaultAndNoneForAnEmptyList) {
  const tenfold::View in = view(kData, {2, 3});
  EXPECT_EQ(tenfold::sum(in).item<float>(), 4);
  EXPECT_EQ(shape(tenfold::sum(in, {})), Indices({2, 3}));
  EXPECT_EQ(shape(tenfold::sum(in, {1}, {.keepdims = true})), Indices({2, 1}));
  EXPECT_TRUE(contents<float>(tenfold::sum(view(kData, {0, 3}), {1})).empty());
}

TEST(Eager, SuppliesTheWorkspace) {
  const std::vector<double> ones(300000, 1);
  EXPECT_EQ(tenfold::sum(view(ones.data(), {300000})).item<double>(), 300000);
}

TEST(Eager, ResultsFeedOtherHelpers) {
  const tenfold::View in = view(kData, {2, 3});
  const std::int32_t picks[] = {-1, 0};
  EXPECT_EQ(contents<float>(tenfold::take(in, view(picks, {2}))), Floats({2, 3}));
  EXPECT_EQ(contents<float>(tenfold::take(in, view(picks, {2}), 1)), Floats({0, 3, 2, 1}));
  EXPECT_EQ(tenfold::take(in, tenfold::argmin(in)).item<float>(), -4);
  EXPECT_EQ(tenfold::sum(tenfold::multiply(in, in)).item<float>(), 34);
}

TEST(Eager, ConjugatesTheSecondOperand) {
  const std::complex<double> a(1, 2);
  const std::complex<double> b(0, 1);
  const auto product = tenfold::multiply(view(&a, {}), view(&b, {}), {.conjugate = true});
  EXPECT_EQ(product.item<std::complex<double>>(), std::complex<double>(2, -1));
}

TEST(Eager, ThrowsTheStatus) {
  try {
    tenfold::mean(view(kData, {6}), {7});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const tenfold::Error& error) {
    EXPECT_EQ(error.code(), StatusCode::kInvalidAxis);
    EXPECT_NE(std::string(error.what()).find("mean"), std::string::npos);
  }
  const std::int64_t beyond = 6;
  EXPECT_THROW(tenfold::take(view(kData, {6}), view(&beyond, {})), tenfold::Error);
  EXPECT_THROW(tenfold::multiply(view(kData, {2}), view(kData, {3})), tenfold::Error);
  EXPECT_THROW(tenfold::sum(view(kData, {6}), {0}, {.accumulate = true}), tenfold::Error);
}

TEST(Eager, ArraysCheckTheirTypeAndSize) {
  const tenfold::Array sums = tenfold::sum(view(kData, {2, 3}), {1});
  EXPECT_THROW(static_cast<void>(sums.values<double>()), tenfold::Error);
  EXPECT_THROW(static_cast<void>(sums.item<float>()), tenfold::Error);
}

}  // namespace
