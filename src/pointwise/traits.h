// What the planner needs to know about the kernels of arithmetic.
#pragma once

#include <cstdint>

namespace tenfold {

// Rows from the first size and below the second, which is two of the widest vectors, have a loop of
// their own. Shorter ones are slow unless they are joined.
inline constexpr std::int64_t kLeastShortRowBytes = 16;
inline constexpr std::int64_t kMostShortRowBytes = 128;

}  // namespace tenfold
