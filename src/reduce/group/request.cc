#include "reduce/group/request.h"

#include <algorithm>
#include <bit>
#include <cinttypes>

#include "index/request.h"
#include "reduce/passes.h"

namespace tenfold::ops {

using enum plan::GroupMethod;

constexpr const char* kLabelsRole = "the array of labels";

ReduceOptions reduce_options_of(const GroupOptions& options) {
  return {.last = options.last,
          .ord = options.ord,
          .dtype = options.dtype,
          .ddof = options.ddof,
          .exact = options.exact,
          .fill_value = options.fill_value,
          .where = options.where,
          .weights = options.weights,
          .invert_where = options.invert_where,
          .truncate = options.truncate};
}

Status check_group_options(const char* name, Op op, std::int64_t groups, ReduceOptions options) {
  // Only the fill value of an index has to be an integer.
  if (info_of(op) != nullptr && info_of(op)->gives != Gives::kIndex) options.fill_value.reset();
  TENFOLD_RETURN_IF_ERROR(check_options(name, {&op, 1}, options));
  if (groups >= 0) return {};
  return fail(StatusCode::kInvalidArgument, name, "num_groups is %" PRId64 ", which is negative",
              groups);
}

Status parse_labels(const Layout& labels, std::int64_t groups, const Axes& axes,
                    ReduceRequest& request) {
  const auto count = static_cast<std::size_t>(std::popcount(request.operands.axes));
  if (count == 0)
    return fail(StatusCode::kInvalidArgument, kGroupName,
                "labels need at least one axis to lie along");
  TENFOLD_RETURN_IF_ERROR(check_layout(kGroupName, kLabelsRole, labels));
  TENFOLD_RETURN_IF_ERROR(check_integers(kGroupName, "labels", labels));
  std::array<std::int64_t, kMaxRank> wanted;
  for (std::size_t i = 0; i < count; ++i)
    wanted[i] = request.operands.shape[request.listed_axis(axes, i)];
  if (!std::ranges::equal(labels.shape(), Dims(wanted.data(), count))) {
    return fail(StatusCode::kInvalidArgument, kGroupName,
                "labels have shape %s, but the axes to group have shape %s",
                TupleText(labels.shape()).c_str(), TupleText({wanted.data(), count}).c_str());
  }
  request.add_group_axis(groups);
  return check_count(kGroupName, kLabelsRole, labels.shape());
}

void GroupPass::plan(const OpInfo& op, const ReduceRequest& request, const Layout& given_labels,
                     const Axes& axes, const Layout& out, bool wants_sizes) {
  const plan::ReduceOperands& operands = request.operands;
  // The labels' axes are put in the input's order.
  const std::size_t rank = given_labels.shape().size();
  std::array<std::int64_t, kMaxRank> shape;
  std::array<std::int64_t, kMaxRank> strides;
  for (std::size_t i = 0; i < rank; ++i) {
    const std::uint32_t before = operands.axes & ((1U << request.listed_axis(axes, i)) - 1);
    const auto place = static_cast<std::size_t>(std::popcount(before));
    shape[place] = given_labels.shape()[i];
    strides[place] = given_labels.strides()[i];
  }
  const Layout ordered(given_labels.dtype(), {shape.data(), rank}, {strides.data(), rank});

  const bool counts_itself =
      is_variance(op.reducer) || recipe.masked || recipe.partner == exec::PartnerIs::kOther ||
      (op.has(kSkipsNan) && !is_exact(operands.encoding[plan::kInput].dtype));
  const bool sizes =
      wants_sizes || op.reducer == cpu::Reducer::kAll || (op.may_use_count() && !counts_itself);
  const plan::GroupNeeds needs = {needs_of({&recipe, 1}, operands),
                                  recipe.kernels->listed != nullptr, is_variance(op.reducer),
                                  sizes};
  plan::plan_group_nest(operands, needs, ordered, out, nest);
  if (out.size() > 0) recipe.route = plan_group_route(recipe.intake(), nest);
  labels = {encoding_of(given_labels), IndexMode::kFill, true};
  expected_labels.remember(given_labels, plan::Indexing(),
                           Dims{out.shape()[operands.first_reduced()]});
  expected_labels.role = kLabelsRole;
}

Explanation GroupPass::explain() const {
  if (nest.tiles() == 0) return {};
  // The Row kernel needs members that follow one another, and only some labels give it those.
  const bool packs = recipe.route.packs || (nest.method != kRecords && !nest.by_columns);
  const auto method = [&](Strategy strategy, std::int64_t tasks_in_part) -> Explanation {
    return {.strategy = strategy,
            .packs = packs,
            .parts = nest.part_cut.count,
            .tasks = nest.part_cut.count * tasks_in_part,
            .parallel = nest.parallel};
  };
  if (nest.method == kSorted) return method(strategy::kGroupSort, nest.tiles());
  if (nest.method == kBlocks) return method(strategy::kGroupBlocks, nest.tile_cut.count);
  if (nest.ranges.count == 0) return method(strategy::kGroupRecords, 1);
  return {.strategy = strategy::kGroupRanges,
          .packs = true,
          .parts = 1,
          .tasks = nest.ranges.count,
          .parallel = true};
}

exec::GroupRun GroupPass::ready(const plan::PerOperand<const std::byte*>& operands,
                                const std::byte* label_data, std::byte* workspace,
                                const Executor& executor, exec::GroupSink sink) const {
  return {*this,
          operands,
          {*recipe.isa, labels, nest.labels, label_data},
          exec::aligned(workspace),
          {nest.slots, workspace + nest.parts_bytes(), executor},
          executor,
          sink};
}

Status GroupPass::read(const char* name, exec::GroupRuns runs) const {
  const exec::GroupRun& own = *runs[0];
  const auto by_sorting = nest.method == kBlocks ? exec::run_in_blocks : exec::run_sorted;
  const auto by_records = nest.ranges.count > 0 ? exec::run_in_ranges : exec::run_with_records;
  if (nest.method == kRecords ? by_records(own) : by_sorting(runs)) return {};
  TENFOLD_RETURN_IF_ERROR(unless_cancelled(name, own.executor));
  return expected_labels.refuse(name, *recipe.isa, labels, own.reader.data);
}

Status GroupPass::read(const char* name, const plan::PerOperand<const std::byte*>& operands,
                       const std::byte* label_data, std::byte* workspace, const Executor& executor,
                       exec::GroupSink sink) const {
  const exec::GroupRun run = ready(operands, label_data, workspace, executor, sink);
  return read(name, std::array{&run});
}

Status status_of(const exec::GroupWriter& writer, Op op) {
  const std::int64_t group =
      std::min(writer.without_members.load(), writer.with_empty_slice.load());
  if (group == exec::GroupWriter::kNoGroup) return {};
  const char* lacks = info_of(op)->has(kSkipsNan)
                          ? "has an All-NaN slice, or one that where leaves empty"
                          : "has a slice that where leaves empty";
  return fail(StatusCode::kEmptySlice, kGroupName,
              "group %" PRId64 " %s; give a fill_value for such groups", group,
              group == writer.without_members ? "is empty" : lacks);
}

}  // namespace tenfold::ops
