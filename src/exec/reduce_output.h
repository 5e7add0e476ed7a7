// The last stage of a reduction: finishes a tile's states and stores the results.
#pragma once

#include <cstddef>

#include "exec/reduce.h"

namespace tenfold::exec {

void write_results(const Reduction& reduction, cpu::States states, plan::OutputRange outputs,
                   std::byte* out);

}  // namespace tenfold::exec
