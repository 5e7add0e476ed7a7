#include "reduce/accumulator/run_group_store.h"

#include "runtime/float_mode.h"

namespace tenfold::exec {

GroupMerger::GroupMerger(const Group& group, const Store& store, std::int64_t* sizes,
                         const KeyMap& keys)
    : group_(group), store_(store), sizes_(sizes), keys_(keys) {
  order_.origin = 0;
  order_.loops.push({group.nest.group_cut.total, {group.nest.group_stride}});
  for (const auto& [extent, stride] : group.nest.kept) {
    order_.loops.push_merging({extent, {stride[plan::GroupNest::kOut]}});
  }
}

void GroupMerger::take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) {
  const std::int64_t kept = group_.nest.kept.size();
  // A piece with no mask has no tally, and each of its outputs has kept all of a group's members.
  const bool counts_sizes = store_.counts != nullptr && group_.recipe.tally == nullptr;
  const Store store = {store_.states, counts_sizes ? nullptr : store_.counts};
  const auto merge = [&](std::int64_t lane, plan::OutputRange outputs) {
    merge_into_store(*group_.isa, *group_.outlet.kernels, states.at(lane, group_.recipe), 0, keys_,
                     order_, outputs, store);
  };
  const bool whole_groups = tile.kept.count == kept;
  if (whole_groups) merge(0, {tile.groups.first * kept, tile.lanes()});
  for (std::int64_t g = 0; g < tile.groups.count; ++g) {
    const std::int64_t number = tile.groups.first + g;
    if (tile.kept.first == 0) sizes_[number] += sizes[g];
    for (std::int64_t k = 0; counts_sizes && tile.kept.first == 0 && k < kept; ++k) {
      store_.counts[number * kept + k] += sizes[g];
    }
    if (whole_groups || sizes[g] == 0) continue;
    merge(g * tile.kept.count, {number * kept + tile.kept.first, tile.kept.count});
  }
}

GroupOutcome write_stored_groups(Group& group, const Store& store, const std::int64_t* sizes,
                                 const MutableView& out, std::size_t axis) {
  const Layout& layout = out.layout;
  if (layout.size() == 0) return {GroupOutcome::kDone, 0};
  group.nest.group_stride = layout.strides()[axis];
  group.nest.kept.clear();
  for (std::size_t i = 0; i < layout.shape().size(); ++i) {
    if (i != axis)
      group.nest.kept.push_merging({layout.shape()[i], {0, 0, 0, layout.strides()[i]}});
  }
  // A keyed tally has done its work by now, and is not read.
  const cpu::States tally = store.counts != nullptr
                                ? cpu::States{reinterpret_cast<std::byte*>(store.counts), 0}
                                : store.states->states();
  const runtime::DefaultFloatMode mode;
  GroupWriter writer(group, static_cast<std::byte*>(out.data));
  writer.take({{0, layout.shape()[axis]}, {0, group.nest.kept.size()}},
              {store.states->states(), tally}, sizes);
  return writer.outcome();
}

}  // namespace tenfold::exec
