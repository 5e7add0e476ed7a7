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
  Loops<3> packs;
};

}  // namespace tenfold::cuda
