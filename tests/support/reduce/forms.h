// Layouts and axes that between them reach every loop form of the engine. Some sizes are in bytes,
// as the engine's thresholds are; when those move, these must follow.
#pragma once

#include <vector>

#include "support/layouts.h"
#include "tenfold/dtype.h"

namespace tenfold::test {

struct Form {
  const char* name;
  Layout layout;
  Shape axes;
};

// Small enough to run on one thread, in one part.
std::vector<Form> small_forms(DType dtype);
// Large enough to be shared among threads, across the outputs or along the reduced axes.
std::vector<Form> large_forms(DType dtype);
std::vector<Form> all_forms(DType dtype);

}  // namespace tenfold::test
