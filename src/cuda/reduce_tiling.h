// How a reduction is dealt to a grid. It depends on the layouts alone, so that the bits do not
// depend on the addresses or on the GPU.
//
// A slot is what one thread accumulates for: an output in the row form, where packs lie along a
// reduced loop, and a pack of outputs in the column form. Several lanes of a block may share a
// slot's steps. In the split form several blocks do too, and a second kernel merges their parts.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "cuda/loops.h"
#include "reduce/plan/operands.h"
#include "tenfold/reduce.h"

namespace tenfold::cuda {

enum class Form : std::uint8_t { kRows, kColumns };

// Elements in a pack. A column has a state for each, and registers are few.
constexpr int pack_width(Form form, std::int64_t element_bytes) {
  const auto fitting = static_cast<int>(kWidestAccess / element_bytes);
  return form == Form::kRows || fitting < 4 ? fitting : 4;
}

// Packs that a thread loads before it uses any.
constexpr int batch_packs(Form form, std::int64_t element_bytes) {
  return form == Form::kRows && element_bytes < 4 ? 2 : 4;
}

// The most that the states of a slot take.
inline constexpr std::int64_t kSlotBytes = 64;

// Which of a family of reductions a kernel computes. Left to run time, to keep the kernels few.
struct Recipe {
  enum Term : std::uint8_t { kValue, kSquare, kMagnitude };
  enum Finish : std::uint8_t { kPlain, kMean, kRoot, kPeak };

  DType in;
  DType out;
  Term term;
  Finish finish;
  std::int64_t count;      // elements behind each output
  std::uint64_t sign;      // the sign bit; 0 for unsigned integers
  std::uint64_t infinity;  // its bits, for real floats
  std::uint64_t flip;      // reverses the order, for the least
};

struct ReduceTiling {
  static constexpr std::size_t kIn = 0;
  static constexpr std::size_t kOut = 1;  // of `slots`
  static constexpr std::size_t kKey = 1;  // of `steps`: the logical index, negated for `last`

  [[nodiscard]] std::int64_t blocks() const {
    return ceil_div(slots.size(), kBlockThreads >> lane_bits) * parts.value;
  }
  [[nodiscard]] std::int64_t merging_blocks() const {
    return ceil_div(slots.size() * slot_outputs, kBlockThreads >> merging_lane_bits);
  }
  [[nodiscard]] std::size_t workspace_bytes() const {
    if (parts.value == 1) return 0;
    return static_cast<std::size_t>(slots.size() * parts.value * kSlotBytes + kWidestAccess - 1);
  }

  Op op;
  Form form;
  Recipe recipe;
  int slot_outputs;
  int lane_bits;
  int merging_lane_bits;
  Divisor parts;
  std::int64_t part_steps;
  Loops<2> slots;
  Loops<2> steps;
};

void tile_reduction(Op op, NormOrder ord, const plan::ReduceOperands& operands, const Layout& out,
                    ReduceTiling& tiling);

}  // namespace tenfold::cuda
