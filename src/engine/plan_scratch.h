// The part of a workspace in which tasks keep what is too large for a small stack.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arithmetic.h"

namespace tenfold::plan {

// The documented limit on a workspace that is not in proportion to the indices or the result.
inline constexpr std::int64_t kMaxWorkspaceBytes = 16 << 20;

// Equal slots, one for each task that is under way. The default has none, and takes no room.
struct ScratchSlots {
  std::int64_t count = 0;
  std::int64_t slot_bytes = 0;  // whole cache lines
  bool alone = false;           // tasks run one at a time, and need not claim the only slot

  // At any alignment. Each slot also has a line that says whether it is taken.
  [[nodiscard]] std::int64_t bytes() const {
    return count == 0 ? 0 : count * (slot_bytes + kCacheLine) + kCacheLine;
  }
};

// As many slots as there are `tasks` that could run at once, which is 1 for work that is not
// shared, as far as `room` holds them. There is always one, unless it would be empty.
inline ScratchSlots scratch_slots(std::int64_t slot_bytes, std::int64_t tasks,
                                  std::int64_t room = kMaxWorkspaceBytes / 2) {
  if (slot_bytes == 0) return {};
  const std::int64_t each = round_up(slot_bytes, kCacheLine);
  if (tasks <= 1) return {1, each, true};
  return {std::clamp<std::int64_t>((room - kCacheLine) / (each + kCacheLine), 1, tasks), each};
}

}  // namespace tenfold::plan
