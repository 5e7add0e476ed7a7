// Brings members of groups to the Row and Column kernels: where they lie if it can, and else
// packed, converted and screened in L1.
#pragma once

#include <array>

#include "engine/transfer.h"
#include "reduce/group/run.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

inline constexpr std::int64_t kMaxMembers = 512;  // that are listed at once

class GroupFeeder {
 public:
  // Members, in each operand, by kept elements.
  struct Patch {
    plan::PerOperand<Stretch> members;
    Range kept;  // within `outputs`
  };

  GroupFeeder(const Group& group, const GroupData& data, Range outputs);

  // The most that can be packed.
  [[nodiscard]] std::int64_t elements() const { return elements_; }

  void fetch_slabs() const;
  // `side_by_side` groups share each of a Column kernel's rows; with none it calls the Row kernel.
  void absorb(const Patch& patch, std::int64_t side_by_side, cpu::Tile tile,
              const RecipeStates& states);

 private:
  static constexpr std::int64_t kPackedBytes = 20 << 10;

  const Group& group_;
  const plan::GroupNest& nest_;
  const Recipe& recipe_;
  std::int64_t elements_;
  plan::PerOperand<const std::byte*> data_;
  plan::PerOperand<Positions> kept_;
  plan::PerOperand<std::byte*> buffers_;
  plan::PerOperand<std::array<std::int64_t, plan::kMaxListedKept>> listed_kept_;
  Buffer<kPackedBytes + 3 * (cpu::kRowLookBackBytes + kCacheLine)> packed_;
  Buffer<kColumnScratchBytes> column_area_;
};

}  // namespace tenfold::exec
