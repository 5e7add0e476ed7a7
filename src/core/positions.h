// The byte offsets along one side of a tile: evenly spaced, or listed.
#pragma once

#include <cstdint>

namespace tenfold {

struct Positions {
  std::int64_t count;
  std::int64_t stride;
  const std::int64_t* listed = nullptr;  // overrides the stride

  std::int64_t operator[](std::int64_t i) const {
    return listed != nullptr ? listed[i] : i * stride;
  }

  [[nodiscard]] bool has_stride(std::int64_t bytes) const {
    return listed == nullptr && (stride == bytes || count == 1);
  }
};

// Positions that are measured from `origin`.
struct Stretch {
  std::int64_t origin;
  Positions positions;
};

inline Stretch slice(const Positions& whole, std::int64_t first, std::int64_t count) {
  if (whole.listed != nullptr) return {0, {count, 0, whole.listed + first}};
  return {first * whole.stride, {count, whole.stride}};
}

}  // namespace tenfold
