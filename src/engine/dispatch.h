// Chooses the instruction set whose kernels new plans use.
#pragma once

#include <string_view>

#include "engine/kernels.h"
#include "tenfold/runtime.h"

namespace tenfold::cpu {

// Null if the CPU is too old or TENFOLD_ISA is wrong; dispatch_error() then says which.
const Kernels* active_kernels();
Status dispatch_error();

// Lets one test process try every instruction set. Existing plans keep their kernels.
[[nodiscard]] bool use_isa(std::string_view name);

}  // namespace tenfold::cpu
