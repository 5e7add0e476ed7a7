// What the reduction planner is asked for: operands, axes, and what the kernels need.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/dtypes.h"
#include "reduce/traits.h"
#include "tenfold/layout.h"

namespace tenfold::plan {

inline constexpr std::size_t kInput = 0;
inline constexpr std::size_t kMask = 1;
inline constexpr std::size_t kOther = 2;  // weights, a factor or a given mean
inline constexpr std::size_t kOperands = 3;

template <class T>
using PerOperand = std::array<T, kOperands>;

// The arrays that a reduction reads, all broadcast to one shape.
struct ReduceOperands {
  std::size_t rank;
  std::uint32_t axes;  // bit i marks axis i as reduced
  bool last;           // keys are negated indices
  std::array<std::int64_t, kMaxRank> shape;
  std::array<PerOperand<std::int64_t>, kMaxRank> strides;
  PerOperand<Encoding> encoding;

  [[nodiscard]] bool reduces(std::size_t axis) const { return ((axes >> axis) & 1U) != 0; }
  [[nodiscard]] std::size_t first_reduced() const {
    return static_cast<std::size_t>(std::countr_zero(axes));
  }
};

// What all the recipes of a pass need together. The fields up to `keyed` combine their traits.
struct ReduceNeeds {
  std::int64_t state_bytes = 0;
  std::int64_t spill_bytes = 0;  // of those
  std::int64_t slots = 0;
  std::int64_t row_lanes = 1;
  bool ordered = false;
  bool keyed = false;
  bool plain = true;        // the kernels take the input in its stored type, and nothing else
  bool gates_mask = false;  // every kernel reads the mask itself, so nothing is screened
  PerOperand<bool> reads = {true, false, false};

  // What a state counts as in the budgets of a task. Digits take room, but are seldom touched.
  [[nodiscard]] std::int64_t charged_bytes() const {
    return std::max(state_bytes - spill_bytes, (state_bytes + 2) / 3);
  }

  void include(const ReduceTraits& traits) {
    state_bytes += traits.state_bytes();
    spill_bytes += traits.spill_slots * traits.slot_bytes;
    slots += traits.slots;
    ordered = ordered || traits.ordered;
    keyed = keyed || traits.keyed;
  }
};

}  // namespace tenfold::plan
