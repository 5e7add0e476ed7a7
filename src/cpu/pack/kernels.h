// The untyped face of the kernels that move tiles between any layout and a dense buffer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/positions.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu {

// Element (i, j) is `rows[i] + columns[j]` bytes from a base address.
struct Grid {
  Positions rows;
  Positions columns;
};

// Elements are 1, 2, 4, 8 or 16 bytes wide.
struct PackKernels {
  void (*gather)(const std::byte* base, const Grid& grid, std::int64_t width, std::byte* dense);
  void (*scatter)(const std::byte* dense, std::int64_t width, std::byte* base, const Grid& grid);
  void (*swap_bytes)(DType dtype, std::byte* data, std::int64_t count);
  // Rounds to nearest; twice only from a 64-bit integer to bfloat16. Integers wrap; a float
  // truncates and saturates into an integer, with NaN as 0. Complex converts only to complex.
  void (*convert)(DType from, const std::byte* in, DType to, std::byte* out, std::int64_t count);
};

}  // namespace tenfold::cpu
