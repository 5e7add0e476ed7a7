// What the planner and the executor need to know about a reduction's kernels.
#pragma once

#include <cstdint>

#include "tenfold/dtype.h"

namespace tenfold {

// The most rows in one call of a Column kernel: their numbers fit a signed byte, their sum 16 bits.
inline constexpr std::int64_t kMaxColumnRows = 128;

// The longest row in one call of a Row kernel.
inline constexpr std::int64_t kMaxRowBytes = 128 << 10;

// The room that a Column kernel works in, for its drafts or for padded copies of narrow rows.
// After that come the totals that an exact sum has yet to prove.
inline constexpr std::int64_t kDraftScratchBytes = 64 << 10;
inline constexpr std::int64_t kColumnScratchBytes = kDraftScratchBytes + (66 << 10);

// The most outputs in one call of a Brief kernel, and the most elements in a block of narrow rows.
inline constexpr std::int64_t kMaxBriefOutputs = 1024;
inline constexpr std::int64_t kMaxBriefBlock = 128;
// Rows of at least this size fill the vectors of any Brief kernel.
inline constexpr std::int64_t kBriefRowBytes = 32;

// Brief kernels have a loop of their own for rows of two to four narrow elements with no gaps.
inline constexpr std::int64_t kWidestChannel = 2;
constexpr bool are_pixels(std::int64_t length, std::int64_t stride, std::int64_t width) {
  return width <= kWidestChannel && length >= 2 && length <= 4 && stride == length * width;
}

// These are the same on every instruction set, so they may shape the arithmetic.
struct ReduceTraits {
  DType input;
  DType partner;             // of the second operand, for kernels that read one
  std::int64_t slots;        // a state is this many values...
  std::int64_t slot_bytes;   // ...of this size
  std::int64_t spill_slots;  // of those, the last ones, which hold the digits of exact sums
  std::int64_t row_lanes;    // logical lanes of the Row form: its shortest row
  bool ordered;              // the bits depend on the order of arithmetic
  bool keyed;                // elements carry their logical index

  [[nodiscard]] std::int64_t state_bytes() const { return slots * slot_bytes; }
  [[nodiscard]] std::int64_t stored_slots() const { return slots - spill_slots; }
};

// Each real sum of an exact state has three slots in front: high, low and a flag. The flag is 0 if
// it has no digits, kSpilledInPlace if they are in its spill slots, and else their address.
inline constexpr std::int64_t kExactFrontSlots = 3;
inline constexpr std::int64_t kSpilledInPlace = 1;

inline std::int64_t exact_sums_in(const ReduceTraits& traits) {
  return traits.spill_slots > 0 ? traits.stored_slots() / kExactFrontSlots : 0;
}

constexpr std::int64_t flag_slot(std::int64_t sum) { return (sum + 1) * kExactFrontSlots - 1; }

// A keyed state is two int64 slots, a rank and a key. One that has seen no element has the lowest
// rank and this key, which loses every tie and can still be told after a shift by up to kMaxKey.
inline constexpr std::int64_t kNoKey = std::int64_t{1} << 62;
inline constexpr std::int64_t kMaxKey = kNoKey / 2;

}  // namespace tenfold
