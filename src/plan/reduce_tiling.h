// The half of a reduction's plan that cannot change its bits: tiles and workspace.
#pragma once

#include <cstdint>

#include "core/reduce_traits.h"
#include "plan/reduce.h"

namespace tenfold::plan {

// `outputs_inside` counts the outputs that the outermost reduced loop encloses.
void schedule_tiles(std::int64_t outputs_inside, const ReduceTraits& traits, ReduceNest& nest);

}  // namespace tenfold::plan
