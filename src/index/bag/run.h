// Runs a planned embedding bag on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/memory.h"
#include "engine/plan_scratch.h"
#include "index/bag/plan.h"
#include "index/run_combiner.h"
#include "index/run_indices.h"
#include "reduce/kernels/kernels.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct Bag {
  const cpu::Kernels* isa;
  IndexKind indices;
  std::optional<Encoding> offsets;
  std::int64_t offset_stride;
  std::optional<Encoding> weights;
  std::int64_t padding;  // a row's number, or -1
  Encoding table;
  Encoding out;
  bool checks_first;     // so that a bad index or offset leaves the output as it was
  bool may_leave_range;  // on the way to a result that is within it
  DType working;
  Element identity;
  bool divides;
  // Null, or finishes a mean of wide integers from the two words of their sum.
  const cpu::ReduceKernels* integer_mean;
  Combiner of_rows;
  bool compensated;  // those totals have a second plane
  // Null, or adds plain totals of a tile of float32 rows to compensated ones, for a long bag.
  cpu::CombineKernel of_tiles;
  // Null, or takes the place of all those for bags of up to kLongestWholeBag.
  cpu::BagKernel of_whole_bags;
  bool stages_results;  // that kernel cannot write to the output as it is stored
  plan::BagNest nest;
  plan::ScratchSlots scratch;
};

struct BagData {
  const std::byte* table;
  const std::byte* indices;
  const std::byte* offsets;
  const std::byte* weights;
  std::byte* out;
  std::byte* workspace;
};

// What a task keeps in its scratch slot.
std::int64_t bag_task_bytes();

// Returns false if an index or an offset was refused.
[[nodiscard]] bool run_bag(const Bag& bag, const BagData& data, const Executor& executor);

struct BadOffset {
  std::int64_t position;
  std::int64_t value;
};
std::optional<BadOffset> first_bad_offset(const Bag& bag, const BagData& data);

}  // namespace tenfold::exec
