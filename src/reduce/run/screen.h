// Replaces what a recipe must leave out by elements that change nothing.
#pragma once

#include <cstdint>

#include "reduce/run/run.h"

namespace tenfold::exec {

// The same rows of the input, the mask and the partner, in the kernels' types. Those that a recipe
// does not read are null.
using OperandRows = plan::PerOperand<cpu::Rows>;

// Points the operands that it changes to their `buffers`, which may be where they already lie.
void screen(const cpu::Kernels& isa, const Recipe& recipe, std::int64_t length,
            const plan::PerOperand<std::byte*>& buffers, OperandRows& rows);

}  // namespace tenfold::exec
