// One task of a pass: it walks all the steps behind one tile of outputs, and shows each step to
// every recipe.
#pragma once

#include "engine/scratch.h"
#include "reduce/run/run.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

// Reduces some parts in a scratch slot, and hands their states to `use`. Returns false instead if
// it was cancelled. If the pass may stop early, `use` also learns whether it did.
[[nodiscard]] bool reduce_tile(const Pass& pass, Range outputs, Range parts, const Scratch& scratch,
                               const Executor& executor, Callback<const TileStates&, bool> use);

// Hands the final states of a tile to a sink.
void deliver(const TileStates& total, Range outputs, Sink sink);

}  // namespace tenfold::exec
