// The private plan of a gather.
#pragma once

#include "index/expected_indices.h"
#include "index/take/run.h"

namespace tenfold::ops {

struct PlannedTake {
  const char* name;
  Expected in;
  ExpectedIndices indices;
  Expected out;
  exec::Take take;
};

}  // namespace tenfold::ops
