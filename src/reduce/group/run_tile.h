// Reduces one tile of groups from sorted labels, by choosing the batches in which their members go
// to the kernels.
#pragma once

#include <array>

#include "engine/tasks.h"
#include "index/run_sort.h"
#include "reduce/group/run_feed.h"

namespace tenfold::exec {

class GroupReducer {
 public:
  GroupReducer(const Group& group, const GroupData& data, const Sorted& sorted, GroupTile tile,
               const Executor& executor);

  // Overwrites `states`, whose keys become positions, and the groups' `sizes`. `spare` has the
  // plan's spare lanes. On cancellation, some members are left out.
  void reduce(const TileStates& states, const TileStates& spare, std::int64_t* sizes);

 private:
  void count_members(std::int64_t* sizes) const;
  void reduce_short(const std::int64_t* sizes, const RecipeStates& states,
                    const RecipeStates& spare);
  void reduce_batch(std::span<const std::uint16_t> batch, std::int64_t size,
                    const RecipeStates& states);
  void reduce_by_columns(Range items, const RecipeStates& states);
  void reduce_by_rows(Range items, const RecipeStates& states);
  void keys_to_positions(const RecipeStates& states) const;

  [[nodiscard]] bool is_run(Range items) const;
  plan::PerOperand<Stretch> members_of(Range items);

  const Group& group_;
  const plan::GroupNest& nest_;
  const Recipe& recipe_;
  const Sorted sorted_;
  const GroupTile tile_;
  GroupFeeder feeder_;
  Lookout lookout_;
  std::array<std::int64_t, plan::kMaxTileGroups> starts_;  // of each group among the sorted items
  plan::PerOperand<std::array<std::int64_t, kMaxMembers>> listed_members_;
};

}  // namespace tenfold::exec
