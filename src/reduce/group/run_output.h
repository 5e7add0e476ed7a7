// Finishes a tile of groups and stores its results.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <span>

#include "reduce/group/run.h"

namespace tenfold::exec {

struct GroupOutcome {
  enum Kind : std::uint8_t { kDone, kNoMember, kNoneKept };
  Kind kind;
  std::int64_t group;  // the lowest that failed
};

class GroupWriter final : public GroupSink {
 public:
  GroupWriter(const GroupRecipe& group, std::byte* out, std::int64_t group_stride)
      : group_(group), out_(out), group_stride_(group_stride) {}

  void take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) override;

  [[nodiscard]] GroupOutcome outcome() const;

 private:
  static constexpr std::int64_t kNoFailure = std::numeric_limits<std::int64_t>::max();

  void write_piece(Range groups, Range kept, const RecipeStates& states, const std::int64_t* sizes);
  void fill_empty_groups(std::span<std::int64_t> empty, std::int64_t kept,
                         std::byte* results) const;
  void fail(std::int64_t group, bool has_members);

  const GroupRecipe& group_;
  std::byte* out_;
  std::int64_t group_stride_;
  std::atomic<std::int64_t> failure_ = kNoFailure;  // twice the group, plus one if it has members
};

}  // namespace tenfold::exec
