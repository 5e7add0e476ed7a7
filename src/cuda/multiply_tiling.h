// How a product is dealt to a grid: as packs along the output's finest loop.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cuda/loops.h"

namespace tenfold::cuda {

// Packs that a thread loads before it stores any.
inline constexpr int kMultiplyBatch = 2;

struct MultiplyTiling {
  enum : std::size_t { kA, kB, kOut };

  // Then a pack is one element.
  [[nodiscard]] bool converts() const {
    return dtype[kA] != dtype[kOut] || dtype[kB] != dtype[kOut];
  }

  std::array<DType, 3> dtype;
  bool conjugate;
  std::array<std::int64_t, 3> origin;
  Loops<3> packs;
};

// `a` and `b` broadcast to the shape of `out`, which has the type that they promote to.
void tile_multiply(const Layout& a, const Layout& b, const Layout& out, bool conjugate,
                   MultiplyTiling& tiling);

}  // namespace tenfold::cuda
