#include "tenfold/group_reduce.h"

#include "reduce/group/request.h"
#include "reduce/recipe.h"
#include "reduce/types.h"

namespace tenfold {
namespace {

using ops::kGroupName;

struct PlannedGroup : ops::GroupPass {
  Status run(const GroupArgs& args, std::span<std::byte> workspace,
             const Executor& executor) const {
    ops::OperandCheck check(kGroupName, workspace, workspace_bytes());
    std::byte* const out = check.output("the output", output, args.out);
    const auto operands = inputs.show(check, args.in, args.where, args.weights, {});
    const std::byte* const label_data = expected_labels.show(check, args.labels);
    if (!check.passed()) return check.error();
    const exec::GroupWriter writer = {outlet, order, nest.group_stride, out};
    TENFOLD_RETURN_IF_ERROR(
        read(kGroupName, operands, label_data, workspace.data(), executor, writer));
    return ops::status_of(writer, op);
  }

  Op op;
  ops::ExpectedInputs inputs;
  ops::Expected output;
  exec::Outlet outlet;
  plan::Nest<1> order;
};

Status parse(Op op, const Layout& in, const Layout& labels, std::int64_t groups, const Axes& axes,
             const ReduceOptions& options, ops::ReduceRequest& request) {
  TENFOLD_RETURN_IF_ERROR(ops::check_group_options(kGroupName, op, groups, options));
  TENFOLD_RETURN_IF_ERROR(request.parse(kGroupName, in, axes, options));
  return ops::parse_labels(labels, groups, axes, request);
}

}  // namespace

Result<Layout> group_reduce_result(Op op, const Layout& in, const Layout& labels,
                                   std::int64_t num_groups, const Axes& axes,
                                   const GroupOptions& options) noexcept {
  const ReduceOptions reducing = ops::reduce_options_of(options);
  ops::ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(op, in, labels, num_groups, axes, reducing, request));
  return ops::result_layout(ops::renamed(op, kGroupName), in.dtype(), reducing, request.shape());
}

Result<GroupPlan> plan_group_reduce(Op op, const Layout& in, const Layout& labels,
                                    const Layout& out, std::int64_t num_groups, const Axes& axes,
                                    const GroupOptions& options) noexcept {
  return ops::make_plan<GroupPlan, PlannedGroup>([&](PlannedGroup& planned) -> Status {
    const ReduceOptions reducing = ops::reduce_options_of(options);
    ops::ReduceRequest request;
    TENFOLD_RETURN_IF_ERROR(parse(op, in, labels, num_groups, axes, reducing, request));
    const ops::OpInfo info = ops::renamed(op, kGroupName);
    const ops::Wanted wanted = {info, reducing, in.dtype(), encoding_of(out), request.reduced,
                                true};
    TENFOLD_RETURN_IF_ERROR(choose_recipe(wanted, planned.recipe, planned.outlet));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(kGroupName, out, request.shape()));
    const bool wants_sizes = planned.outlet.if_no_member != exec::IfEmpty::kFinish;
    planned.plan(info, request, labels, axes, out, wants_sizes);
    planned.nest.list_outputs(planned.order);
    planned.inputs.remember(in, reducing);
    planned.output.remember(out);
    planned.op = op;
    return {};
  });
}

}  // namespace tenfold
