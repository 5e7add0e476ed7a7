// Runs a planned reduction on the CPU.
#pragma once

#include <array>
#include <cstddef>

#include "core/dtypes.h"
#include "cpu/kernels.h"
#include "plan/reduce.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct Reduction {
  const cpu::Kernels* isa;
  const cpu::ReduceKernels* kernels;
  Encoding in;
  Encoding out;
  DType result;  // results pass through this type on their way out
  bool accumulate;
  bool has_initial;
  alignas(8) std::array<std::byte, 16> initial;  // in the type of the kernels' results
  plan::ReduceNest nest;

  [[nodiscard]] const void* initial_or_null() const {
    return has_initial ? initial.data() : nullptr;
  }
};

// `workspace` has the nest's workspace_bytes.
void run_reduction(const Reduction& reduction, const std::byte* in, std::byte* out,
                   std::byte* workspace, const Executor& executor);

}  // namespace tenfold::exec
