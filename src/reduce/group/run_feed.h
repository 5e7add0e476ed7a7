// Brings members of groups to the Row and Column kernels, along the recipe's route.
#pragma once

#include <array>

#include "engine/transfer.h"
#include "reduce/group/run.h"

namespace tenfold::exec {

inline constexpr std::int64_t kMaxMembers = 512;  // that are listed at once
static_assert(plan::kPackedMemberBytes / (16 + 1 + 8) >= kMaxMembers);

class GroupFeeder {
 public:
  GroupFeeder(const GroupRun& run, Range outputs);

  void fetch_slabs() const;
  // Takes some members, by their `places` in each operand, and some of the `outputs` for each.
  // `side_by_side` groups share each row of a Column kernel. If that is 0, it calls the Row kernel.
  void absorb(const plan::PerOperand<Stretch>& places, Range lanes, std::int64_t side_by_side,
              cpu::Tile tile, const RecipeStates& states);

 private:
  const plan::GroupNest& nest_;
  const Recipe& recipe_;
  plan::PerOperand<const std::byte*> data_;
  plan::PerOperand<Positions> kept_;
  std::intptr_t upcoming_ = 0;  // 0, or what to fetch next of the following tile's slabs
  plan::PerOperand<std::array<std::int64_t, plan::kMaxListedKept>> listed_kept_;
  Buffer<plan::kPackedMemberBytes + plan::kPackPaddingBytes> packed_;
  Buffer<kColumnScratchBytes> column_area_;
};

}  // namespace tenfold::exec
