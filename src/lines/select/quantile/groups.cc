#include "lines/select/quantile/groups.h"

#include "engine/tasks.h"
#include "index/run_sort.h"
#include "reduce/group/request.h"

namespace tenfold::ops {

void SortedGroups::plan(const Layout& labels, std::int64_t groups, bool lists) {
  kind_ = {encoding_of(labels), IndexMode::kFill, true};
  count_ = labels.size();
  groups_ = groups;
  lists_ = lists;
  plan::Indexing indexing;
  expected_.remember(labels, indexing, Dims{groups});
  expected_.role = "the array of labels";
  sort_ = plan::plan_sort(count_, count_, groups, true);
  if (count_ == 0) return;
  for (std::size_t axis = 0; axis < labels.shape().size(); ++axis)
    indexing.add(labels.shape()[axis], plan::Indexing::kNone, axis);
  static constexpr plan::Strides kStill = {};
  plan::Nest<2> shared;
  plan::map_indices(indexing, {Dims{groups}, Dims{1}}, labels, kStill, map_, shared);
}

std::int64_t SortedGroups::workspace_bytes() const {
  return lists_ ? sort_.workspace_bytes + round_up(8 * (count_ + groups_ + 1), kCacheLine) : 0;
}

Status SortedGroups::sort(const cpu::Kernels& isa, const std::byte* labels, std::byte* workspace,
                          const Executor& executor) const {
  const exec::IndexReader reader = {isa, kind_, map_, labels};
  const auto refusal = [&] {
    TENFOLD_RETURN_IF_ERROR(unless_cancelled(kGroupName, executor));
    return expected_.refuse(kGroupName, isa, kind_, labels);
  };
  if (!lists_)
    return count_ == 0 || exec::all_indices_pass(reader, executor) ? Status() : refusal();
  std::optional sorted = exec::Sorted(sort_, nullptr, 0);
  if (count_ > 0) sorted = exec::sort_by_slot(sort_, reader, {0, count_}, workspace, executor);
  if (!sorted) return refusal();

  std::int64_t* const listed = members(workspace);
  std::int64_t* const first_of = starts(workspace);
  const auto each = [&](std::int64_t count, const auto& use) {
    return exec::run_pieces_while_true(executor, count, 8, count, use);
  };
  each(sorted->count(), [&](plan::Range items) {
    for (std::int64_t i = items.first; i < items.end(); ++i) listed[i] = sorted->position(i);
    return true;
  });
  each(groups_ + 1, [&](plan::Range groups) {
    std::int64_t item = 0;
    for (std::int64_t group = groups.first; group < groups.end(); ++group)
      first_of[group] = item = sorted->after(group - 1, item);
    return true;
  });
  return unless_cancelled(kGroupName, executor);
}

}  // namespace tenfold::ops
