// Follows lines from end to end, for scans and pairs.
//
// A line is cut into pieces by its length alone. Each piece is totalled from scratch, and the
// totals merge in order. So the bits are the same whether a line keeps one lane throughout, or its
// pieces are spread over many lanes and threads.
#pragma once

#include <span>

#include "engine/operands.h"
#include "lines/run_tracks.h"

namespace tenfold::exec {

// The stride of kSecondOutput in the nest is that of the lines' saved states, of `saved_bytes`.
struct Chain : TrackedLines {
  // Sets the tiles, and all that follows `saved_bytes`.
  void schedule();
  [[nodiscard]] std::int64_t workspace_bytes() const { return table_bytes + slots.bytes(); }
  [[nodiscard]] Explanation explain() const;

  const cpu::Fold* fold;
  cpu::ScanKernel scan = nullptr;
  cpu::FinishKernel finish = nullptr;
  std::int64_t results = 0;     // that `finish` gives for a line
  std::int64_t fixed_rows = 0;  // if `absorb` has an order of arithmetic that depends on them
  std::int64_t saved_bytes;

  std::int64_t piece;
  std::int64_t pieces;
  std::int64_t in_round;  // pieces of each line that are tabled at once; 0 if they never are
  bool prefers_pieces;
  std::int64_t table_bytes;
};

// What carries lines on from one run to the next.
struct SavedStates {
  // Shows them to a run's check, after its output. Each is empty, or holds a state for every line.
  Status show(const char* name, ops::OperandCheck& check, const Chain& plan);

  std::span<const std::byte> earlier;
  std::span<std::byte> later;
  std::array<ops::Expected, 2> expected = {};
};

// The strides that Chain wants, for each axis of the input. `out` has those of the first output.
std::array<std::array<std::int64_t, 2>, kMaxRank> with_saved_states(
    const plan::ReduceOperands& operands, const std::array<std::int64_t, kMaxRank>& out,
    std::int64_t saved_bytes);

void run_chain(const Chain& plan, TrackRun& run, const SavedStates& saved, std::byte* workspace);

}  // namespace tenfold::exec
