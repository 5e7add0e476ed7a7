// A planned moving window, and the ways to run it.
#pragma once

#include "lines/run_tracks.h"
#include "lines/window/kernels/kernels.h"

namespace tenfold::exec {

// The states of longer windows would leave L1. The second is not a power of two, so that the pieces
// of a contiguous line spread over the cache's sets.
inline constexpr std::int64_t kLongestWindowInBlocks = 512;
inline constexpr std::int64_t kWindowPiece = 144;

struct MovingWindow : TrackedLines {
  // One window ends at each of these members, of which the first `shift` give no result.
  [[nodiscard]] std::int64_t ends() const { return length + shift; }

  const cpu::WindowKernels* kernels;
  bool is_median;
  std::int64_t window;  // as far as any part of it can lie inside a line
  std::int64_t shift;

  // Each way has a function that sets these, the tiles and the slots.
  const Strategy* strategy;
  void (*run_task)(const MovingWindow& plan, const TrackRun& run, std::int64_t task,
                   std::byte* slot);
  std::int64_t task_count;
  plan::Cut stretches;  // of the ends, or for schedule_pieces of the pieces
  plan::Cut shares;     // of the lines, or for schedule_blocks of the tracks
};

// For short windows, medians among them.
void schedule_blocks(MovingWindow& plan);
// For short extremes of contiguous lines. False if it does not apply.
bool schedule_doubling(MovingWindow& plan);
// For long ones, except medians.
void schedule_pieces(MovingWindow& plan);
// For long medians.
void schedule_ranks(MovingWindow& plan);

// Up to the documented limit, as no table shares the workspace.
inline void reserve_slots(MovingWindow& plan, std::int64_t slot_bytes) {
  plan.slots = plan::scratch_slots(slot_bytes, plan.parallel ? plan.task_count : 1,
                                   plan::kMaxWorkspaceBytes);
}

}  // namespace tenfold::exec
