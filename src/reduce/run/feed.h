// Brings each step of a pass to a recipe's kernels, along the recipe's route. A step that does not
// fit the buffers goes in several patches.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reduce/run/run.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

// Some outputs, and a stretch of the run for each of them.
struct Patch {
  plan::PerOperand<const std::byte*> data;
  plan::PerOperand<Positions> kept;
  std::int64_t length;
  std::int64_t key;
  bool first;  // the states hold nothing yet
  // A slab is one block of columns. This patch is the first of `count` that are alike.
  Positions slabs = {1, 0};

  [[nodiscard]] std::int64_t outputs() const { return kept[kInput].count; }
};

class Feeder {
 public:
  // `slot` is the task's scratch slot.
  Feeder(const Pass& pass, std::byte* slot)
      : pass_(pass),
        nest_(pass.nest),
        pack_area_(slot + nest_.scratch.packed_at),
        column_area_(slot + nest_.scratch.columns_at) {}

  void feed(const Recipe& recipe, const Patch& step, const RecipeStates& states);

 private:
  // What the input's buffer holds, so that the next recipe need not pack it again.
  struct Held {
    const std::byte* data;
    const std::int64_t* listed;
    std::int64_t outputs;
    std::int64_t length;
    DType dtype;

    bool operator==(const Held&) const = default;
  };

  [[nodiscard]] Patch slice_of(const Patch& step, Range outputs, std::int64_t first,
                               std::int64_t length) const;
  [[nodiscard]] cpu::Grid grid_of(std::size_t operand, const Patch& patch) const;
  cpu::Rows fetch(std::size_t operand, plan::Access access, DType dtype, const Patch& patch,
                  std::byte* buffer);
  void absorb(const Recipe& recipe, const Patch& patch, const RecipeStates& states);
  [[nodiscard]] cpu::Upcoming upcoming(const Patch& patch, bool packed) const;
  [[nodiscard]] std::int64_t to_next_source(const Patch& patch, const std::byte* packed) const;
  void call_narrow(const cpu::ReduceKernels& kernels, cpu::Tile tile, cpu::States states) const;

  const Pass& pass_;
  const plan::ReduceNest& nest_;
  std::byte* pack_area_;
  std::byte* column_area_;
  Held held_ = {};
};

}  // namespace tenfold::exec
