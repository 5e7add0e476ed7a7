// Runs work on a thread with the least stack that the library promises to fit.
#pragma once

#include <functional>

namespace tenfold::test {

// Work that overruns it ends the process. Only a release build has frames of the promised size, so
// any other gets a large stack.
void on_a_small_stack(std::function<void()> work);

}  // namespace tenfold::test
