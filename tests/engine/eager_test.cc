// The one-line helpers, used as the documentation shows them.
#include <gtest/gtest.h>

#include <cmath>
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

TEST(Eager, OrderStatistics) {
  const tenfold::View in = view(kData, {2, 3});
  const double levels[] = {0, 0.75};
  const bool mask[] = {true, false, true};
  const int labels[] = {1, 0, 1};
  EXPECT_EQ(contents<float>(tenfold::median(in)), Floats({1.5}));
  EXPECT_EQ(contents<float>(tenfold::median(in, {1}, {.percent = true})), Floats({0, 2}));
  EXPECT_EQ(contents<float>(tenfold::median(in, {1}, {}, {.where = view(mask, {3})})),
            Floats({1.5, 1.5}));
  EXPECT_EQ(contents<float>(tenfold::quantile(in, 0, {1})), Floats({-4, 1}));
  EXPECT_EQ(contents<float>(tenfold::quantile(in, view(levels, {2}), {1})),
            Floats({-4, 1, 1.5, 2}));
  EXPECT_EQ(
      contents<float>(tenfold::group_quantile(in, view(levels, {1}), view(labels, {3}), 2, {1})),
      Floats({-4, 0, 2, 1}));
  const auto [values, indices] = tenfold::top_k(in, 2);
  EXPECT_EQ(contents<float>(values), Floats({3, 0, 2, 2}));
  EXPECT_EQ(contents<std::int64_t>(indices), Indices({0, 2, 1, 2}));
  EXPECT_THROW(tenfold::quantile(in, 1.5), tenfold::Error);
  EXPECT_THROW(tenfold::top_k(in, 4), tenfold::Error);
}

TEST(Eager, EachStatisticRunsItsOwnReduction) {
  const tenfold::View in = view(kData, {2, 3});
  EXPECT_EQ(contents<float>(tenfold::var(in, {0}, {.ddof = 1})), Floats({2, 18, 2}));
  EXPECT_EQ(contents<float>(tenfold::stddev(in, {0})), Floats({1, 3, 1}));
  EXPECT_FLOAT_EQ(tenfold::logsumexp(view(kData + 4, {2})).item<float>(), 2 + std::log(2.0F));
  EXPECT_EQ(contents<float>(tenfold::ptp(in, {1})), Floats({7, 1}));
  EXPECT_TRUE(tenfold::any(in).item<bool>());
  EXPECT_FALSE(tenfold::all(in).item<bool>());
  EXPECT_EQ(contents<std::int64_t>(tenfold::count_nonzero(in, {1})), Indices({2, 3}));

  const float gappy[] = {NAN, 8, NAN, 2};
  const tenfold::View gaps = view(gappy, {4});
  EXPECT_EQ(tenfold::nancount(gaps).item<std::int64_t>(), 2);
  EXPECT_EQ(tenfold::nansum(gaps).item<float>(), 10);
  EXPECT_EQ(tenfold::nanprod(gaps).item<float>(), 16);
  EXPECT_EQ(tenfold::nanmean(gaps).item<float>(), 5);
  EXPECT_EQ(tenfold::nanmin(gaps).item<float>(), 2);
  EXPECT_EQ(tenfold::nanmax(gaps).item<float>(), 8);
  EXPECT_EQ(tenfold::nanargmin(gaps).item<std::int64_t>(), 3);
  EXPECT_EQ(tenfold::nanargmax(gaps).item<std::int64_t>(), 1);
  EXPECT_EQ(tenfold::nanvar(gaps).item<float>(), 9);
  EXPECT_EQ(tenfold::nanstd(gaps).item<float>(), 3);
  EXPECT_EQ(tenfold::nannorm(gaps, {0}, {.ord = tenfold::NormOrder::kL1}).item<float>(), 10);
}

TEST(Eager, FurtherOperandsAreViews) {
  const tenfold::View in = view(kData, {2, 3});
  const bool keep[] = {true, false, true};
  const int weights[] = {1, 3};
  const float zero = 0;
  EXPECT_EQ(contents<float>(tenfold::sum(in, {1}, {}, {.where = view(keep, {3})})), Floats({3, 3}));
  EXPECT_EQ(contents<float>(tenfold::mean(in, {0}, {}, {.weights = view(weights, {2})})),
            Floats({1.5, 0.5, 1.5}));
  EXPECT_EQ(contents<float>(tenfold::var(in, {0}, {}, {.mean = view(&zero, {})})),
            Floats({5, 10, 2}));
}

TEST(Eager, FusedReductions) {
  const tenfold::View in = view(kData, {2, 3});
  const bool keep[] = {false, true, true};
  const tenfold::View mask = view(keep, {3});
  const auto results =
      tenfold::stats({tenfold::Op::kArgMax, tenfold::Op::kMean}, in, {1}, {}, {.where = mask});
  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(contents<std::int64_t>(results[0]), Indices({2, 1}));
  EXPECT_EQ(contents<float>(results[1]), Floats({-2, 2}));

  const auto [low, high] = tenfold::minmax(in);
  EXPECT_EQ(low.item<float>(), -4);
  EXPECT_EQ(high.item<float>(), 3);
  EXPECT_EQ(tenfold::minmax(in, {0, 1}, {}, {.where = mask}).second.item<float>(), 2);

  EXPECT_EQ(tenfold::sum_product(in, in).item<float>(), 34);
  EXPECT_EQ(contents<float>(tenfold::sum_product(in, view(kData, {3}), {1}, {}, mask)),
            Floats({16, -8}));
  EXPECT_EQ(contents<float>(tenfold::sum_to_shape(in, {3})), Floats({4, -2, 2}));
  EXPECT_EQ(contents<float>(tenfold::sum_to_shape(in, {2, 1}, {}, {.where = mask})),
            Floats({-4, 4}));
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

TEST(Eager, Arithmetic) {
  const tenfold::View a = view(kData, {3});
  const tenfold::View two = view(kData + 5, {});
  EXPECT_EQ(contents<float>(tenfold::add(a, two)), Floats({5, -2, 2}));
  EXPECT_EQ(contents<float>(tenfold::subtract(a, two)), Floats({1, -6, -2}));
  EXPECT_EQ(contents<float>(tenfold::divide(a, two)), Floats({1.5, -2, 0}));
}

TEST(Eager, GathersBagsAndGroups) {
  using tenfold::Op;
  const tenfold::View in = view(kData, {2, 3});
  const int picks[] = {1, 0, 1};
  const int starts[] = {0, 2};
  const float weights[] = {1, 2, 3};
  EXPECT_EQ(contents<float>(tenfold::take_along_axis(in, view(picks, {2, 1}))), Floats({-4, 1}));
  EXPECT_EQ(tenfold::gather_nd(in, view(picks, {2})).item<float>(), 1);
  EXPECT_EQ(contents<float>(tenfold::gather_nd(in, view(picks, {2, 1}), 1)), Floats({-4, 1}));
  const tenfold::View three = view(picks, {3});
  EXPECT_EQ(contents<float>(tenfold::embedding_bag(Op::kSum, in, three,
                                                   {view(starts, {2}), view(weights, {3})})),
            Floats({7, -6, 2, 3, 6, 6}));
  EXPECT_EQ(contents<float>(tenfold::group_reduce(Op::kMean, in, three, 3, {-1}, {.fill_value = 9},
                                                  view(weights, {3}))),
            Floats({-4, 0.75, 9, 2, 1.75, 9}));
}

TEST(Eager, ScattersInPlace) {
  using enum tenfold::ScatterOp;
  Floats cells = {1, 1, 1, 1};
  const tenfold::MutableView target = view(cells.data(), {2, 2});
  const int picks[] = {1, 0};
  tenfold::scatter_reduce(kSum, target, view(picks, {1}), view(kData, {2}));
  EXPECT_EQ(cells, Floats({1, 1, 4, -3}));
  tenfold::scatter_along_axis(kProd, target, view(picks, {2, 1}), view(kData, {2, 1}), 1);
  EXPECT_EQ(cells, Floats({1, 3, -16, -3}));
  tenfold::scatter_nd(kMin, target, view(picks, {2}), view(kData, {}), {.include_self = false});
  EXPECT_EQ(cells, Floats({1, 3, 3, -3}));
}

TEST(Eager, TheSparseGradientHoldsOnlyTheRowsTaken) {
  const tenfold::View grad = view(kData, {2, 3});
  const int taken[] = {-1, 1, 3};
  EXPECT_EQ(contents<float>(tenfold::take_gradient(grad, view(taken, {3}), 4, 1)),
            Floats({0, -4, 0, 3, 0, 2, 0, 3}));
  const auto [rows, values] = tenfold::sparse_take_gradient(grad, view(taken, {3}), 4, -1);
  EXPECT_EQ(contents<std::int64_t>(rows), Indices({1, 3}));
  EXPECT_EQ(shape(values), Indices({2, 2}));
  EXPECT_EQ(contents<float>(values), Floats({-4, 3, 2, 3}));
  const auto none =
      tenfold::sparse_take_gradient(grad, view(taken + 1, {2}), 1, 0, tenfold::IndexMode::kFill);
  EXPECT_EQ(shape(none.second), Indices({0, 3}));
  EXPECT_THROW(tenfold::sparse_take_gradient(grad, view(taken, {3}), 3, 1), tenfold::Error);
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
  const tenfold::View in = view(kData, {6});
  EXPECT_THROW(tenfold::stats({tenfold::Op::kSum}, in, {0}, {.accumulate = true}), tenfold::Error);
  EXPECT_THROW(tenfold::sum_product(in, in, {0}, {.accumulate = true}), tenfold::Error);
  EXPECT_THROW(tenfold::sum_to_shape(in, {1}, {.accumulate = true}), tenfold::Error);
  EXPECT_THROW(tenfold::sum_to_shape(in, {4}), tenfold::Error);
  const float nan = NAN;
  EXPECT_THROW(tenfold::nanargmax(view(&nan, {1})), tenfold::Error);
}

TEST(Eager, ArraysCheckTheirTypeAndSize) {
  const tenfold::Array sums = tenfold::sum(view(kData, {2, 3}), {1});
  EXPECT_THROW(static_cast<void>(sums.values<double>()), tenfold::Error);
  EXPECT_THROW(static_cast<void>(sums.item<float>()), tenfold::Error);
}

}  // namespace
