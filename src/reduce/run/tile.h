// One task of a pass: it walks all the steps behind one tile of outputs, and shows each step to
// every recipe.
#pragma once

#include <cstdint>

#include "engine/scratch.h"
#include "engine/tasks.h"
#include "reduce/run/feed.h"

namespace tenfold::exec {

// It holds a scratch slot for as long as it lives.
class TileReducer {
 public:
  TileReducer(const Pass& pass, Range outputs, const Scratch& scratch, const Executor& executor);

  // Leaves the states of these parts in total(). Returns false if it was cancelled.
  [[nodiscard]] bool reduce(Range parts);
  [[nodiscard]] TileStates total() const { return states_at(0); }

 private:
  [[nodiscard]] TileStates states_at(std::int64_t offset) const {
    return {pass_.recipes, slot_.data() + offset, lanes_.count * nest_.ways};
  }
  [[nodiscard]] bool reduce_as_one(Range parts, const TileStates& states);
  void take_step(const TileStates& states);

  const Pass& pass_;
  const plan::ReduceNest& nest_;
  Slot slot_;
  std::int64_t outputs_;
  Range lanes_;
  plan::PerOperand<const std::byte*> origin_;  // of the tile's outputs, before the reduced loops
  Patch step_;
  Feeder feeder_;
  Lookout lookout_;
};

}  // namespace tenfold::exec
