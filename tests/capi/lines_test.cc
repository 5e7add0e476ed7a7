// Windows, scans, pairs, histograms and normalisers in C, with every field of their options,
// against C++.
#include "capi/operands.h"

namespace tenfold::test::c {
namespace {

const Both kEdges({3}, {-7.0, 0.5, 9.0});
const Both kWhole({3, 4}, {0, 1, 2, 3, 1, 1, 2, 9, 0, 2, 2, 1});

TEST(CLines, EveryOptionOfWindows) {
  check_cases<WindowOp, tenfold_window_options, WindowOptions>(
      [](WindowOp op, const tenfold_window_options& o) {
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_window_result(number(op), &kValues.c, 3, 1, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_window(plan, number(op), &kValues.c, out, 3, 1, &o);
            },
            {.in = &kValues.c, .where = o.where});
      },
      [](WindowOp op, const WindowOptions& o) {
        return through_cpp(
            window_result(op, kValues.layout, 3, 1, o),
            [&](const Layout& out) { return plan_window(op, kValues.layout, out, 3, 1, o); },
            WindowArgs{kValues.data(), {}, data_if(o.where, kMask)});
      },
      {{"defaults", WindowOp::kSum, {}, {}},
       {"min_count", WindowOp::kMean, {.min_count = 2}, {.min_count = 2}},
       {"ddof", WindowOp::kStd, {.ddof = 1}, {.ddof = 1}},
       {"center", WindowOp::kMedian, {.center = 1}, {.center = true}},
       {"where", WindowOp::kMax, {.where = &kMask.c}, {.where = &kMask.layout}},
       {"invert_where",
        WindowOp::kMin,
        {.invert_where = 1, .where = &kMask.c},
        {.where = &kMask.layout, .invert_where = true}}});
}

TEST(CLines, EveryOptionOfNormalizers) {
  using enum NormalizeOp;
  check_cases<NormalizeOp, tenfold_normalize_options, NormalizeOptions>(
      [](NormalizeOp op, const tenfold_normalize_options& o) {
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_normalize_result(number(op), &kWhole.c, 1, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_normalize(plan, number(op), &kWhole.c, out, 1, &o);
            },
            {.in = &kWhole.c, .where = o.where, .weights = o.weights, .bias = o.bias});
      },
      [](NormalizeOp op, const NormalizeOptions& o) {
        return through_cpp(
            normalize_result(op, kWhole.layout, 1, o),
            [&](const Layout& out) { return plan_normalize(op, kWhole.layout, out, 1, o); },
            NormalizeArgs{kWhole.data(),
                          {},
                          data_if(o.weight, kWeights),
                          data_if(o.bias, kWeights),
                          data_if(o.where, kMask)});
      },
      {{"defaults", kSoftmax, {}, {}},
       {"weights", kRmsNorm, {.weights = &kWeights.c}, {.weight = &kWeights.layout}},
       {"bias", kLayerNorm, {.bias = &kWeights.c}, {.bias = &kWeights.layout}},
       {"eps", kLayerNorm, {.eps = 2, .has_eps = 1}, {.eps = 2}},
       {"where", kLogSoftmax, {.where = &kMask.c}, {.where = &kMask.layout}},
       {"invert_where",
        kSoftmax,
        {.invert_where = 1, .where = &kMask.c},
        {.where = &kMask.layout, .invert_where = true}}});
}

TEST(CLines, TheGradientsOfANormAndACopy) {
  const Both x({1, 2}, {1.0, 3.0});
  const Both weights({2}, {2.0, 4.0});
  Both of_weights({2}, {0.0, 0.0});
  Both of_bias({2}, {0.0, 0.0});
  const tenfold_normalize_gradient_options o = {sizeof o, &weights.c,    3,         1,
                                                0,        &of_weights.c, &of_bias.c};
  const auto like_x = [&](tenfold_view* out) { return tenfold_copy_result(&x.c, out); };
  const auto copy_of = [&](const Both& in) {
    return through_c(
        like_x, [&](tenfold_plan* plan, Out out) { return tenfold_plan_copy(plan, &in.c, out); },
        {.in = &in.c});
  };
  const auto found = through_c(like_x,
                               [&](tenfold_plan* plan, Out out) {
                                 return tenfold_plan_normalize_gradient(plan, TENFOLD_LAYER_NORM,
                                                                        &x.c, &x.c, out, 1, &o);
                               },
                               {.in = &x.c,
                                .other = &x.c,
                                .weights = &weights.c,
                                .weights_gradient = &of_weights.c,
                                .bias_gradient = &of_bias.c});
  EXPECT_EQ(found, copy_of(Both({1, 2}, {-1.875, 1.875})));
  EXPECT_EQ(static_cast<const double*>(of_weights.c.data)[0], -0.5);
  EXPECT_EQ(static_cast<const double*>(of_bias.c.data)[1], 3);
}

TEST(CLines, EveryOptionOfScans) {
  check_cases<ScanOp, tenfold_scan_options, ScanOptions>(
      [](ScanOp op, const tenfold_scan_options& o) {
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_scan_result(number(op), &kValues.c, TENFOLD_FLATTEN, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_scan(plan, number(op), &kValues.c, out, TENFOLD_FLATTEN, &o);
            },
            {.in = &kValues.c, .where = o.where});
      },
      [](ScanOp op, const ScanOptions& o) {
        return through_cpp(
            scan_result(op, kValues.layout, std::nullopt, o),
            [&](const Layout& out) { return plan_scan(op, kValues.layout, out, std::nullopt, o); },
            ScanArgs{kValues.data(), {}, data_if(o.where, kMask)});
      },
      {{"defaults", ScanOp::kProd, {}, {}},
       {"dtype", ScanOp::kSum, {.dtype = TENFOLD_FLOAT64}, {.dtype = DType::kFloat64}},
       {"skip_nan", ScanOp::kMax, {.skip_nan = 1}, {.skip_nan = true}},
       {"where", ScanOp::kMin, {.where = &kMask.c}, {.where = &kMask.layout}},
       {"invert_where",
        ScanOp::kSum,
        {.where = &kMask.c, .invert_where = 1},
        {.where = &kMask.layout, .invert_where = true}}});
}

TEST(CLines, EveryOptionOfPairs) {
  check_cases<PairOp, tenfold_pair_options, PairOptions>(
      [](PairOp op, const tenfold_pair_options& o) {
        return through_c(
            [&](tenfold_view* out) {
              return tenfold_pair_result(number(op), &kValues.c, &kWeights.c, kAxis1, 1, &o, out);
            },
            [&](tenfold_plan* plan, Out out) {
              return tenfold_plan_pair(plan, number(op), &kValues.c, &kWeights.c, out, kAxis1, 1,
                                       &o);
            },
            {.in = &kValues.c, .other = &kWeights.c, .where = o.where});
      },
      [](PairOp op, const PairOptions& o) {
        return through_cpp(
            pair_result(op, kValues.layout, kWeights.layout, {1}, o),
            [&](const Layout& out) {
              return plan_pair(op, kValues.layout, kWeights.layout, out, {1}, o);
            },
            PairArgs{kValues.data(), kWeights.data(), {}, data_if(o.where, kMask)});
      },
      {{"defaults", PairOp::kCovariance, {}, {}},
       {"ddof", PairOp::kCovariance, {.has_ddof = 1}, {.ddof = 0}},
       {"keepdims", PairOp::kLinearFit, {.keepdims = 1}, {.keepdims = true}},
       {"where", PairOp::kCorrelation, {.where = &kMask.c}, {.where = &kMask.layout}},
       {"invert_where",
        PairOp::kCovariance,
        {.where = &kMask.c, .invert_where = 1},
        {.where = &kMask.layout, .invert_where = true}}});
}

TEST(CLines, EveryOptionOfHistograms) {
  const tenfold_bins c_even = sized(tenfold_bins{.count = 3, .low = -1, .high = 8});
  const tenfold_bins c_edges = sized(tenfold_bins{.edges = &kEdges.c});
  const Bins even = {3, -1, 8};
  const Bins edges = {.edges = &kEdges.layout};
  const tenfold_view* const x = &kWhole.c;
  const auto in_c = [&](int, const tenfold_histogram_options& o) {
    return through_c(
               [&](tenfold_view* out) {
                 return tenfold_histogram_result(x, &c_edges, kAxis1, 1, &o, out);
               },
               [&](tenfold_plan* plan, Out out) {
                 return tenfold_plan_histogram(plan, x, out, &c_edges, kAxis1, 1, &o);
               },
               {.in = x, .where = o.where, .weights = o.weights, .edges = &kEdges.c}) +
           through_c(
               [&](tenfold_view* out) {
                 return tenfold_histogram2d_result(x, &kValues.c, &c_even, &c_edges, &o, out);
               },
               [&](tenfold_plan* plan, Out out) {
                 return tenfold_plan_histogram2d(plan, x, &kValues.c, out, &c_even, &c_edges, &o);
               },
               {.in = x,
                .other = &kValues.c,
                .where = o.where,
                .weights = o.weights,
                .other_edges = &kEdges.c}) +
           through_c([&](tenfold_view* out) { return tenfold_bincount_result(x, 4, &o, out); },
                     [&](tenfold_plan* plan, Out out) {
                       return tenfold_plan_bincount(plan, x, out, 4, &o);
                     },
                     {.in = x, .where = o.where, .weights = o.weights});
  };
  const auto in_cpp = [&](int, const HistogramOptions& o) {
    const Layout& in = kWhole.layout;
    const Input weights = data_if(o.weights, kMeans);
    const Input where = data_if(o.where, kMask);
    return through_cpp(
               histogram_result(in, edges, {1}, o),
               [&](const Layout& out) { return plan_histogram(in, out, edges, {1}, o); },
               HistogramArgs{kWhole.data(), {}, kEdges.data(), weights, where}) +
           through_cpp(
               histogram2d_result(in, kValues.layout, even, edges, o),
               [&](const Layout& out) {
                 return plan_histogram2d(in, kValues.layout, out, even, edges, o);
               },
               HistogramArgs{
                   kWhole.data(), {}, {}, weights, where, kValues.data(), kEdges.data()}) +
           through_cpp(
               bincount_result(in, 4, o),
               [&](const Layout& out) { return plan_bincount(in, out, 4, o); },
               HistogramArgs{kWhole.data(), {}, {}, weights, where});
  };
  check_cases<int, tenfold_histogram_options, HistogramOptions>(
      in_c, in_cpp,
      {{"defaults", 0, {}, {}},
       {"weights", 0, {.weights = &kMeans.c}, {.weights = &kMeans.layout}},
       {"where", 0, {.where = &kMask.c}, {.where = &kMask.layout}},
       {"invert_where",
        0,
        {.where = &kMask.c, .invert_where = 1},
        {.where = &kMask.layout, .invert_where = true}}});
  tenfold_view out;
  EXPECT_C_ERROR(tenfold_histogram_result(x, nullptr, kAxis1, 1, nullptr, &out), INVALID_ARGUMENT,
                 "bins is null");
}

}  // namespace
}  // namespace tenfold::test::c
