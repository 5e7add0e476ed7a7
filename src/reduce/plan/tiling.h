// The half of a reduction's plan that cannot change its bits: tiles, scratch and workspace.
#pragma once

#include <cstdint>

#include "reduce/plan/plan.h"

namespace tenfold::plan {

// The states that a Narrow tile has room for.
std::int64_t narrow_lanes(const ReduceNeeds& needs);

// `outputs_inside` counts the outputs that the outermost reduced loop encloses, and `width` is the
// size of a stored element.
void schedule_tiles(std::int64_t outputs_inside, std::int64_t width, const ReduceNeeds& needs,
                    ReduceNest& nest);

}  // namespace tenfold::plan
