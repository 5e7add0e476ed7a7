#include "tenfold/eager.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "engine/throwing.h"

namespace tenfold {
namespace {

using ops::allocate;
using ops::throw_if_error;

// Supplies the workspace. Returns the run's value, if it has one.
template <class Plan, class Args>
auto run(const char* name, const Result<Plan>& plan, const Args& args) {
  throw_if_error(plan);
  const std::size_t bytes = plan->workspace_bytes();
  const auto workspace = ops::allocate_workspace(name, bytes);
  const auto outcome = plan->run(args, {workspace.get(), bytes});
  throw_if_error(outcome);
  if constexpr (requires { *outcome; }) return *outcome;
}

// Runs a plan into a new array, of the layout `out` that it was made for.
template <class Plan, class Args>
Array computed(const char* name, const Result<Layout>& out, const Result<Plan>& plan, Args&& args) {
  Array result = allocate(name, out);
  args.out = result.view().data;
  run(name, plan, args);
  return result;
}

void refuse_accumulate(const char* name, bool accumulate) {
  if (!accumulate) return;
  throw Error(
      fail(StatusCode::kInvalidArgument, name, "accumulate needs an output to add to; use a plan"));
}

Array pointwise(const char* name, BinaryOp op, const View& a, const View& b,
                const PointwiseOptions& options = {}) {
  const Result<Layout> out = pointwise_result(op, a.layout, b.layout);
  return computed(name, out, plan_pointwise(op, a.layout, b.layout, *out, options),
                  PointwiseArgs{a, b});
}

template <class ResultOf, class Planner, class Axis>
Array gather(const char* name, ResultOf result_of, Planner plan, const View& in,
             const View& indices, Axis axis, TakeOptions options) {
  options.disposable_out = true;
  const Result<Layout> out = result_of(in.layout, indices.layout, axis);
  return computed(name, out, plan(in.layout, indices.layout, *out, axis, options),
                  TakeArgs{in, indices});
}

template <class Options>
Options with_mask(const char* name, Options options, const Input& where) {
  options.where = ops::layout_of(name, where, options.where);
  return options;
}

Array normalized(NormalizeOp op, const View& in, std::int64_t axis, std::optional<double> eps,
                 NormalizeArgs args) {
  const char* const name = name_of(op);
  const NormalizeOptions options = {ops::layout_of(name, args.weight, nullptr),
                                    ops::layout_of(name, args.bias, nullptr), eps,
                                    ops::layout_of(name, args.where, nullptr)};
  args.in = in;
  const Result<Layout> out = normalize_result(op, in.layout, axis, options);
  return computed(name, out, plan_normalize(op, in.layout, *out, axis, options), args);
}

HistogramOptions with_operands(const char* name, HistogramOptions options,
                               const HistogramOperands& operands) {
  options.weights = ops::layout_of(name, operands.weights, options.weights);
  return with_mask(name, options, operands.where);
}

Bins with_edges(const char* name, Bins bins, const Input& edges) {
  bins.edges = ops::layout_of(name, edges, bins.edges);
  return bins;
}

HistogramArgs histogram_args(const View& in, const Input& other,
                             const HistogramOperands& operands) {
  return {in, {}, operands.edges, operands.weights, operands.where, other, operands.other_edges};
}

QuantileOptions with_operands(QuantileOptions options, const QuantileOperands& operands) {
  options.where = ops::layout_of("quantile", operands.where, options.where);
  options.weights = ops::layout_of("quantile", operands.weights, options.weights);
  return options;
}

// The first `count` positions along `axis`, in an array with no spare memory.
Array trimmed(Array whole, std::size_t axis, std::int64_t count) {
  const std::int64_t extent = whole.shape()[axis];
  if (count == extent) return whole;
  std::array<std::int64_t, kMaxRank> shape;
  std::ranges::copy(whole.shape(), shape.begin());
  shape[axis] = count;
  Array part =
      allocate("sparse_take_gradient", Layout(whole.dtype(), {shape.data(), whole.shape().size()}));

  const std::int64_t stride = whole.layout().strides()[axis];
  const std::int64_t bytes = part.layout().size() * part.layout().element_bytes();
  const auto* from = static_cast<const std::byte*>(whole.view().data);
  auto* to = static_cast<std::byte*>(part.view().data);
  for (std::int64_t done = 0; done < bytes; done += count * stride, from += extent * stride) {
    std::memcpy(to + done, from, static_cast<std::size_t>(count * stride));
  }
  return part;
}

}  // namespace

Array reduce(Op op, const View& in, const Axes& axes, const ReduceOptions& options,
             const ReduceOperands& operands) {
  refuse_accumulate("reduce", options.accumulate);
  const ReduceOptions all = ops::with_operands("reduce", options, operands);
  const Result<Layout> out = reduce_result(op, in.layout, axes, all);
  return computed(name_of(op), out, plan_reduce(op, in.layout, *out, axes, all),
                  ReduceArgs{in, {}, operands.where, operands.weights, operands.mean});
}

Array quantized_reduce(Op op, const View& in, Quantization quantization, const Axes& axes,
                       const QuantizedOptions& options) {
  const Result<Layout> out = quantized_reduce_result(op, in.layout, axes, options);
  return computed("quantized_reduce", out,
                  plan_quantized_reduce(op, in.layout, quantization, *out, axes, options),
                  ReduceArgs{in});
}

std::vector<Array> stats(Ops ops, const View& in, const Axes& axes, const ReduceOptions& options,
                         const ReduceOperands& operands) {
  refuse_accumulate("stats", options.accumulate);
  const ReduceOptions all = ops::with_operands("stats", options, operands);
  std::vector<Layout> layouts(ops.size());
  throw_if_error(stats_results(ops, in.layout, axes, all, layouts));
  std::vector<Array> results;
  results.reserve(layouts.size());
  std::vector<Output> outs;
  outs.reserve(layouts.size());
  for (const Layout& layout : layouts) {
    outs.emplace_back(results.emplace_back(allocate("stats", layout)).view().data);
  }
  // Built in place on the heap, as it would take half of the stack that a call may use.
  const std::unique_ptr<const Result<StatsPlan>> plan(
      new auto(plan_stats(ops, in.layout, layouts, axes, all)));
  run("stats", *plan, StatsArgs{in, outs, operands.where, operands.weights, operands.mean});
  return results;
}

std::pair<Array, Array> minmax(const View& in, const Axes& axes, const ReduceOptions& options,
                               const ReduceOperands& operands) {
  std::vector<Array> ends = stats({Op::kMin, Op::kMax}, in, axes, options, operands);
  return {std::move(ends[0]), std::move(ends[1])};
}

Array sum_product(const View& a, const View& b, const Axes& axes, const SumProductOptions& options,
                  const Input& where) {
  refuse_accumulate("sum_product", options.accumulate);
  SumProductOptions all = options;
  all.where = ops::layout_of("sum_product", where, options.where);
  const Result<Layout> out = sum_product_result(a.layout, b.layout, axes, all);
  return computed("sum_product", out, plan_sum_product(a.layout, b.layout, *out, axes, all),
                  SumProductArgs{a, b, {}, where});
}

Array sum_to_shape(const View& in, Dims shape, const ReduceOptions& options,
                   const ReduceOperands& operands) {
  refuse_accumulate("sum_to_shape", options.accumulate);
  const ReduceOptions all = ops::with_operands("sum_to_shape", options, operands);
  const Result<Layout> out = sum_to_shape_result(in.layout, shape, all);
  return computed("sum_to_shape", out, plan_sum_to_shape(in.layout, *out, all),
                  ReduceArgs{in, {}, operands.where, operands.weights, operands.mean});
}

Array group_reduce(Op op, const View& in, const View& labels, std::int64_t num_groups,
                   const Axes& axes, const GroupOptions& options, const Input& weights,
                   const Input& where) {
  GroupOptions all = options;
  all.where = ops::layout_of("group_reduce", where, options.where);
  all.weights = ops::layout_of("group_reduce", weights, options.weights);
  const Result<Layout> out =
      group_reduce_result(op, in.layout, labels.layout, num_groups, axes, all);
  return computed("group_reduce", out,
                  plan_group_reduce(op, in.layout, labels.layout, *out, num_groups, axes, all),
                  GroupArgs{in, labels, {}, weights, where});
}

Array take(const View& in, const View& indices, std::optional<std::int64_t> axis,
           const TakeOptions& options) {
  return gather("take", take_result, plan_take, in, indices, axis, options);
}

Array take_along_axis(const View& in, const View& indices, std::optional<std::int64_t> axis,
                      const TakeOptions& options) {
  return gather("take_along_axis", take_along_axis_result, plan_take_along_axis, in, indices, axis,
                options);
}

Array gather_nd(const View& in, const View& indices, std::int64_t batch_dims,
                const TakeOptions& options) {
  return gather("gather_nd", gather_nd_result, plan_gather_nd, in, indices, batch_dims, options);
}

Array embedding_bag(Op op, const View& table, const View& indices, const BagOperands& operands,
                    const EmbeddingBagOptions& options) {
  EmbeddingBagOptions all = options;
  all.disposable_out = true;
  all.offsets = ops::layout_of("embedding_bag", operands.offsets, options.offsets);
  all.weights = ops::layout_of("embedding_bag", operands.weights, options.weights);
  const Result<Layout> out = embedding_bag_result(op, table.layout, indices.layout, all);
  return computed("embedding_bag", out,
                  plan_embedding_bag(op, table.layout, indices.layout, *out, all),
                  EmbeddingBagArgs{table, indices, {}, operands.offsets, operands.weights});
}

void scatter_reduce(ScatterOp op, const MutableView& target, const View& indices,
                    const View& values, std::optional<std::int64_t> axis,
                    const ScatterOptions& options) {
  run("scatter_reduce",
      plan_scatter_reduce(op, target.layout, indices.layout, values.layout, axis, options),
      ScatterArgs{target, indices, values});
}

void scatter_along_axis(ScatterOp op, const MutableView& target, const View& indices,
                        const View& values, std::optional<std::int64_t> axis,
                        const ScatterOptions& options) {
  run("scatter_along_axis",
      plan_scatter_along_axis(op, target.layout, indices.layout, values.layout, axis, options),
      ScatterArgs{target, indices, values});
}

void scatter_nd(ScatterOp op, const MutableView& target, const View& indices, const View& values,
                const ScatterOptions& options) {
  run("scatter_nd", plan_scatter_nd(op, target.layout, indices.layout, values.layout, options),
      ScatterArgs{target, indices, values});
}

Array take_gradient(const View& grad, const View& indices, std::int64_t size, std::int64_t axis,
                    IndexMode mode) {
  const Result<Layout> out = take_gradient_result(grad.layout, indices.layout, size, axis);
  return computed("take_gradient", out,
                  plan_take_gradient(grad.layout, indices.layout, *out, axis, {.mode = mode}),
                  TakeGradientArgs{grad, indices});
}

std::pair<Array, Array> sparse_take_gradient(const View& grad, const View& indices,
                                             std::int64_t size, std::int64_t axis, IndexMode mode) {
  const Result<SparseLayouts> room =
      sparse_take_gradient_result(grad.layout, indices.layout, size, axis);
  throw_if_error(room);
  Array rows = allocate("sparse_take_gradient", room->rows);
  Array values = allocate("sparse_take_gradient", room->values);
  const std::int64_t count =
      run("sparse_take_gradient",
          plan_sparse_take_gradient(grad.layout, indices.layout, *room, size, axis, {.mode = mode}),
          SparseTakeGradientArgs{grad, indices, rows.view(), values.view()});
  const auto along = static_cast<std::size_t>(axis < 0 ? axis + room->values.rank() : axis);
  return {trimmed(std::move(rows), 0, count), trimmed(std::move(values), along, count)};
}

Array quantile(const View& in, const View& levels, const Axes& axes, const QuantileOptions& options,
               const QuantileOperands& operands) {
  const QuantileOptions all = with_operands(options, operands);
  const Result<Layout> out = quantile_result(in.layout, levels.layout, axes, all);
  return computed("quantile", out, plan_quantile(in.layout, levels.layout, *out, axes, all),
                  QuantileArgs{in, levels, {}, operands.where, operands.weights});
}

Array quantile(const View& in, double level, const Axes& axes, const QuantileOptions& options,
               const QuantileOperands& operands) {
  return quantile(in, View{&level, Layout(DType::kFloat64, {})}, axes, options, operands);
}

Array median(const View& in, const Axes& axes, const QuantileOptions& options,
             const QuantileOperands& operands) {
  return quantile(in, options.percent ? 50 : 0.5, axes, options, operands);
}

Array group_quantile(const View& in, const View& levels, const View& labels,
                     std::int64_t num_groups, const Axes& axes, const QuantileOptions& options,
                     const QuantileOperands& operands) {
  const QuantileOptions all = with_operands(options, operands);
  const Result<Layout> out =
      group_quantile_result(in.layout, levels.layout, labels.layout, num_groups, axes, all);
  return computed(
      "quantile", out,
      plan_group_quantile(in.layout, levels.layout, labels.layout, *out, num_groups, axes, all),
      QuantileArgs{in, levels, {}, operands.where, operands.weights, labels});
}

std::pair<Array, Array> top_k(const View& in, std::int64_t k, std::optional<std::int64_t> axis,
                              const TopKOptions& options, const Input& where) {
  const TopKOptions all = with_mask("top_k", options, where);
  Array values = allocate("top_k", top_k_result(in.layout, k, axis, all));
  Array indices = allocate("top_k", Layout(DType::kInt64, values.shape()));
  run("top_k", plan_top_k(in.layout, values.layout(), indices.layout(), k, axis, all),
      TopKArgs{in, values.view(), indices.view(), where});
  return {std::move(values), std::move(indices)};
}

Array moving(WindowOp op, const View& in, std::int64_t window, std::int64_t axis,
             const WindowOptions& options, const Input& where) {
  const WindowOptions all = with_mask("moving", options, where);
  const Result<Layout> out = window_result(op, in.layout, window, axis, all);
  return computed(name_of(op), out, plan_window(op, in.layout, *out, window, axis, all),
                  WindowArgs{.in = in, .where = where});
}

Array scan(ScanOp op, const View& in, std::optional<std::int64_t> axis, const ScanOptions& options,
           const Input& where) {
  const ScanOptions all = with_mask("scan", options, where);
  const Result<Layout> out = scan_result(op, in.layout, axis, all);
  return computed(name_of(op), out, plan_scan(op, in.layout, *out, axis, all),
                  ScanArgs{.in = in, .where = where});
}

Array softmax(const View& in, std::int64_t axis, const Input& where) {
  return normalized(NormalizeOp::kSoftmax, in, axis, {}, {.where = where});
}

Array log_softmax(const View& in, std::int64_t axis, const Input& where) {
  return normalized(NormalizeOp::kLogSoftmax, in, axis, {}, {.where = where});
}

Array layer_norm(const View& in, const Input& weight, const Input& bias, double eps) {
  return normalized(NormalizeOp::kLayerNorm, in, -1, eps, {.weight = weight, .bias = bias});
}

Array rms_norm(const View& in, const Input& weight, double eps) {
  return normalized(NormalizeOp::kRmsNorm, in, -1, eps, {.weight = weight});
}

Array normalize_gradient(NormalizeOp op, const View& in, const View& grad, std::int64_t axis,
                         const Input& weight, std::optional<double> eps) {
  const char* const name = "normalize_gradient";
  const NormalizeGradientOptions options = {ops::layout_of(name, weight, nullptr), eps};
  const Result<Layout> out =
      normalize_result(op, in.layout, axis, {.weight = options.weight, .eps = eps});
  return computed(name, out,
                  plan_normalize_gradient(op, in.layout, grad.layout, *out, axis, options),
                  NormalizeGradientArgs{.in = in, .grad = grad, .weight = weight});
}

Array copy(const View& in) {
  const Result<Layout> out = copy_result(in.layout);
  return computed("copy", out, plan_copy(in.layout, *out), CopyArgs{.in = in});
}

Array pair_statistic(PairOp op, const View& x, const View& y, const Axes& axes,
                     const PairOptions& options, const Input& where) {
  const PairOptions all = with_mask("pair_statistic", options, where);
  const Result<Layout> out = pair_result(op, x.layout, y.layout, axes, all);
  return computed(name_of(op), out, plan_pair(op, x.layout, y.layout, *out, axes, all),
                  PairArgs{.x = x, .y = y, .where = where});
}

Array histogram(const View& in, const Bins& bins, const Axes& axes, const HistogramOptions& options,
                const HistogramOperands& operands) {
  const char* name = "histogram";
  const HistogramOptions all = with_operands(name, options, operands);
  const Bins along = with_edges(name, bins, operands.edges);
  const Result<Layout> out = histogram_result(in.layout, along, axes, all);
  return computed(name, out, plan_histogram(in.layout, *out, along, axes, all),
                  histogram_args(in, {}, operands));
}

Array histogram2d(const View& x, const View& y, const Bins& x_bins, const Bins& y_bins,
                  const HistogramOptions& options, const HistogramOperands& operands) {
  const char* name = "histogram2d";
  const HistogramOptions all = with_operands(name, options, operands);
  const Bins down = with_edges(name, x_bins, operands.edges);
  const Bins across = with_edges(name, y_bins, operands.other_edges);
  const Result<Layout> out = histogram2d_result(x.layout, y.layout, down, across, all);
  return computed(name, out, plan_histogram2d(x.layout, y.layout, *out, down, across, all),
                  histogram_args(x, y, operands));
}

Array bincount(const View& in, std::int64_t length, const HistogramOptions& options,
               const HistogramOperands& operands) {
  const char* name = "bincount";
  const HistogramOptions all = with_operands(name, options, operands);
  const Result<Layout> out = bincount_result(in.layout, length, all);
  return computed(name, out, plan_bincount(in.layout, *out, length, all),
                  histogram_args(in, {}, operands));
}

Array multiply(const View& a, const View& b, const PointwiseOptions& options) {
  return pointwise("multiply", BinaryOp::kMultiply, a, b, options);
}

Array add(const View& a, const View& b) { return pointwise("add", BinaryOp::kAdd, a, b); }
Array subtract(const View& a, const View& b) {
  return pointwise("subtract", BinaryOp::kSubtract, a, b);
}
Array divide(const View& a, const View& b) { return pointwise("divide", BinaryOp::kDivide, a, b); }

}  // namespace tenfold
