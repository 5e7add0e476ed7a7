// NumPy's broadcasting of shapes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "tenfold/layout.h"

namespace tenfold {

// Grows to the shape that all the shapes it is given broadcast to.
class BroadcastShape {
 public:
  BroadcastShape() { extents_.fill(1); }

  [[nodiscard]] bool include(std::span<const std::int64_t> shape) {
    rank_ = std::max(rank_, shape.size());
    std::size_t at = extents_.size() - shape.size();
    for (const std::int64_t extent : shape) {
      if (extents_[at] == 1) extents_[at] = extent;
      if (extent != 1 && extent != extents_[at]) return false;
      ++at;
    }
    return true;
  }

  [[nodiscard]] Dims shape() const { return std::span<const std::int64_t>(extents_).last(rank_); }

 private:
  std::array<std::int64_t, kMaxRank> extents_;
  std::size_t rank_ = 0;
};

inline bool broadcasts_to(Dims from, Dims to) {
  return from.size() <= to.size() &&
         std::ranges::equal(from, to.last(from.size()),
                            [](std::int64_t a, std::int64_t b) { return a == b || a == 1; });
}

// The stride of `layout` along one of the `rank` axes that it is broadcast to.
inline std::int64_t broadcast_stride(const Layout& layout, std::size_t axis, std::size_t rank) {
  const std::size_t added = rank - layout.shape().size();
  return axis >= added && layout.shape()[axis - added] > 1 ? layout.strides()[axis - added] : 0;
}

}  // namespace tenfold
