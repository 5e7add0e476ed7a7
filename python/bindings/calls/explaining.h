// Stops a call once it is planned, for tenfold.explain.
#pragma once

#include "tenfold/explain.h"

namespace tenfold::python {

// Whether this thread's next plan is to be explained, and not run. Hold the GIL.
[[nodiscard]] bool is_explaining();

// Raises the exception that carries the explanation out of the call.
[[noreturn]] void stop_with(const Explanation& explanation);

}  // namespace tenfold::python
