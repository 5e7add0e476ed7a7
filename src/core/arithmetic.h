// Integer helpers for non-negative sizes.
#pragma once

#include <cstdint>

namespace tenfold {

inline constexpr std::int64_t kCacheLine = 64;
// Data that spans less than this stays in L2 without help.
inline constexpr std::int64_t kCachedBytes = 256 << 10;

// Whether lines that lie so far apart fall into a quarter of L1's sets, or fewer.
constexpr bool crowds_cache_sets(std::int64_t stride) {
  return stride != 0 && stride % (4 * kCacheLine) == 0;
}

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return a <= b ? (a > 0 ? 1 : 0) : (a - 1) / b + 1;
}
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }
constexpr std::int64_t round_down(std::int64_t a, std::int64_t b) { return a / b * b; }

// a * b / 2^64
constexpr std::int64_t multiply_high(std::int64_t a, std::uint64_t b) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::int64_t>(Wide{static_cast<std::uint64_t>(a)} * b >> 64);
}

}  // namespace tenfold
