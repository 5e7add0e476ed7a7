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
  // The fill value is `fill_element` if that is set, else `fill`, else (if too wide for that)
  // zeros.
  const std::byte* fill_element;
  alignas(8) std::array<std::byte, 16> fill;
  plan::TakeNest nest;
};

struct BadIndex {
  std::int64_t position;  // in row-major order
  std::int64_t value;     // to be read as unsigned if the indices are
};

// Returns the first index that kRaise refuses, if any.
std::optional<BadIndex> run_take(const Take& take, const std::byte* in, const std::byte* indices,
                                 std::byte* out, const Executor& executor);

}  // namespace tenfold::exec
