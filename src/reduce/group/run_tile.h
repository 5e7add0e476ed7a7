// Reduces one tile of groups from sorted labels, by choosing the batches in which their members go
// to the kernels.
#pragma once

#include "index/run_sort.h"
#include "reduce/group/run.h"

namespace tenfold::exec {

// Gets a tile's states, whose keys are positions among the labels, and the sizes of its groups.
using TileUser = Callback<const TileStates&, const std::int64_t*>;

// It holds a scratch slot meanwhile. On cancellation, some members are left out.
void reduce_tile(const GroupRun& run, const Sorted& sorted, GroupTile tile, TileUser use);

}  // namespace tenfold::exec
