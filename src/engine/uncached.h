// Which outputs are better written past the cache, which spares reading the lines they replace.
#pragma once

#include <cstdint>

#include "core/cpu_family.h"
#include "tenfold/layout.h"

namespace tenfold::plan {

// Between this and as much input, little of an output is still in cache when it is next read.
inline constexpr std::int64_t kUncachedOutputBytes = 12 << 20;
// Up to this much of both, some CPUs do best to send only half of it past. Measured on Zen 3.
inline constexpr std::int64_t kHalfCachedBytes = 64 << 20;
// In shorter stretches, too many lines would be written only in part.
inline constexpr std::int64_t kLeastStreamedBytes = 1024;

struct Bypass {
  // The offset of an element far from the ends of the output, or 0 if none of it bypasses the
  // cache.
  std::int64_t middle = 0;
  bool is_halved = false;

  [[nodiscard]] bool includes(std::int64_t task) const { return !is_halved || task % 2 == 1; }
};

inline Bypass plan_bypass(const Layout& out, std::int64_t bytes_read) {
  const std::int64_t written = out.size() * out.element_bytes();
  if (written < kUncachedOutputBytes) return {};
  Bypass bypass = {0, cpu::halves_bypass && bytes_read < kHalfCachedBytes - written};
  for (std::size_t axis = 0; axis < out.shape().size(); ++axis) {
    bypass.middle += out.shape()[axis] / 2 * out.strides()[axis];
  }
  return bypass;
}

}  // namespace tenfold::plan
