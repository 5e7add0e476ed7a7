// Sizes that the planners and the executors agree on. None of these changes a result's bits.
#pragma once

#include <cstdint>

namespace tenfold::plan {

// A packed tile. With its source lines and a tile of states it stays close to a 32 KiB L1 cache.
inline constexpr std::int64_t kPackBytes = 16 << 10;
inline constexpr std::int64_t kStateTileBytes = 16 << 10;
// The most offsets that are listed at once, where elements are not evenly spaced.
inline constexpr std::int64_t kMaxListed = 1024;

// The traffic that one task aims for: a few microseconds, against some 50 ns to hand it out.
inline constexpr std::int64_t kTaskBytes = 64 << 10;
// Less traffic than this runs on the calling thread.
inline constexpr std::int64_t kParallelBytes = 192 << 10;

}  // namespace tenfold::plan
