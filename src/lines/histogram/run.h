// A planned histogram, in one or two dimensions, or a count of integers.
//
// A line is cut into parts by its length and its bins alone. Each part has a table of its own, and
// the tables are added in order, so totals of weights have the same bits on any threads.
#pragma once

#include "engine/plan_scratch.h"
#include "lines/histogram/run_edges.h"
#include "lines/run_reader.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

struct Histogram {
  // Sets all that follows `out_steps`, and may narrow the counter.
  void schedule();
  [[nodiscard]] std::int64_t workspace_bytes() const { return shared_bytes + slots.bytes(); }
  [[nodiscard]] std::int64_t task_count() const {
    return line_cut.count * (spreads_parts ? part_cut.count : 1);
  }

  const char* name;
  const cpu::Kernels* isa;
  std::size_t dimensions;  // 0 for integers that are their own bins
  std::array<BinAxis, 2> axes;
  std::array<plan::LineNest, 2> nests;  // the first has the mask and the weights too
  std::int64_t bins;                    // in all
  bool masked;
  bool inverts_mask;
  bool weighted;
  DType counter;
  Encoding out;
  std::array<std::int64_t, 2> out_steps;  // between the rows of a grid of bins, and along them

  std::int64_t copies;
  std::int64_t piece;  // members that are read at once
  std::int64_t together;
  plan::Cut line_cut;
  plan::Cut part_cut;
  bool spreads_parts;  // over tasks, and not only the lines
  bool parallel;
  std::int64_t shared_bytes;
  plan::ScratchSlots slots;
};

struct HistogramRun {
  const Histogram& plan;
  plan::PerOperand<const std::byte*> data;
  const std::byte* other;
  std::array<const std::byte*, 2> edges;
  std::byte* out;
  const Executor& executor;
};

Status run_histogram(const HistogramRun& run, std::byte* workspace);

}  // namespace tenfold::exec
