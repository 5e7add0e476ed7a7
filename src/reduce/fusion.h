// Gives reductions that are often wanted together one set of kernels, with the bits of their own.
#pragma once

#include <span>

#include "reduce/run/output.h"
#include "tenfold/stats.h"

namespace tenfold::ops {

// There is a recipe and an outlet for each operation. Those that are fused come out alike.
void fuse_recipes(Ops listed, std::span<exec::Recipe> recipes, std::span<exec::Outlet> outlets);

}  // namespace tenfold::ops
