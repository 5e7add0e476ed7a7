// A planned top-k. The best elements are those with the least keys.
#pragma once

#include "engine/plan_scratch.h"
#include "lines/select/run_keys.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct TopK : KeyedLines {
  // Sets all that follows `strides`, from what precedes it.
  void schedule();
  [[nodiscard]] std::int64_t workspace_bytes() const { return parts_bytes + slots.bytes(); }
  // The lines that are under way at once.
  [[nodiscard]] std::int64_t abreast() const { return chunk < nest.members.size() ? together : 1; }

  KeyPlan keys;  // wide enough for the number of any member
  std::int64_t k;
  bool sorted;
  std::array<Encoding, 2> outs;         // the values, and the indices
  std::array<std::int64_t, 2> strides;  // from one of a line's results to the next

  bool in_lanes;
  std::int64_t chunk;     // members that are read at once
  std::int64_t together;  // lines that are packed at once
  plan::Cut line_cut;
  plan::Cut part_cut;  // of the members, if the lines are too few for the threads
  bool parallel;
  std::int64_t parts_bytes;
  plan::ScratchSlots slots;

 private:
  // Sets `in_lanes`, `chunk` and `together`.
  void choose_chunks();
};

struct TopKRun {
  const TopK& plan;
  plan::PerOperand<const std::byte*> data;
  std::array<std::byte*, 2> outs;
  const Executor& executor;
};

void run_top_k(const TopKRun& run, std::byte* workspace);

}  // namespace tenfold::exec
