// Runs a planned scatter on the CPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/memory.h"
#include "engine/scratch.h"
#include "engine/transfer.h"
#include "engine/tuning.h"
#include "index/run_combiner.h"
#include "index/run_indices.h"
#include "index/scatter/plan.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

// Where a sparse scatter lists the slots that it touched.
struct SlotList {
  std::byte* data;
  std::int64_t stride;
  Encoding stored;
  std::int64_t count = 0;  // set by the run
};

struct ScatterData {
  std::byte* target;
  const std::byte* indices;
  const std::byte* values;
  std::byte* workspace;
  // If not null, the target's elements, to be set to zero once every index has passed.
  const plan::Nest<1>* to_clear = nullptr;
  // If not null, the touched slots are packed into the target's first ones. The method is then
  // kSorted, and the target may be null if it has no elements.
  SlotList* list = nullptr;
};

// The shortcuts that the types and layouts allow, for the planned method. None changes a bit.
struct ScatterRoute {
  // In place and in tables, threads may take shares of the slots until each has so many tasks.
  std::int64_t most_shares;
  std::int64_t tasks_per_thread;
  bool copies_along;  // in place; see index/run_along.h
  // In tables:
  bool adds_narrow_rows;    // with the kernel for narrow rows of floats
  bool adds_unresolved;     // that kernel reads and checks the indices itself
  bool merges_own_share;    // each share clears, fills and merges its rows of the only table
  bool merges_in_parallel;  // and clears them in parallel too
  // In batches:
  bool carries_values;  // through the buckets, beside their slots
  bool adds_singles;    // a value that is alone in its slot goes straight to the target
  bool settles_all;     // the target's slots have no gaps, so a dense batch settles as one row
  // Sorted:
  bool totals_in_registers;
};

struct Scatter {
  const cpu::Kernels* isa;
  IndexKind indices;
  Encoding target;
  Encoding values;
  DType working;
  bool include_self;
  bool marks_slots;  // in its tables, as even the identity would replace what a slot holds
  bool multiplies_floats;
  Element identity;  // in the working type
  Combiner of_values;
  Combiner of_tables;
  Combiner of_singles;  // into the target's type, if the plan sifts
  Combiner resetter;    // assigns the identity
  // For a floating sum, the kernels for the parts of the target's elements. Else null.
  const cpu::ScatterSumKernels* of_target_sums;
  // Likewise for the values', if the kernels can read their rows where they lie.
  const cpu::ScatterSumKernels* of_value_sums;
  plan::ScatterNest nest;
  ScatterRoute route;

  [[nodiscard]] IndexReader reader(const ScatterData& data) const {
    return {*isa, indices, nest.map, data.indices};
  }
  // Whether merging a table writes every element of the target, touched or not.
  [[nodiscard]] bool merges_everything() const { return of_target_sums != nullptr; }
  // How many real numbers some elements are.
  [[nodiscard]] std::int64_t reals(std::int64_t elements) const {
    return is_complex(working) ? 2 * elements : elements;
  }
};

// What a task keeps in its scratch slot.
struct ScatterBuffers {
  static constexpr std::int64_t kMaxSlots = 512;
  static constexpr std::int64_t kMostAhead = 48;

  // For a tile of positions.
  std::array<std::int64_t, plan::kMaxListed> places;
  std::array<std::int64_t, plan::kMaxListed + kMostAhead> offsets;
  std::array<std::uint8_t, plan::kMaxListed> parts;
  // For a batch of slots.
  std::array<std::int64_t, kMaxSlots + kMostAhead> slots;
  std::array<std::int64_t, kMaxSlots + 1> starts;
  Buffer<plan::kPackBytes> rows;
  Buffer<plan::kPackBytes> totals;
};

// One run. Its four methods return what run_scatter does.
struct ScatterRun {
  [[nodiscard]] bool in_place_or_lines() const;
  [[nodiscard]] bool in_tables() const;
  [[nodiscard]] bool in_batches() const;
  [[nodiscard]] bool sorted() const;

  // Heeds `data.to_clear`.
  void clear_target() const;

  const Scatter& scatter;
  const plan::ScatterNest& nest;
  const ScatterData& data;
  IndexReader reader;
  Scratch scratch;
  const Executor& executor;
  // For the work that writes. It goes on to the end if the target holds what the caller needs.
  const Executor& writer;
};

// Returns false, with the target unchanged, if an index was refused. Also false on cancellation.
[[nodiscard]] bool run_scatter(const Scatter& scatter, const ScatterData& data,
                               const Executor& executor);

}  // namespace tenfold::exec
