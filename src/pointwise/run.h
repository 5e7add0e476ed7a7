// Runs planned element-by-element arithmetic on the CPU.
#pragma once

#include <array>
#include <cstddef>

#include "core/dtypes.h"
#include "engine/kernels.h"
#include "pointwise/kernels/kernels.h"
#include "pointwise/plan.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct Pointwise {
  const cpu::Kernels* isa;
  cpu::BinaryKernel kernel;
  DType compute;
  std::array<Encoding, 3> stored;  // indexed as the nest's strides are
  plan::PointwiseNest nest;
};

// For a copy, `b` is null.
void run_pointwise(const Pointwise& pointwise, const std::byte* a, const std::byte* b,
                   std::byte* out, std::byte* workspace, const Executor& executor);

}  // namespace tenfold::exec
