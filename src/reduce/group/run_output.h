// Finishes a tile of groups and stores its results.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <span>

#include "reduce/group/run_tile.h"

namespace tenfold::exec {

// Is handed each tile's final states, from any thread.
class GroupSink {
 public:
  // `sizes` has the number of members of each of the tile's groups.
  virtual void take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) = 0;

 protected:
  ~GroupSink() = default;
};

class GroupWriter final : public GroupSink {
 public:
  GroupWriter(const Group& group, std::byte* out) : group_(group), out_(out) {}

  void take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) override;

  [[nodiscard]] GroupOutcome outcome() const;

 private:
  static constexpr std::int64_t kNoFailure = std::numeric_limits<std::int64_t>::max();

  void write_piece(Range groups, Range kept, const RecipeStates& states, const std::int64_t* sizes);
  void fill_empty_groups(std::span<std::int64_t> empty, std::int64_t kept,
                         std::byte* results) const;
  void fail(std::int64_t group, bool has_members);

  const Group& group_;
  std::byte* out_;
  std::atomic<std::int64_t> failure_ = kNoFailure;  // twice the group, plus one if it has members
};

}  // namespace tenfold::exec
