// Names the strategy of a planned reduction.
#pragma once

#include "reduce/run/run.h"
#include "tenfold/explain.h"

namespace tenfold::ops {

// The pass needs no data.
Explanation explain_pass(const exec::Pass& pass);

}  // namespace tenfold::ops
