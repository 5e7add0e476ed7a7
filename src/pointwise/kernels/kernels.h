// The untyped face of the element-by-element kernels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pointwise/traits.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu {

enum class Arithmetic : std::uint8_t { kAdd, kSubtract, kMultiply, kMultiplyConjugate, kDivide };

struct BinaryOperand {
  const std::byte* data;
  std::int64_t pitch;  // between rows
  bool repeats;        // one element stands for its whole row
};

// Work that is exactly in place counts as kCached.
enum class Traffic : std::uint8_t {
  kCached,
  kFromMemory,
  kPastCache,  // likewise, and the output will not be read again soon
};

// Rows of `length` contiguous elements. `out` may be exactly one of the operands.
struct BinaryTile {
  BinaryOperand a;
  BinaryOperand b;
  std::byte* out;
  std::int64_t out_pitch;
  std::int64_t rows;
  std::int64_t length;
  Traffic traffic = Traffic::kCached;
};

using BinaryKernel = void (*)(const BinaryTile&);

// Row i and column j of the output is element i of the input's line j. There are at least 16 bytes
// of rows and 64 of columns.
struct TurnedTile {
  const std::byte* in;
  std::int64_t in_pitch;
  std::byte* out;
  std::int64_t out_pitch;
  std::int64_t rows;
  std::int64_t columns;
  bool bypasses_cache;
};

struct PointwiseKernels {
  BinaryKernel (*binary)(Arithmetic, DType);
  // It gives the second operand, whose elements have this many bytes.
  BinaryKernel (*copier)(std::int64_t width);
  // For elements of up to 8 bytes.
  void (*turn)(const TurnedTile& tile, std::int64_t width);
};

}  // namespace tenfold::cpu
