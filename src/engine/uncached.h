// Which outputs are better written past the cache, which spares reading the lines they replace.
#pragma once

#include <cstdint>

#include "tenfold/layout.h"

namespace tenfold::plan {

// Between this and as much input, little of an output is still in cache when it is next read.
inline constexpr std::int64_t kUncachedOutputBytes = 12 << 20;
// In shorter stretches, too many lines would be written only in part.
inline constexpr std::int64_t kLeastStreamedBytes = 1024;

// The offset of an element far from the ends of such an output, and 0 for any other.
inline std::int64_t uncached_middle(const Layout& out) {
  if (out.size() * out.element_bytes() < kUncachedOutputBytes) return 0;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < out.shape().size(); ++axis) {
    offset += out.shape()[axis] / 2 * out.strides()[axis];
  }
  return offset;
}

}  // namespace tenfold::plan
