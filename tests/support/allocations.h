// Counts calls of operator new, which allocations.cc replaces for the whole test program.
#pragma once

#include <cstdint>

namespace tenfold::test {

// On all threads, since the program started.
std::int64_t allocation_count();

}  // namespace tenfold::test
