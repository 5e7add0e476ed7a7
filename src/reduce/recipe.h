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
};

// How to leave out what a mask does, where the reduction has a neutral element.
enum class MaskIs : std::uint8_t { kGatedIfPossible, kScreened };

// Checks the types and the scalars. The states do not depend on whether there is a mask. It leaves
// the outlet's `recipe` and `order` to the caller.
Status choose_recipe(const cpu::Kernels& isa, const Wanted& wanted, exec::Recipe& recipe,
                     exec::Outlet& outlet, MaskIs mask = MaskIs::kGatedIfPossible);

// For an output that write_results found empty.
Status empty_slice(const OpInfo& op);

}  // namespace tenfold::ops
