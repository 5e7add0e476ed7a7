// Floating products of scatters, with no false overflow or underflow. They are first multiplied by
// plain loops, and done again only if one of those left the range of its type.
#pragma once

#include "index/run_sort.h"
#include "index/scatter/run/run.h"

namespace tenfold::exec {

// Multiplies the values of some whole slots, in order, into a dense row for each, in the working
// type. Where the plain loop stays in range, this gives its bits.
void multiply_without_limits(const Scatter& scatter, const Sorted& sorted, Range items,
                             const std::byte* values, std::int64_t columns, std::byte* rows);

// A product in place keeps a copy of what it may change in the workspace, to start again from.
void save_target(const ScatterRun& run);
// Returns false if an index was refused.
bool start_again_sorted(const ScatterRun& run);

}  // namespace tenfold::exec
