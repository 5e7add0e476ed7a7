// The untyped face of the element-by-element kernels.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tenfold::cpu {

enum class Arithmetic : std::uint8_t { kAdd, kSubtract, kMultiply, kMultiplyConjugate, kDivide };

struct BinaryOperand {
  const std::byte* data;
  std::int64_t pitch;  // between rows
  bool repeats;        // one element stands for its whole row
};

// Rows of `length` contiguous elements. `out` may be exactly one of the operands.
struct BinaryTile {
  BinaryOperand a;
  BinaryOperand b;
  std::byte* out;
  std::int64_t out_pitch;
  std::int64_t rows;
  std::int64_t length;
  bool bypasses_cache = false;  // only if `out` is neither operand
};

using BinaryKernel = void (*)(const BinaryTile&);

}  // namespace tenfold::cpu
