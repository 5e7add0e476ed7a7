// Counts calls of operator new and of the malloc family in the whole test program, or refuses some.
#pragma once

#include <cstdint>

namespace tenfold::test {

// On all threads, since the program started. One block may count more than once.
std::int64_t allocation_count();

// On this thread, operator new fails once it has succeeded so many more times.
void refuse_new_after(int granted);
// Ends that, and says whether it came to a refusal.
bool grant_every_new();

// False where not all of the malloc family is seen, as in a static program.
bool malloc_is_counted();
// False under a sanitizer, which ends the process instead.
bool malloc_may_fail();

}  // namespace tenfold::test
