// Runs a planned scatter on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "exec/combiner.h"
#include "exec/index_tile.h"
#include "exec/memory.h"
#include "plan/scatter.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct Scatter {
  const cpu::Kernels* isa;
  IndexKind indices;
  Encoding target;
  DType working;
  bool include_self;
  bool marks_slots;  // in its tables, as even the identity would replace what a slot holds
  Element identity;  // in the working type
  Combiner of_values;
  Combiner of_tables;
  Combiner resetter;  // assigns the identity
  plan::ScatterNest nest;
};

struct ScatterData {
  std::byte* target;
  const std::byte* indices;
  const std::byte* values;
  std::byte* workspace;
};

// Returns false, with the target unchanged, if an index was refused.
[[nodiscard]] bool run_scatter(const Scatter& scatter, const ScatterData& data,
                               const Executor& executor);

// Where a sparse scatter lists the slots that it touched.
struct SlotList {
  std::byte* data;
  std::int64_t stride;
  Encoding stored;
};

// The method is kSorted. With a list, the touched slots are packed into the target's first ones.
// A null target is left alone. Returns how many were listed, or nothing if an index was refused or
// on cancellation.
std::optional<std::int64_t> run_sorted_scatter(const Scatter& scatter, const ScatterData& data,
                                               const SlotList* list, const Executor& executor);

}  // namespace tenfold::exec
