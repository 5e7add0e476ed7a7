// Extremes of short windows along lines that are contiguous, both in the input and in the output.
#include "lines/window/run.h"

namespace tenfold::exec {
namespace {

// With the input and the output, the keys stay in L1.
constexpr std::int64_t kResultBytesAtOnce = 8 << 10;

void run_doubling(const MovingWindow& plan, const TrackRun& run, std::int64_t task,
                  std::byte* slot) {
  const Range stretch = plan.stretches.peel(task);
  const Range lines = plan.shares[task];
  const std::int64_t width = size_of(plan.working);
  plan::Cursor line(plan.nest.lines, lines.first);
  for (std::int64_t done = 0; done < lines.count; ++done, line.advance()) {
    for (const Range piece : stretch.pieces(kResultBytesAtOnce / width)) {
      // A short one at the end takes some of the results before it again.
      const std::int64_t count = std::max(piece.count, cpu::kTrackGroup);
      const std::int64_t first = piece.end() - count;
      const std::int64_t reach = first + plan.shift - plan.window + 1;
      const std::int64_t from = std::max<std::int64_t>(reach, 0);
      plan.kernels->doubling(
          plan.options,
          {plan.window, run.data[plan::kInput] + line.offset(plan::kInput) + from * width,
           from - reach, std::min(first + count + plan.shift, plan.length) - from,
           run.out + line.offset(plan::kFirstOutput) + first * width, count, slot});
    }
  }
}

}  // namespace

bool schedule_doubling(MovingWindow& plan) {
  constexpr std::int64_t kShortestLine = 192;  // for shorter ones, a pass costs too much to start
  const std::int64_t width = size_of(plan.working);
  if (plan.kernels->doubling == nullptr || plan.masked || plan.length < kShortestLine ||
      !plan.nest.stored[plan::kInput].is_native(plan.working) ||
      !plan.out.is_native(plan.working) ||
      plan.nest.members.innermost().stride[plan::kInput] != width || plan.out_step != width)
    return false;
  plan.strategy = &strategy::kDoubledWindows;
  plan.run_task = run_doubling;
  // Stretches are few, or else long beside their number, so the last has a vector of results too.
  constexpr std::int64_t kMostStretches = 4096;
  plan.stretches =
      plan::cut(plan.length, std::max(plan::kTrackTaskElements, plan.length / kMostStretches));
  plan.shares = plan::cut(plan.lines, plan::kTrackTaskElements / plan.stretches.size);
  plan.task_count = plan.shares.count * plan.stretches.count;
  reserve_slots(plan, kResultBytesAtOnce + plan.window * width + cpu::kDoublingPadding);
  return true;
}

}  // namespace tenfold::exec
