// Small ways with raw memory that the executors share.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/arithmetic.h"
#include "core/positions.h"
#include "core/prefetch.h"
#include "runtime/pages.h"

namespace tenfold::exec {

// One element of any type, padded with zeros.
using Element = std::array<std::byte, 16>;

inline std::int64_t integer_at(const std::byte* integers, std::int64_t i) {
  std::int64_t value;
  std::memcpy(&value, integers + 8 * i, sizeof value);
  return value;
}

// The first cache line of a workspace that was planned with one to spare.
inline std::byte* aligned(std::byte* workspace) {
  return workspace + (-reinterpret_cast<std::uintptr_t>(workspace) & (kCacheLine - 1));
}

// `middle` is as in engine/uncached.h. A new page is cleared into the cache on its first write
// anyway.
inline bool should_bypass_cache(const std::byte* out, std::int64_t middle) {
  return middle != 0 && !runtime::is_fresh_page(out + middle);
}

// Asks for rows that lie anywhere all at once, where copying them would wait for each in turn.
[[gnu::always_inline]] inline void prefetch_rows(const std::byte* base, Positions rows,
                                                 Positions columns) {
  constexpr std::int64_t kMostBytes = 1024;  // by then the hardware has found the stream
  if (rows.listed == nullptr || columns.listed != nullptr) return;
  if (columns.stride < 0 || columns.stride > kCacheLine) return;
  const std::int64_t bytes = std::min(columns.count * columns.stride, kMostBytes);
  for (std::int64_t i = 0; i < rows.count; ++i) {
    for (std::int64_t at = 0; at < bytes; at += kCacheLine) prefetch(base, rows.listed[i] + at);
  }
}

}  // namespace tenfold::exec
