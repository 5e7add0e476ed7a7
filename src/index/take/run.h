// Runs a planned take on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/memory.h"
#include "index/run_indices.h"
#include "index/take/plan.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct Take {
  const cpu::Kernels* isa;
  IndexKind indices;
  bool checks_first;  // so that a bad index leaves the output as it was
  bool copies_along;  // see index/run_along.h
  std::int64_t element_bytes;
  alignas(8) Element fill;  // wider elements are filled with zeros
  plan::TakeNest nest;
};

struct TakeData {
  const std::byte* in;
  const std::byte* indices;
  std::byte* out;
  const std::byte* fill;  // overrides the plan's, if not null
};

// Returns false if an index was refused.
[[nodiscard]] bool run_take(const Take& take, const TakeData& data, const Executor& executor);

}  // namespace tenfold::exec
