// What the planner needs to know about a reduction's kernels.
#pragma once

#include <cstdint>

#include "tenfold/dtype.h"

namespace tenfold {

// The most rows in one call of a Column kernel: their numbers fit a signed byte, their sum 16 bits.
inline constexpr std::int64_t kMaxColumnRows = 128;
inline constexpr std::int64_t kMaxSlots = 4;

// These are the same on every instruction set, so they may shape the arithmetic.
struct ReduceTraits {
  DType input;
  std::int64_t slots;       // a state is this many values...
  std::int64_t slot_bytes;  // ...of this size
  std::int64_t row_lanes;   // logical lanes of the Row form: its shortest row
  bool sequential;          // elements must be absorbed one after another
  bool keyed;               // elements carry their logical index

  [[nodiscard]] std::int64_t state_bytes() const { return slots * slot_bytes; }
};

}  // namespace tenfold
