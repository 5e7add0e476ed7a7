// The stack space in which one task reduces its tile of outputs.
#pragma once

#include <algorithm>
#include <new>

#include "cpu/kernels.h"
#include "exec/reduce.h"
#include "exec/transfer.h"
#include "plan/tuning.h"

namespace tenfold::exec {

// Columns that are read in place need no packing space, and use it for wider tiles.
class ReduceScratch {
 public:
  explicit ReduceScratch(const Reduction& reduction) {
    const ReduceTraits& traits = reduction.kernels->traits;
    // The spare lanes also keep the slots of one state out of a single cache set.
    pitch_ = round_up(reduction.nest.state_tile_bytes() / traits.slots, kCacheLine) +
             kSpare * traits.slot_bytes;
    tile_ = pitch_ * traits.slots;
  }

  cpu::States total() { return {buffer_.data(), pitch_}; }
  cpu::States later_part() { return {buffer_.data() + tile_, pitch_}; }

  // These two are not for columns that are read in place.
  std::int64_t* listed() { return new (buffer_.data() + kListedAt) std::int64_t[plan::kMaxListed]; }
  std::byte* packed() { return buffer_.data() + kPackedAt; }

 private:
  static constexpr std::int64_t kSpare = plan::kTileOverhang + cpu::kSpareLanes;
  static constexpr std::int64_t kPadding = kMaxSlots * (kSpare * 8 + kCacheLine);
  static constexpr std::int64_t kListedAt = 2 * (plan::kStateTileBytes + kPadding);
  static constexpr std::int64_t kPackedAt =
      kListedAt + plan::kMaxListed * 8 + cpu::kRowLookBackBytes;

  std::int64_t pitch_;
  std::int64_t tile_;
  Buffer<std::max(2 * (plan::kWideStateTileBytes + kPadding), kPackedAt + plan::kPackBytes)>
      buffer_;
};

inline cpu::States advanced(cpu::States states, std::int64_t lanes, const ReduceTraits& traits) {
  return {states.data + lanes * traits.slot_bytes, states.pitch};
}

}  // namespace tenfold::exec
