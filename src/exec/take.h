// Runs a planned take on the CPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/dtypes.h"
#include "cpu/kernels.h"
#include "plan/take.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct Take {
  const cpu::Kernels* isa;
  Encoding indices;
  IndexMode mode;
  std::int64_t element_bytes;
  alignas(8) std::array<std::byte, 16> fill;  // wider elements are filled with zeros
  plan::TakeNest nest;
};

struct BadIndex {
  std::int64_t position;  // in row-major order
  std::int64_t value;     // to be read as unsigned if the indices are
};

struct TakeData {
  const std::byte* in;
  const std::byte* indices;
  std::byte* out;
  const std::byte* fill;  // overrides the plan's, if not null
};

// Returns the first index that kRaise refuses, if any.
std::optional<BadIndex> run_take(const Take& take, const TakeData& data, const Executor& executor);

}  // namespace tenfold::exec
