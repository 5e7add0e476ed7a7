// Recognises the layouts that a Brief kernel can serve: few elements for each of many outputs.
#pragma once

#include <optional>

#include "reduce/plan/plan.h"

namespace tenfold::plan {

struct BriefPlan {
  std::int64_t columns;  // contiguous outputs inside the reduced loop, or 1 for short rows
  Cut tasks;             // of the outputs
};

// The results must be dense in the nest's `order`. `longest` is the kernel's own limit.
std::optional<BriefPlan> plan_brief(const ReduceNest& nest, const ReduceTraits& traits,
                                    const OutputLoops& order, std::int64_t result_bytes,
                                    std::int64_t longest);

}  // namespace tenfold::plan
