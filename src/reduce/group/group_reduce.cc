#include "tenfold/group_reduce.h"

#include "reduce/group/request.h"
#include "reduce/group/run_output.h"
#include "reduce/types.h"

namespace tenfold {
namespace {

constexpr const char* kName = ops::GroupRequest::kName;

struct PlannedGroup {
  [[nodiscard]] std::int64_t workspace_bytes() const { return group.nest.workspace_bytes(); }
  [[nodiscard]] Explanation explain() const;
  Status run(const GroupArgs& args, std::span<std::byte> workspace, const Executor& executor) const;

  ops::ExpectedInputs inputs;
  ops::ExpectedIndices labels;
  ops::Expected out;
  exec::Group group;
  Op op;
};

Explanation PlannedGroup::explain() const {
  const plan::GroupNest& nest = group.nest;
  if (nest.tiles() == 0) return {};
  // The Row kernel needs members that follow one another, and only some labels give it those.
  const bool packs =
      group.recipe.route.packs || (nest.method != plan::GroupMethod::kRecords && !nest.by_columns);
  if (nest.method == plan::GroupMethod::kSorted)
    return {.strategy = strategy::kGroupSort,
            .packs = packs,
            .tasks = nest.tiles(),
            .parallel = nest.parallel};
  const bool blocks = nest.method == plan::GroupMethod::kBlocks;
  return {.strategy = blocks ? strategy::kGroupBlocks : strategy::kGroupRecords,
          .packs = packs,
          .parts = nest.part_cut.count,
          .tasks = nest.part_cut.count * (blocks ? nest.tile_cut.count : 1),
          .parallel = nest.parallel};
}

Status PlannedGroup::run(const GroupArgs& args, std::span<std::byte> workspace,
                         const Executor& executor) const {
  ops::OperandCheck check(kName, workspace, workspace_bytes());
  exec::GroupWriter writer(group, check.output("the output", out, args.out),
                           group.nest.group_stride);
  const exec::GroupData data = {inputs.show(check, args.in, args.where, args.weights, {}),
                                labels.show(check, args.labels), workspace.data()};
  if (!check.passed()) return check.error();
  if (exec::run_group(group, data, executor, writer)) return ops::status_of(writer.outcome(), op);
  TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(kName, executor));
  return labels.refuse(kName, *group.isa, group.labels, data.labels);
}

}  // namespace

Result<Layout> group_reduce_result(Op op, const Layout& in, const Layout& labels,
                                   std::int64_t num_groups, const Axes& axes,
                                   const GroupOptions& options) noexcept {
  ops::GroupRequest request;
  TENFOLD_RETURN_IF_ERROR(
      request.parse_options(op, num_groups, ops::reduce_options_of(options), options.fill_value));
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
    TENFOLD_RETURN_IF_ERROR(
        request.parse_options(op, num_groups, ops::reduce_options_of(options), options.fill_value));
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

}  // namespace tenfold
