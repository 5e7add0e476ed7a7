// The private plan of a gather.
#pragma once

#include "exec/take.h"
#include "ops/expected_indices.h"

namespace tenfold::ops {

struct PlannedTake {
  const char* name;
  Expected in;
  ExpectedIndices indices;
  Expected out;
  exec::Take take;
};

}  // namespace tenfold::ops
