// Merges the several lanes of states that each output has in a Narrow or folded tile.
#pragma once

#include <cstdint>

#include "reduce/run/states.h"

namespace tenfold::exec {

// Leaves one state for each of the tile's `outputs`, with the initial value in it if `seeds`.
// `scratch` is the Column kernels'.
void fold_lanes(const Pass& pass, const TileStates& states, std::int64_t outputs, bool seeds,
                std::byte* scratch);

}  // namespace tenfold::exec
