// A hint that memory will be read soon.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tenfold {

enum class Cache : std::uint8_t { kL2 = 2, kL1 = 3 };

// The address may lie outside any buffer, so it is not formed as a pointer into one. GCC drops
// calls to a function that does nothing but prefetch, so such a caller must be inlined too.
template <Cache kInto = Cache::kL1>
[[gnu::always_inline]] inline void prefetch(const std::byte* base, std::int64_t offset) {
  const auto address = reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, static_cast<int>(kInto));
}

}  // namespace tenfold
