// Quantiles and top-k in C, with every field of their options, against those of C++.
#include <limits>

#include "capi/operands.h"

namespace tenfold::test::c {
namespace {

using enum QuantileMethod;
using QuantileCases = std::initializer_list<Case<int, tenfold_quantile_options, QuantileOptions>>;

const Both kLevels({2}, {0.3, 0.75});
const Both kLabels({4}, {1, 1, 0, 1});
const Both kTicks({1, 4}, {std::int64_t{4}, std::numeric_limits<std::int64_t>::min(), kOdd, -kOdd});

void check_quantiles(const Both& in, bool grouped, QuantileCases cases) {
  const tenfold_view* const levels = &kLevels.c;
  const tenfold_view* const labels = grouped ? &kLabels.c : nullptr;
  check_cases(
      [&](int, const tenfold_quantile_options& o) {
        return through_c(
            [&](tenfold_view* out) {
              return grouped ? tenfold_group_quantile_result(&in.c, levels, labels, 2, kAxis1, 1,
                                                             &o, out)
                             : tenfold_quantile_result(&in.c, levels, kAxis1, 1, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return grouped ? tenfold_plan_group_quantile(plan, &in.c, levels, labels, out, 2,
                                                           kAxis1, 1, &o)
                             : tenfold_plan_quantile(plan, &in.c, levels, out, kAxis1, 1, &o);
            },
            {.in = &in.c,
             .indices = labels,
             .where = o.where,
             .weights = o.weights,
             .levels = levels});
      },
      [&](int, const QuantileOptions& o) {
        return through_cpp(
            grouped ? group_quantile_result(in.layout, kLevels.layout, kLabels.layout, 2, {1}, o)
                    : quantile_result(in.layout, kLevels.layout, {1}, o),
            [&](const Layout& out) {
              return grouped ? plan_group_quantile(in.layout, kLevels.layout, kLabels.layout, out,
                                                   2, {1}, o)
                             : plan_quantile(in.layout, kLevels.layout, out, {1}, o);
            },
            QuantileArgs{in.data(),
                         kLevels.data(),
                         {},
                         data_if(o.where, kMask),
                         data_if(o.weights, kWeights),
                         data_if(labels, kLabels)});
      },
      cases);
}

TEST(COrder, EveryOptionOfQuantiles) {
  for (const bool grouped : {false, true}) {
    check_quantiles(kValues, grouped,
                    {{"defaults", 0, {}, {}},
                     {"method", 0, {.method = TENFOLD_QUANTILE_HAZEN}, {.method = kHazen}},
                     {"skip_nan", 0, {.skip_nan = 1}, {.skip_nan = true}},
                     {"percent", 0, {.percent = 1}, {.percent = true}},
                     {"where", 0, {.where = &kMask.c}, {.where = &kMask.layout}},
                     {"invert_where",
                      0,
                      {.invert_where = 1, .where = &kMask.c},
                      {.where = &kMask.layout, .invert_where = true}},
                     {"every operand",
                      0,
                      {.method = TENFOLD_QUANTILE_INVERTED_CDF,
                       .where = &kMask.c,
                       .weights = &kWeights.c,
                       .fill_value = {TENFOLD_SCALAR_INT, {-3}}},
                      {.method = kInvertedCdf,
                       .fill_value = -3,
                       .where = &kMask.layout,
                       .weights = &kWeights.layout}}});
    check_quantiles(kTicks, grouped, {{"dates", 0, {.dates = 1}, {.dates = true}}});
  }
  check_quantiles(kValues, false, {{"keepdims", 0, {.keepdims = 1}, {.keepdims = true}}});
}

std::string top_two(const Both& in, const tenfold_top_k_options& options) {
  const Both indices(Layout(DType::kInt32, {in.layout.shape()[0], 2}));
  const std::string values = through_c(
      [&](tenfold_view* out) { return tenfold_top_k_result(&in.c, 2, -1, &options, out); },
      [&](tenfold_plan* plan, Out out) {
        return tenfold_plan_top_k(plan, &in.c, out, &indices.c, 2, -1, &options);
      },
      {.in = &in.c, .where = options.where, .out_indices = &indices.c});
  return values + indices.text();
}

TEST(COrder, EveryOptionOfTopK) {
  const auto expected = [](std::initializer_list<float> values, std::initializer_list<int> places) {
    return Both({3, 2}, values).text() + Both({3, 2}, places).text();
  };
  using Options = tenfold_top_k_options;
  EXPECT_EQ(top_two(kValues, sized(Options{})),
            expected({1, 0x1p-24F, 5, 5, 9, 9}, {0, 1, 1, 3, 2, 3}));
  EXPECT_EQ(top_two(kValues, sized(Options{.smallest = 1})),
            expected({0, 0x1p-80F, -7, 2, 4, 9}, {3, 2, 0, 2, 0, 2}));
  EXPECT_NE(top_two(kValues, sized(Options{.invert_where = 1, .where = &kMask.c})),
            top_two(kValues, sized(Options{.where = &kMask.c})));
  EXPECT_EQ(top_two(kTicks, sized(Options{.smallest = 1, .dates = 1})),
            Both({1, 2}, {-kOdd, std::int64_t{4}}).text() + Both({1, 2}, {3, 0}).text());
}

TEST(COrder, Errors) {
  tenfold_view out;
  const auto unknown = sized(tenfold_quantile_options{.method = 13});
  EXPECT_C_ERROR(tenfold_quantile_result(&kValues.c, &kLevels.c, kAxis1, 1, &unknown, &out),
                 INVALID_ARGUMENT, "method is 13, which is not a tenfold_quantile_method");
  EXPECT_C_ERROR(tenfold_quantile_result(&kValues.c, nullptr, kAxis1, 1, nullptr, &out),
                 INVALID_ARGUMENT, "levels is null");
  EXPECT_C_ERROR(tenfold_top_k_result(&kValues.c, 5, -1, nullptr, &out), INVALID_ARGUMENT, "k");

  const Both sums(Layout(DType::kFloat32, {3}));
  const auto plan_sums = [&](tenfold_plan* plan) {
    return tenfold_plan_reduce(plan, TENFOLD_SUM, &kValues.c, &sums.c, kAxis1, 1, nullptr);
  };
  EXPECT_C_ERROR(plan_and_run(plan_sums, {.in = &kValues.c, .out = &sums.c, .levels = &kLevels.c}),
                 INVALID_ARGUMENT, "does not take levels");
  EXPECT_C_ERROR(
      plan_and_run(plan_sums, {.in = &kValues.c, .out = &sums.c, .out_indices = &sums.c}),
      INVALID_ARGUMENT, "does not take out_indices");
}

}  // namespace
}  // namespace tenfold::test::c
