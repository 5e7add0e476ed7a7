// Sizes that the planners and the executors agree on.
#pragma once

#include <cstdint>

namespace tenfold::plan {

// A packed tile: half of a 32 KiB L1 cache. It bounds segments, so it has a say in a sum's bits.
inline constexpr std::int64_t kPackBytes = 16 << 10;
// The most offsets that are listed at once, where elements are not evenly spaced.
inline constexpr std::int64_t kMaxListed = 1024;

inline constexpr std::int64_t kMaxIndexTile = 2048;

// The most that a reduction's task has for its states, and for the two areas below if it needs
// them. Columns that are read in place get more: see reduce/plan/tiling.cc.
inline constexpr std::int64_t kScratchBytes = 72 << 10;
inline constexpr std::int64_t kListAreaBytes = kMaxListed * 8;
// For the packed tiles of all operands, and the padding around them. Like kPackBytes, the first has
// a say in a sum's bits.
inline constexpr std::int64_t kPackedOperandBytes = 24 << 10;
inline constexpr std::int64_t kPackAreaBytes = kPackedOperandBytes + 1024;
// The most that a slot of states takes beyond its lanes.
inline constexpr std::int64_t kSlotPaddingBytes = 128;

// The traffic that one task aims for: a few microseconds, against some 50 ns to hand it out.
inline constexpr std::int64_t kTaskBytes = 64 << 10;
// Less traffic than this runs on the calling thread.
inline constexpr std::int64_t kParallelBytes = 192 << 10;

}  // namespace tenfold::plan
