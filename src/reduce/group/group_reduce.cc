#include "tenfold/group_reduce.h"

#include "reduce/group/request.h"
#include "reduce/group/run_output.h"
#include "reduce/types.h"

namespace tenfold {
namespace {

constexpr const char* kName = ops::GroupRequest::kName;

struct PlannedGroup {
  ops::ExpectedInputs inputs;
  ops::ExpectedIndices labels;
  ops::Expected out;
  exec::Group group;
  Op op;
};

}  // namespace

Result<Layout> group_reduce_result(Op op, const Layout& in, const Layout& labels,
                                   std::int64_t num_groups, const Axes& axes,
                                   const GroupOptions& options) noexcept {
  ops::GroupRequest request;
  TENFOLD_RETURN_IF_ERROR(request.parse_options(op, num_groups, options));
  TENFOLD_RETURN_IF_ERROR(request.parse_layouts(in, labels, axes));
  const DType dtype = ops::result_type(request.op, in.dtype(), request.options);
  TENFOLD_RETURN_IF_ERROR(ops::check_types(request.op, in.dtype(), dtype, dtype, request.options));
  const Layout result(dtype, request.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result));
  return result;
}

Result<GroupPlan> plan_group_reduce(Op op, const Layout& in, const Layout& labels,
                                    const Layout& out, std::int64_t num_groups, const Axes& axes,
                                    const GroupOptions& options) noexcept {
  return ops::make_plan<GroupPlan, PlannedGroup>([&](PlannedGroup& planned) -> Status {
    ops::GroupRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse_options(op, num_groups, options));
    TENFOLD_RETURN_IF_ERROR(request.parse_layouts(in, labels, axes));
    TENFOLD_RETURN_IF_ERROR(request.choose_kernels(in.dtype(), encoding_of(out),
                                                   request.reduction.reduced, planned.group));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, out, request.shape()));
    request.plan_loops(labels, out, false, planned.group, planned.labels);
    planned.inputs.remember(in, request.options);
    planned.out.remember(out);
    planned.op = op;
    return {};
  });
}

std::size_t GroupPlan::workspace_bytes() const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedGroup>(*this);
  return planned == nullptr ? 0 : static_cast<std::size_t>(planned->group.nest.workspace_bytes());
}

Status GroupPlan::run(const GroupArgs& args, std::span<std::byte> workspace,
                      const Executor& executor) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedGroup>(*this);
  if (planned == nullptr) return ops::unplanned(kName);
  plan::PerOperand<const std::byte*> inputs;
  TENFOLD_RETURN_IF_ERROR(
      planned->inputs.check(kName, args.in, args.where, args.weights, {}, inputs));
  TENFOLD_RETURN_IF_ERROR(planned->out.check(kName, "the output", args.out));
  TENFOLD_RETURN_IF_ERROR(planned->labels.check(kName, args.labels, args.out.data, planned->out));
  TENFOLD_RETURN_IF_ERROR(planned->inputs.check_apart(kName, inputs, args.out.data, planned->out));
  ops::UsedWorkspace used;
  TENFOLD_RETURN_IF_ERROR(used.check_size(kName, workspace, workspace_bytes()));
  TENFOLD_RETURN_IF_ERROR(planned->inputs.check_apart(inputs, used));
  TENFOLD_RETURN_IF_ERROR(planned->labels.check_apart(args.labels.data, used));
  TENFOLD_RETURN_IF_ERROR(used.check_apart("the output", args.out.data, planned->out));

  const exec::Group& group = planned->group;
  const exec::GroupData data = {inputs, static_cast<const std::byte*>(args.labels.data),
                                workspace.data()};
  exec::GroupWriter writer(group, static_cast<std::byte*>(args.out.data));
  if (exec::run_group(group, data, executor, writer))
    return ops::status_of(writer.outcome(), planned->op);
  TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(kName, executor));
  return planned->labels.refuse(kName, *group.isa, group.labels, data.labels);
}

}  // namespace tenfold
