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
  return form == Form::kRows || fitting < 8 ? fitting : 8;
}

// Packs that a thread loads before it uses any. A state is updated once for each batch, so narrow
// columns need more of them to spread that cost.
constexpr int batch_packs(Form form, std::int64_t element_bytes) {
  if (element_bytes >= 4) return 4;
  return form == Form::kRows ? 2 : 8;
}

// The most that the states of a slot take.
inline constexpr std::int64_t kSlotBytes = 128;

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

// How a block's threads are shared out. Any beyond `slots * lanes` are idle.
struct Seating {
  [[nodiscard]] std::int64_t blocks_for(std::int64_t all_slots) const {
    return ceil_div(all_slots, slots.value);
  }

  ThreadDivisor slots;
  ThreadDivisor lanes;
};

// Dense rows that are no whole number of packs, such as pixels of three channels, are joined end to
// end until they are. The slots then run over several copies of the outputs, which one block holds
// and merges. The last step of a loop may cover fewer rows.
struct Joining {
  int rows;                   // in a step; 1 if none are joined
  int last_elements;          // in that last step
  std::int64_t row_elements;  // the outputs along the slots' innermost loop
  std::int64_t row_key;       // from one row's key to the next
};

struct ReduceTiling {
  static constexpr std::size_t kIn = 0;
  static constexpr std::size_t kOut = 1;  // of `slots`
  static constexpr std::size_t kKey = 1;  // of `steps`: the logical index, negated for `last`

  [[nodiscard]] std::int64_t blocks() const {
    return seating.blocks_for(slots.size()) * parts.value;
  }
  [[nodiscard]] std::int64_t merging_blocks() const {
    return merging.blocks_for(slots.size() * slot_outputs);
  }
  [[nodiscard]] std::size_t workspace_bytes() const {
    if (parts.value == 1) return 0;
    return static_cast<std::size_t>(slots.size() * parts.value * kSlotBytes + kWidestAccess - 1);
  }

  Op op;
  Form form;
  Recipe recipe;
  int slot_outputs;
  Joining joining;
  Seating seating;
  Seating merging;
  Divisor parts;
  // A slot's lanes form teams. Each team has a range of steps, which its lanes take in turn.
  ThreadDivisor team_lanes;
  int teams;
  std::int64_t team_steps;
  std::int64_t whole_steps;  // those of the innermost loop that lack no element
  std::int64_t first_byte;   // of the input, and the one after its last
  std::int64_t end_byte;
  Loops<2> slots;
  Loops<2> steps;
};

void tile_reduction(Op op, NormOrder ord, const plan::ReduceOperands& operands, const Layout& out,
                    ReduceTiling& tiling);

}  // namespace tenfold::cuda
