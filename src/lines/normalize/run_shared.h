// What the tasks of a normaliser have in common: memory, and the way through a program.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "lines/normalize/run.h"
#include "lines/run_reader.h"

namespace tenfold::exec {

using cpu::LineTotals;
using cpu::NormalLines;
using cpu::NormalStage;

// Joins the totals of chunks or of parts, and keeps what the roundings lose.
struct RunningTotals {
  void add(const NormalStage& stage, const LineTotals& more, std::int64_t lines, bool is_first) {
    for (std::size_t k = 0; k < std::max<std::size_t>(stage.sums, 1); ++k) {
      for (std::size_t line = 0; line < static_cast<std::size_t>(lines); ++line) {
        const double a = is_first ? more[k][line] : totals[k][line];
        const double b = more[k][line];
        if (is_first || stage.sums == 0) {
          totals[k][line] = std::max(a, b);
          lost[k][line] = 0;
          continue;
        }
        const double sum = totals[k][line] = a + b;
        if (std::isfinite(sum)) lost[k][line] += (a - (sum - (sum - a))) + (b - (sum - a));
      }
    }
  }

  const LineTotals& finish(const NormalStage& stage, std::int64_t lines) {
    for (std::size_t k = 0; k < stage.sums; ++k) {
      for (std::size_t line = 0; line < static_cast<std::size_t>(lines); ++line)
        totals[k][line] += lost[k][line];
    }
    return totals;
  }

  LineTotals totals;
  LineTotals lost;
};

// What the tasks of a run share.
struct SharedRoom {
  SharedRoom(const Normalizing& plan, Carver& carver) {
    for (std::byte*& own : affine)
      own = carver.take(plan.shares_affine ? plan.length * size_of(plan.working) : 0);
    for (std::size_t k = 0; k < tables.size(); ++k) {
      tables[k] =
          carver.take<double>(plan.gradients[k].is_given ? plan.task_cut.count * plan.length : 0);
    }
    lines = carver.take<NormalLines>(plan.by_parts ? 1 : 0);
    of_parts = carver.take<LineTotals>(plan.by_parts ? plan.part_cut.count : 0);
    of_lines = carver.take<RunningTotals>(plan.by_parts ? 1 : 0);
  }

  std::array<std::byte*, 2> affine;
  std::array<double*, 2> tables;  // for the gradients of those, with a row for each task
  NormalLines* lines;
  LineTotals* of_parts;
  RunningTotals* of_lines;
};

// What a run settles beyond its plan.
struct NormalJob : NormalRun {
  SharedRoom shared;
  std::array<const std::byte*, 2> converted;  // the whole weight and bias, if they are shared
  bool bypasses_cache;
};

// Some members' weights or biases, in the working type.
inline const std::byte* affine_of(const NormalRun& run, std::size_t which, Range members,
                                  std::byte* buffer) {
  // Adding minus zero changes nothing.
  static constexpr std::array kNeutral = {1.0, -0.0};
  const Normalizing& plan = run.plan;
  const auto [is_given, stored, stride] = plan.affine[which];
  if (!is_given) {
    fill(*plan.isa, identity_in(*plan.isa, kNeutral[which], plan.working).data(), plan.working,
         members.count, buffer);
    return buffer;
  }
  const std::byte* const first = run.affine[which] + members.first * stride;
  if (stored.is_native(plan.working) && stride == size_of(plan.working)) return first;
  Transfer(*plan.isa, stored, plan.working).read(first, one_row({members.count, stride}), buffer);
  return buffer;
}

// Takes a tile of so many lines through its program. fold(stage) gives their totals.
template <class Fold>
void run_stages(const Normalizing& plan, std::int64_t count, NormalLines& lines, const Fold& fold) {
  constexpr int kMostRounds = 4;  // a scale and two pivots are the most that a line needs
  lines.count = count;
  lines.lanes = round_up(count, plan.across ? cpu::kTrackGroup : 1);
  lines.length = static_cast<double>(plan.length);
  lines.eps = plan.eps;
  lines.centres = plan.centres;
  lines.is_adjusted = lines.has_large_top = false;
  for (const NormalStage& stage : std::span(plan.program.stages.data(), plan.program.count)) {
    for (int round = 1; stage.conclude(fold(stage), lines, round < kMostRounds);) ++round;
  }
}

}  // namespace tenfold::exec
