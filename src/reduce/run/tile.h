// Walks everything that one tile of outputs is reduced from, and shows each step to every recipe.
#pragma once

#include <cstdint>

#include "engine/tasks.h"
#include "reduce/run/feed.h"
#include "reduce/run/scratch.h"

namespace tenfold::exec {

class TileReducer {
 public:
  TileReducer(const Pass& pass, plan::OutputRange outputs, const ReduceScratch& scratch,
              const Executor& executor);

  // Reduces the parts [first, end) as one, and overwrites `states`. Returns false if it was
  // cancelled.
  [[nodiscard]] bool reduce(std::int64_t first, std::int64_t end, const TileStates& states);

 private:
  void start(const TileStates& states, bool seeds) const;
  void take_step(const TileStates& states);

  const Pass& pass_;
  const plan::ReduceNest& nest_;
  std::int64_t outputs_;
  plan::Range lanes_;
  plan::PerOperand<const std::byte*> origin_;  // of the tile's outputs, before the reduced loops
  std::byte* column_area_;
  Patch step_;
  Feeder feeder_;
  Lookout lookout_;
};

}  // namespace tenfold::exec
