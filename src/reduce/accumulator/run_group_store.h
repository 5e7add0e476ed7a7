// Grouped states that outlive a run. A store holds one group after another, each with its kept
// elements in row-major order.
#pragma once

#include "reduce/accumulator/run_store.h"
#include "reduce/group/run_output.h"
#include "tenfold/view.h"

namespace tenfold::exec {

// Merges tiles into a store, and adds to its groups' `sizes`. The nest's output strides count
// states.
class GroupMerger final : public GroupSink {
 public:
  GroupMerger(const Group& group, const Store& store, std::int64_t* sizes, const KeyMap& keys);

  void take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) override;

 private:
  const Group& group_;
  Store store_;
  std::int64_t* sizes_;
  const KeyMap& keys_;
  plan::OutputLoops order_;  // of the groups, and inside them the nest's kept loops
};

// Sets the loops of `group` that writing needs. The groups lie along `axis` of `out`.
GroupOutcome write_stored_groups(Group& group, const Store& store, const std::int64_t* sizes,
                                 const MutableView& out, std::size_t axis);

}  // namespace tenfold::exec
