#include "tenfold/eager.h"

#include <memory>

#include "engine/throwing.h"

namespace tenfold {
namespace {

using ops::allocate;
using ops::run;
using ops::throw_if_error;

void refuse_accumulate(const char* name, bool accumulate) {
  if (!accumulate) return;
  throw Error(
      fail(StatusCode::kInvalidArgument, name, "accumulate needs an output to add to; use a plan"));
}

Array pointwise(const char* name, BinaryOp op, const View& a, const View& b,
                const PointwiseOptions& options = {}) {
  Array result = allocate(name, pointwise_result(op, a.layout, b.layout));
  run(name, plan_pointwise(op, a.layout, b.layout, result.layout(), options),
      PointwiseArgs{a, b, result.view()});
  return result;
}

}  // namespace

Array reduce(Op op, const View& in, const Axes& axes, const ReduceOptions& options,
             const ReduceOperands& operands) {
  refuse_accumulate("reduce", options.accumulate);
  const ReduceOptions all = ops::with_operands("reduce", options, operands);
  Array result = allocate(name_of(op), reduce_result(op, in.layout, axes, all));
  run(name_of(op), plan_reduce(op, in.layout, result.layout(), axes, all),
      ReduceArgs{in, result.view(), operands.where, operands.weights, operands.mean});
  return result;
}

Array quantized_reduce(Op op, const View& in, Quantization quantization, const Axes& axes,
                       const QuantizedOptions& options) {
  Array result =
      allocate("quantized_reduce", quantized_reduce_result(op, in.layout, axes, options));
  run("quantized_reduce",
      plan_quantized_reduce(op, in.layout, quantization, result.layout(), axes, options),
      ReduceArgs{in, result.view()});
  return result;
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
  Array result = allocate("sum_product", sum_product_result(a.layout, b.layout, axes, all));
  run("sum_product", plan_sum_product(a.layout, b.layout, result.layout(), axes, all),
      SumProductArgs{a, b, result.view(), where});
  return result;
}

Array sum_to_shape(const View& in, Dims shape, const ReduceOptions& options,
                   const ReduceOperands& operands) {
  refuse_accumulate("sum_to_shape", options.accumulate);
  const ReduceOptions all = ops::with_operands("sum_to_shape", options, operands);
  Array result = allocate("sum_to_shape", sum_to_shape_result(in.layout, shape, all));
  run("sum_to_shape", plan_sum_to_shape(in.layout, result.layout(), all),
      ReduceArgs{in, result.view(), operands.where, operands.weights, operands.mean});
  return result;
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
