// Chooses the kernels for one reduction, how its operands reach them, and how they finish.
#pragma once

#include <cstdint>

#include "reduce/operations.h"
#include "reduce/run/output.h"

namespace tenfold::ops {

struct Wanted {
  const OpInfo& op;
  const ReduceOptions& options;  // only those that `op` takes
  DType in;
  Encoding out;
  std::int64_t reduced;  // the most elements behind an output
  bool grouped = false;
};

// Checks the types and the scalars. The states do not depend on whether there is a mask.
Status choose_recipe(const Wanted& wanted, exec::Recipe& recipe, exec::Outlet& outlet);

// Lets a correctly rounded float32 sum or mean work from estimates, if its slices are long enough
// to repay that. The caller must then be able to show elements again, as exec::Pass::checked does.
void allow_estimates(const Wanted& wanted, exec::Recipe& recipe, exec::Outlet& outlet);

// For an output that write_results found empty.
Status empty_slice(const OpInfo& op);

}  // namespace tenfold::ops
