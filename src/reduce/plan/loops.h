// Sorts a reduction's axes by their place in memory, and merges them into kept and reduced loops.
#pragma once

#include <array>
#include <cstdint>

#include "reduce/plan/plan.h"

namespace tenfold::plan {

// The reduced loops, outermost first, and how many lanes of outputs each of them encloses.
struct ReducedLoops {
  Nest<kKey + 1> loops;
  std::array<std::int64_t, kMaxRank> outputs_inside;
};

// Also sets the nest's kept and folded loops, kept axes and origins.
void find_loops(const ReduceOperands& operands, const ReduceNeeds& needs, ReduceNest& nest,
                ReducedLoops& reduced);

}  // namespace tenfold::plan
