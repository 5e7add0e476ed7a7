// Brings each step of a pass to a recipe's kernels, along the recipe's route. A step that does not
// fit the buffers goes in several patches.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reduce/run/run.h"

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
      : zero_point_(pass.zero_point),
        may_estimate_(pass.checked != nullptr),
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

  cpu::Rows fetch(const Recipe& recipe, std::size_t operand, DType dtype, const Patch& patch,
                  std::byte* buffer);
  void absorb(const Recipe& recipe, const Patch& patch, const RecipeStates& states);

  std::int32_t zero_point_;
  bool may_estimate_;
  const plan::ReduceNest& nest_;
  std::byte* pack_area_;
  std::byte* column_area_;
  Held held_ = {};
};

}  // namespace tenfold::exec
