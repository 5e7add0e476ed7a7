// Counts calls of operator new and of the malloc family, in the whole test program.
#pragma once

#include <cstdint>

namespace tenfold::test {

// On all threads, since the program started. One block may count more than once.
std::int64_t allocation_count();

// False where malloc cannot be replaced, as in a static program.
bool malloc_is_counted();

}  // namespace tenfold::test
