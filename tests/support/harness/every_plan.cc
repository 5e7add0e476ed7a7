#include "support/harness/every_plan.h"

#include "support/index/scatters.h"
#include "support/lines.h"
#include "support/normalize.h"
#include "support/order.h"
#include "support/reduce/groups.h"
#include "support/reduce/quantized.h"
#include "tenfold/tenfold.h"

namespace tenfold::test {
namespace {

using enum Addressing;
using enum IndexMode;
using enum Op;
using Views = std::span<const View>;

Layout f64(Dims shape) { return {kFloat64, shape}; }

void add_arithmetic(std::vector<Job>& jobs, Random& random) {
  const Tensor matrix = random_tensor(fortran(f64({150, 500})), Values::kGeneral, random);
  const Tensor row = random_tensor(Layout(kFloat32, {500}), Values::kGeneral, random);
  const auto add = [&](const char* name, Dims shape, decltype(Job::compute) compute) {
    Job& job = jobs.emplace_back();
    job.name = name;
    job.inputs.push_back(matrix.copy());
    job.inputs.push_back(row.copy());
    job.out = f64(shape);
    job.compute = std::move(compute);
  };
  add("var", {150}, [](Views in, const MutableView& out, const Setting& setting) {
    return setting.run([&] { return plan_reduce(kVar, in[0].layout, out.layout, {1}); },
                       ReduceArgs{in[0], out});
  });
  add("sum_to_shape", {150, 1}, [](Views in, const MutableView& out, const Setting& setting) {
    return setting.run([&] { return plan_sum_to_shape(in[0].layout, out.layout, {.exact = true}); },
                       ReduceArgs{in[0], out});
  });
  add("stats", {2, 500}, [](Views in, const MutableView& out, const Setting& setting) {
    const Layout layouts[] = {f64({500}), f64({500})};
    const Output outs[] = {out.data, static_cast<double*>(out.data) + 500};
    return setting.run(
        [&] {
          return plan_stats({kStd, kMax}, in[0].layout, layouts, {0});
        },
        StatsArgs{in[0], outs});
  });
  add("sum_product", {150}, [](Views in, const MutableView& out, const Setting& setting) {
    return setting.run(
        [&] { return plan_sum_product(in[0].layout, in[1].layout, out.layout, {1}); },
        SumProductArgs{in[0], in[1], out});
  });
  add("pointwise", {150, 500}, [](Views in, const MutableView& out, const Setting& setting) {
    return setting.run(
        [&] { return plan_pointwise(BinaryOp::kDivide, in[0].layout, in[1].layout, out.layout); },
        PointwiseArgs{in[0], in[1], out});
  });
}

// Wide rows make these large at little cost.
void add_indexing(std::vector<Job>& jobs, DType index_type, Random& random) {
  const Layout rows(index_type, {601});
  const Lookup lookups[] = {{kRows, f64({300, 129}), rows, 0, kWrap},
                            {kAlongAxis, f64({150, 500}), Layout(index_type, {1, 501}), 1, kFill},
                            {kCoordinates, f64({20, 15, 129}), Layout(index_type, {601, 2})}};
  for (const Lookup& lookup : lookups) {
    jobs.push_back(gather_job(lookup, random));
    jobs.push_back(scatter_job(ScatterOp::kSum, lookup, random, {.include_self = false}));
  }
  jobs.push_back(gradient_job(lookups[0], false, random));
  jobs.push_back(sparse_gradient_job(lookups[0], 300, kInt32, random));
  jobs.push_back(bag_job({kMean, f64({300, 129}), rows, Layout(kInt32, {40})}, random));
}

}  // namespace

std::vector<Job> jobs_of_every_kind() {
  Random random;
  std::vector<Job> jobs;
  add_arithmetic(jobs, random);
  for (const DType index_type : {kInt32, kFloat32}) add_indexing(jobs, index_type, random);
  jobs.push_back(group_job(reduction_named("sum"), {f64({33001, 2}), {0}, 300}, random));
  jobs.push_back(group_job(reduction_named("var"), {f64({601, 129}), {0}, 20}, random));
  // Lines in lanes, lines that are held one by one, and one that threads share.
  for (const Layout& in : {f64({30, 2000}), f64({2000, 30}), f64({300000, 1})}) {
    jobs.push_back(quantile_job({in}, random));
    jobs.push_back(top_k_job(in, 3, false, random));
  }
  jobs.push_back(quantile_job({.in = f64({2000, 30}), .groups = 9, .weighted = true}, random));
  for (const Layout& in : {f64({50, 1100}), f64({70000, 1})}) {
    jobs.push_back(window_job(WindowOp::kMean, {in}, 7, false, random));
    jobs.push_back(scan_job(ScanOp::kSum, {in}, random));
    jobs.push_back(covariance_job({in}, random));
    // With an output of the input's type, an overlap would count as work in place.
    jobs.push_back(
        normalize_job(NormalizeOp::kSoftmax, {Layout(kFloat32, in.shape()), true}, random));
    jobs.back().out = in;
    jobs.push_back(histogram_job({in}, true, random));
  }
  jobs.push_back(normalize_gradient_job(NormalizeOp::kLayerNorm, f64({50, 1100}), random));
  jobs.push_back(copy_job(fortran(f64({200, 150})), random));
  for (const WindowOp op : {WindowOp::kStd, WindowOp::kMedian})
    jobs.push_back(window_job(op, {f64({50000, 1})}, 900, true, random));
  for (const Op op : {kMean, kProd}) {
    const QuantizedCase sample = random_quantized(op, Layout(kInt8, {1000, 300}), {0}, random);
    jobs.push_back(quantized_job(sample, {}));
    jobs.back().judge = nullptr;
  }
  return jobs;
}

std::vector<PlanningCall> every_planning_call() {
  static const Layout kRow(kInt64, {6});
  static const Layout kSquare(kInt8, {6, 6});
  static const Layout kWide(kInt64, {6, 6});
  static const Layout kFloats(kFloat32, {6, 6});
  static const Layout kPicks(kFloat16, {6});
  static const Layout kPoints(kFloat64, {6, 6, 2});
  static const Layout kSums[] = {kRow, kRow};
  static Layout results[2];
  static constexpr ScatterOp kAdd = ScatterOp::kSum;
  static const TakeOptions kTake = {.float_indices = true};
  static const ScatterOptions kScatter = {.float_indices = true};
  static const TakeGradientOptions kGradient = {.float_indices = true};
  static const EmbeddingBagOptions kBag = {.float_indices = true};

#define TENFOLD_CALL(function, ...)                                                     \
  {                                                                                     \
#function, [](const Layout& in) -> Status { return function(__VA_ARGS__).error(); } \
  }
  return {
      TENFOLD_CALL(reduce_result, kSum, in, {1}),
      TENFOLD_CALL(plan_reduce, kSum, in, kRow, {1}),
      TENFOLD_CALL(sum_to_shape_result, in, {6}),
      TENFOLD_CALL(plan_sum_to_shape, in, kRow),
      {"stats_results",
       [](const Layout& in) {
         return stats_results({kSum, kArgMax}, in, {1}, {}, results);
       }},
      TENFOLD_CALL(plan_stats, {kSum, kArgMax}, in, kSums, {1}),
      TENFOLD_CALL(sum_product_result, in, kRow, {1}),
      TENFOLD_CALL(plan_sum_product, in, kRow, kRow, {1}),
      TENFOLD_CALL(quantized_reduce_result, kMean, in, {1}),
      TENFOLD_CALL(plan_quantized_reduce, kMean, in, {0.1, 3}, Layout(kUInt8, {6}), {1}),
      TENFOLD_CALL(plan_quantized_reduce, kProd, in, {0.1, 3}, Layout(kInt8, {6}), {1}),
      TENFOLD_CALL(group_reduce_result, kSum, in, kRow, 6, {1}),
      TENFOLD_CALL(plan_group_reduce, kSum, in, kRow, kWide, 6, {1}),
      TENFOLD_CALL(take_result, in, kPicks, 1),
      TENFOLD_CALL(plan_take, in, kPicks, kSquare, 1, kTake),
      TENFOLD_CALL(take_along_axis_result, in, kFloats, 1),
      TENFOLD_CALL(plan_take_along_axis, in, kFloats, kSquare, 1, kTake),
      TENFOLD_CALL(gather_nd_result, in, kPoints, 0),
      TENFOLD_CALL(plan_gather_nd, in, kPoints, kSquare, 0, kTake),
      TENFOLD_CALL(plan_scatter_reduce, kAdd, in, kPicks, kSquare, 1, kScatter),
      TENFOLD_CALL(plan_scatter_along_axis, kAdd, in, kFloats, kSquare, 1, kScatter),
      TENFOLD_CALL(plan_scatter_nd, kAdd, in, kPoints, kSquare, kScatter),
      TENFOLD_CALL(take_gradient_result, in, kPicks, 6, 1),
      TENFOLD_CALL(plan_take_gradient, in, kPicks, kSquare, 1, kGradient),
      TENFOLD_CALL(sparse_take_gradient_result, in, kPicks, 6, 1),
      TENFOLD_CALL(plan_sparse_take_gradient, in, kPicks, {kRow, kSquare}, 6, 1, kGradient),
      TENFOLD_CALL(embedding_bag_result, kSum, in, kFloats, kBag),
      TENFOLD_CALL(plan_embedding_bag, kSum, in, kFloats, kWide, kBag),
      TENFOLD_CALL(quantile_result, in, kPicks, {1}),
      TENFOLD_CALL(plan_quantile, in, kPicks, kFloats, {1}),
      TENFOLD_CALL(group_quantile_result, in, kPicks, kRow, 6, {1}),
      TENFOLD_CALL(plan_group_quantile, in, kPicks, kRow, Layout(kFloat32, {6, 6, 6}), 6, {1}),
      TENFOLD_CALL(top_k_result, in, 6, 1),
      TENFOLD_CALL(plan_top_k, in, kSquare, kWide, 6, 1),
      TENFOLD_CALL(window_result, WindowOp::kSum, in, 2, 1),
      TENFOLD_CALL(plan_window, WindowOp::kMedian, in, kFloats, 2, 1),
      TENFOLD_CALL(scan_result, ScanOp::kSum, in, 1),
      TENFOLD_CALL(plan_scan, ScanOp::kSum, in, kWide, 1),
      TENFOLD_CALL(normalize_result, NormalizeOp::kSoftmax, in, 1),
      TENFOLD_CALL(plan_normalize, NormalizeOp::kRmsNorm, in, kFloats, 1),
      TENFOLD_CALL(plan_copy, in, kFloats),
      TENFOLD_CALL(pair_result, PairOp::kLinearFit, in, kRow, {1}),
      TENFOLD_CALL(plan_pair, PairOp::kCovariance, in, kRow, kPicks, {1}),
      TENFOLD_CALL(histogram_result, in, {6, 0, 1}, {1}),
      TENFOLD_CALL(plan_histogram, in, kWide, {6, 0, 1}, {1}),
      TENFOLD_CALL(histogram2d_result, in, kFloats, {6, 0, 1}, {6, 0, 1}),
      TENFOLD_CALL(plan_histogram2d, in, kFloats, kWide, {6, 0, 1}, {6, 0, 1}),
      TENFOLD_CALL(bincount_result, in, in.rank() - 1),
      TENFOLD_CALL(plan_bincount, in, kRow, 3 * in.rank()),
      // These two would accept a scalar, so the shapes follow the input's.
      TENFOLD_CALL(pointwise_result, BinaryOp::kAdd, in, Layout(kInt8, {in.rank() - 1})),
      TENFOLD_CALL(plan_pointwise, BinaryOp::kAdd, in, kRow, Layout(kInt64, in.shape())),
  };
#undef TENFOLD_CALL
}

}  // namespace tenfold::test
