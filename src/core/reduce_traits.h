// What the planner and the executor need to know about a reduction's kernels.
#pragma once

#include <cstdint>

#include "tenfold/dtype.h"

namespace tenfold {

// The most rows in one call of a Column kernel: their numbers fit a signed byte, their sum 16 bits.
inline constexpr std::int64_t kMaxColumnRows = 128;

// The room that a Column kernel works in, for its drafts or for padded copies of narrow rows.
inline constexpr std::int64_t kColumnScratchBytes = 36 << 10;

// The rows that a sequential kernel needs at once, to keep a core busy.
inline constexpr std::int64_t kChainsTogether = 8;

// These are the same on every instruction set, so they may shape the arithmetic.
struct ReduceTraits {
  DType input;
  DType partner;            // of the second operand, for kernels that read one
  std::int64_t slots;       // a state is this many values...
  std::int64_t slot_bytes;  // ...of this size
  std::int64_t row_lanes;   // logical lanes of the Row form: its shortest row
  bool ordered;             // the bits depend on the order of arithmetic
  bool sequential;          // elements must be absorbed one after another
  bool keyed;               // elements carry their logical index

  [[nodiscard]] std::int64_t state_bytes() const { return slots * slot_bytes; }
};

// A keyed state is two int64 slots, a rank and a key. One that has seen no element has the lowest
// rank and this key, which loses every tie and can still be told after a shift by up to kMaxKey.
inline constexpr std::int64_t kNoKey = std::int64_t{1} << 62;
inline constexpr std::int64_t kMaxKey = kNoKey / 2;

}  // namespace tenfold
