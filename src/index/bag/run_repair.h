// Redoes the sums and means of a bag that overflowed or underflowed on the way.
#pragma once

#include "engine/tasks.h"
#include "index/bag/run_members.h"

namespace tenfold::exec {

// `out` is the bag's row, which holds what the kernels gave. Only the results that suffered are
// replaced, so that a bag's bits do not depend on its neighbours. Returns false if an index was
// refused, or on cancellation.
[[nodiscard]] bool repair_bag(const Bag& bag, BagMembers& members, Range positions, Range columns,
                              const std::byte* table, std::byte* out, Lookout& lookout);

}  // namespace tenfold::exec
