#include "tenfold/eager.h"

#include <memory>

#include "core/errors.h"

namespace tenfold {
namespace {

void throw_if_error(const Status& status) {
  if (!status.ok()) throw Error(status);
}

Array allocate(const Result<Layout>& layout) {
  throw_if_error(layout.error());
  return Array(*layout);
}

template <class Plan, class Args>
void run(const Result<Plan>& plan, const Args& args) {
  throw_if_error(plan.error());
  const std::size_t bytes = plan->workspace_bytes();
  const auto workspace = bytes > 0 ? std::make_unique_for_overwrite<std::byte[]>(bytes) : nullptr;
  throw_if_error(plan->run(args, {workspace.get(), bytes}));
}

}  // namespace

Array reduce(Op op, const View& in, const Axes& axes, const ReduceOptions& options) {
  if (options.accumulate) {
    throw Error(fail(StatusCode::kInvalidArgument, "reduce",
                     "accumulate needs an output to add to; use plan_reduce"));
  }
  Array result = allocate(reduce_result(op, in.layout, axes, options));
  run(plan_reduce(op, in.layout, result.layout(), axes, options), ReduceArgs{in, result.view()});
  return result;
}

Array take(const View& in, const View& indices, std::optional<std::int64_t> axis,
           const TakeOptions& options) {
  Array result = allocate(take_result(in.layout, indices.layout, axis));
  run(plan_take(in.layout, indices.layout, result.layout(), axis, options),
      TakeArgs{in, indices, result.view()});
  return result;
}

Array multiply(const View& a, const View& b, const PointwiseOptions& options) {
  Array result = allocate(pointwise_result(BinaryOp::kMultiply, a.layout, b.layout));
  run(plan_pointwise(BinaryOp::kMultiply, a.layout, b.layout, result.layout(), options),
      PointwiseArgs{a, b, result.view()});
  return result;
}

}  // namespace tenfold
