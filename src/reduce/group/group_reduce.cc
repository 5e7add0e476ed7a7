#include "tenfold/group_reduce.h"

#include <algorithm>
#include <array>
#include <optional>

#include "reduce/group/request.h"
#include "reduce/recipe.h"
#include "reduce/types.h"
#include "tenfold/stats.h"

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
  bool is_weighted;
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

// One plan's share of a run of several.
struct Joined {
  Joined(const PlannedGroup& own, std::byte* out, const plan::PerOperand<const std::byte*>& inputs,
         const std::byte* labels, std::byte* workspace, const Executor& executor)
      : planned(own),
        writer{own.outlet, own.order, own.nest.group_stride, out},
        run(own.ready(inputs, labels, workspace, executor, writer)) {}

  const PlannedGroup& planned;
  exec::GroupWriter writer;
  exec::GroupRun run;
  bool is_done = false;
};

Status read_together(std::span<std::optional<Joined>> all) {
  for (std::optional<Joined>& first : all) {
    if (first->is_done) continue;
    std::array<const exec::GroupRun*, kMaxStats> runs;
    std::size_t count = 0;
    for (std::optional<Joined>& other : all) {
      if (other->is_done ||
          (&other != &first && !exec::sort_alike(first->planned.nest, other->planned.nest)))
        continue;
      other->is_done = true;
      runs[count++] = &other->run;
    }
    TENFOLD_RETURN_IF_ERROR(first->planned.read(kGroupName, {runs.data(), count}));
  }
  for (const std::optional<Joined>& each : all)
    TENFOLD_RETURN_IF_ERROR(ops::status_of(each->writer, each->planned.op));
  return {};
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
    planned.is_weighted = options.weights != nullptr;
    return {};
  });
}

std::size_t GroupPlans::workspace_bytes() const noexcept {
  std::size_t total = 0;
  for (const GroupPlan& plan : plans_) total += plan.workspace_bytes();
  return total;
}

Status GroupPlans::run(const GroupsArgs& args, std::span<std::byte> workspace,
                       const Executor& executor) const noexcept {
  const std::size_t count = plans_.size();
  if (count == 0 || count > kMaxStats || args.outs.size() != count) {
    return fail(StatusCode::kInvalidArgument, kGroupName,
                "1 to %zu plans run together, each with an output, but there are %zu and %zu",
                kMaxStats, count, args.outs.size());
  }
  std::array<const PlannedGroup*, kMaxStats> planned;
  std::array<std::byte*, kMaxStats> outs;
  ops::OperandCheck check(kGroupName, workspace, static_cast<std::int64_t>(workspace_bytes()));
  for (std::size_t i = 0; i < count; ++i) {
    if (detail::PlanAccess::is_empty(plans_[i])) return plans_[i].run({}, {});
    planned[i] = &detail::PlanAccess::get<PlannedGroup>(plans_[i]);
    outs[i] = check.output("an output", planned[i]->output, args.outs[i]);
  }
  const bool has_weights = std::any_of(planned.begin(), planned.begin() + std::ssize(plans_),
                                       [](const PlannedGroup* own) { return own->is_weighted; });
  std::array<std::optional<Joined>, kMaxStats> joined;
  std::byte* room = workspace.data();
  for (std::size_t i = 0; i < count; ++i) {
    const Input weights = planned[i]->is_weighted || !has_weights ? args.weights : Input();
    const auto inputs = planned[i]->inputs.show(check, args.in, args.where, weights, {});
    const std::byte* const labels = planned[i]->expected_labels.show(check, args.labels);
    if (!check.passed()) return check.error();
    joined[i].emplace(*planned[i], outs[i], inputs, labels, room, executor);
    room += plans_[i].workspace_bytes();
  }
  return read_together({joined.data(), count});
}

}  // namespace tenfold
