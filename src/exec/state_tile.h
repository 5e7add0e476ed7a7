// Stack space for the states of one tile of outputs.
#pragma once

#include "core/reduce_traits.h"
#include "cpu/kernels.h"
#include "exec/transfer.h"
#include "plan/reduce.h"
#include "plan/tuning.h"

namespace tenfold::exec {

class StateTile {
 public:
  // The spare lanes also keep the slots of one state out of a single cache set.
  explicit StateTile(const ReduceTraits& traits)
      : pitch_(round_up(plan::kStateTileBytes / traits.slots, kCacheLine) +
               kSpare * traits.slot_bytes) {}

  cpu::States states() { return {buffer_.data(), pitch_}; }

 private:
  static constexpr std::int64_t kSpare = plan::kTileOverhang + cpu::kSpareLanes;

  std::int64_t pitch_;
  Buffer<plan::kStateTileBytes + kMaxSlots*(kSpare * 8 + kCacheLine)> buffer_;
};

inline cpu::States advanced(cpu::States states, std::int64_t lanes, const ReduceTraits& traits) {
  return {states.data + lanes * traits.slot_bytes, states.pitch};
}

}  // namespace tenfold::exec
