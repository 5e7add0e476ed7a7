// Sets a whole array to zero.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/kernels.h"
#include "engine/nest.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

// `elements` lists them, each of `width` bytes.
void set_to_zero(const cpu::Kernels& isa, const plan::Nest<1>& elements, std::int64_t width,
                 std::byte* data, const Executor& executor);

}  // namespace tenfold::exec
