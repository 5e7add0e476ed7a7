#include "lines/normalize/run.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/scratch.h"
#include "engine/strategies.h"
#include "engine/tasks.h"
#include "lines/normalize/run_mover.h"

namespace tenfold::exec {
namespace {

using cpu::LineTotals;
using cpu::NormalBlock;
using cpu::NormalLines;
using cpu::NormalStage;
using plan::kFirstOutput;
using plan::kInput;
using plan::kOther;

// A scale and two pivots are the most that a line needs.
constexpr int kMostRounds = 4;
constexpr std::int64_t kTileBytes = 8 << 10;
// Up to this much of a tile stays in L2 from one sweep to the next.
constexpr std::int64_t kHeldBytes = 512 << 10;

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

// Some members' weights or biases, in the working type.
const std::byte* affine_of(const NormalRun& run, std::size_t which, Range members,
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

void begin(const Normalizing& plan, std::int64_t count, NormalLines& lines) {
  lines.count = count;
  lines.length = static_cast<double>(plan.length);
  lines.eps = plan.eps;
  lines.centres = plan.centres;
  lines.is_adjusted = false;
}

// Takes a tile through its program. fold(stage) gives the totals of its lines.
template <class Fold>
void run_stages(const Normalizing& plan, NormalLines& lines, const Fold& fold) {
  for (const NormalStage& stage : std::span(plan.program.stages.data(), plan.program.count)) {
    for (int round = 1; stage.conclude(fold(stage), lines, round < kMostRounds);) ++round;
  }
}

// What a run settles beyond its plan.
struct NormalJob : NormalRun {
  SharedRoom shared;
  std::array<const std::byte*, 2> converted;  // the whole weight and bias, if they are shared
  bool bypasses_cache;
};

class NormalTask {
 public:
  // With no `job` it only measures its buffers.
  NormalTask(const Normalizing& plan, const NormalJob* job, Carver& carver)
      : plan_(plan), program_(plan.program), job_(job), mover_(plan, job, carver) {
    const std::int64_t width = size_of(plan.working);
    const bool is_cut = plan.chunks() > 1;
    lines_ = carver.take<NormalLines>(1);
    of_chunk_ = carver.take<LineTotals>(1);
    of_part_ = carver.take<RunningTotals>(is_cut ? 1 : 0);
    of_lines_ = carver.take<RunningTotals>(is_cut ? 1 : 0);
    for (std::byte*& own : affine_)
      own = carver.take(plan.is_norm() && !plan.shares_affine ? plan.kLongestChunk * width : 0);
    const bool needs_spare = (program_.keeps && !plan.across) || plan.gradients[0].is_given;
    const std::int64_t kept = plan.keeps_lines ? plan.tile_lines * plan.length : 0;
    spare_ = carver.take(needs_spare ? std::max(mover_.most_cells(), kept) * width : 0);
    if (job == nullptr) return;
    lookout_.emplace(job->executor, 16);
    mover_.bypasses_cache = job->bypasses_cache;
    keeps_in_output_ = plan.is_direct[kFirstOutput] && !job->bypasses_cache &&
                       plan.elements == plan.working && job->out != job->data[kInput];
  }

  void run_lines(std::int64_t task) {
    for (std::size_t k = 0; k < 2; ++k) {
      if (!plan_.gradients[k].is_given) continue;
      tables_[k] = job_->shared.tables[k] + task * plan_.length;
      std::fill_n(tables_[k], plan_.length, 0);
    }
    const Range all = plan_.task_cut[task];
    for (Range tile = {all.first, 0}; tile.end() < all.end() && !is_cancelled();) {
      tile = next_tile(plan_, all.piece(tile.end(), all.count));
      choose(tile, lines_);
      begin(plan_, tile.count, *lines_);
      run_stages(plan_, *lines_, [&](const NormalStage& stage) -> const LineTotals& {
        if (plan_.part_cut.count == 1) return fold(stage, plan_.part_cut[0]);
        for (std::int64_t part = 0; part < plan_.part_cut.count; ++part)
          of_lines_->add(stage, fold(stage, plan_.part_cut[part]), tile.count, part == 0);
        return of_lines_->finish(stage, tile.count);
      });
      write({0, plan_.chunks()});
    }
  }

  static Range next_tile(const Normalizing& plan, Range rest) {
    const std::int64_t run = plan.nest.lines.innermost().extent;
    const bool may_cross = plan.lists_lines || plan.nest.lines.rank() <= 1;
    return rest.piece(rest.first, may_cross ? plan.tile_lines
                                            : std::min(plan.tile_lines, run - rest.first % run));
  }

  void choose(Range tile, NormalLines* lines) {
    mover_.choose(tile);
    lines_ = lines;
  }

  const LineTotals& fold(const NormalStage& stage, Range chunks) {
    for (std::int64_t number = chunks.first; number < chunks.end(); ++number) {
      const Range chunk = plan_.chunk(number);
      NormalBlock block = block_of(chunk);
      mover_.read(chunk, block);
      if (program_.keeps) block.out = room_to_keep(chunk);
      fetch_ahead(&stage, chunk, block);
      stage.fold(block, *lines_, *of_chunk_);
      if (chunks.count == 1) return *of_chunk_;
      of_part_->add(stage, *of_chunk_, lines_->count, number == chunks.first);
      if (is_cancelled()) break;
    }
    return of_part_->finish(stage, lines_->count);
  }

  void write(Range chunks) {
    for (std::int64_t number = chunks.first; number < chunks.end() && !is_cancelled(); ++number) {
      const Range chunk = plan_.chunk(number);
      NormalBlock block = block_of(chunk);
      if (program_.keeps) {
        if (!keeps_in_output_ && !plan_.keeps_lines) fold(last_stage(), {number, 1});
        const auto [kept, pitch] = room_to_keep(chunk);
        block.in = {kept, pitch};
      } else {
        mover_.read(chunk, block);
      }
      if (plan_.has_tables()) add_to_tables(chunk, block);
      block.out = mover_.room_for_results(chunk);
      fetch_ahead(nullptr, chunk, block);
      program_.write(block, *lines_);
      mover_.write(chunk);
    }
  }

 private:
  [[nodiscard]] const NormalStage& last_stage() const { return program_.stages[program_.count - 1]; }

  bool is_cancelled() { return lookout_->sees_cancellation(); }

  NormalBlock block_of(Range chunk) {
    NormalBlock block = {};
    block.length = chunk.count;
    const auto of = [&](std::size_t which) {
      return plan_.shares_affine ? job_->converted[which] + chunk.first * size_of(plan_.working)
                                 : affine_of(*job_, which, chunk, affine_[which]);
    };
    if (plan_.is_norm()) {
      block.weight = of(0);
      block.bias = of(1);
    }
    return block;
  }

  [[nodiscard]] cpu::Pitched<std::byte> room_to_keep(Range chunk) const {
    if (keeps_in_output_ || plan_.across) return mover_.room_for_results(chunk);
    if (!plan_.keeps_lines) return mover_.in_buffer(spare_, chunk.count);
    return mover_.in_buffer(spare_ + chunk.first * size_of(plan_.working), plan_.length);
  }

  // The sweep that computes most fetches the next tile, unless that would not stay in cache. A null
  // `stage` stands for the sweep that writes.
  void fetch_ahead(const NormalStage* stage, Range chunk, NormalBlock& block) const {
    if (!plan_.parallel) return;
    const bool is_cut = plan_.chunks() > 1;
    const Range next = {is_cut ? chunk.end() : 0, chunk.count};
    const bool is_softmax = !plan_.is_norm() && !plan_.is_gradient();
    if (plan_.by_parts || lines_->count * plan_.length * size_of(plan_.elements) > 2 * kHeldBytes) {
      const bool writes = stage == nullptr || (stage == &last_stage() && program_.keeps && keeps_in_output_);
      block.upcoming[0] = mover_.upcoming(kInput, next, false);
      block.upcoming[1] = mover_.upcoming(writes ? kFirstOutput : kOther, next, false);
    } else if (stage == (is_softmax ? &last_stage() : nullptr)) {
      block.upcoming[0] = mover_.upcoming(kInput, chunk, true);
      block.upcoming[1] = plan_.is_gradient() ? mover_.upcoming(kOther, chunk, true)
                                              : mover_.upcoming(kFirstOutput, next, !is_cut);
    } else if (stage == &last_stage() && plan_.is_gradient()) {
      block.upcoming[0] = mover_.upcoming(kFirstOutput, chunk, false);
    }
  }

  void add_to_tables(Range chunk, NormalBlock block) {
    const auto add = [&](std::size_t which, cpu::Pitched<const std::byte> terms) {
      NormalBlock sweep = block;
      sweep.in = terms;
      sweep.out = {reinterpret_cast<std::byte*>(tables_[which] + chunk.first), 0};
      program_.add_lines(sweep, *lines_);
    };
    if (plan_.gradients[1].is_given) add(1, block.other);
    if (!plan_.gradients[0].is_given) return;
    block.out = mover_.in_buffer(spare_, chunk.count);
    program_.write_products(block, *lines_);
    add(0, {block.out.data, block.out.pitch});
  }

  const Normalizing& plan_;
  const cpu::NormalProgram& program_;
  const NormalJob* job_;
  BlockMover mover_;
  NormalLines* lines_;
  LineTotals* of_chunk_;
  RunningTotals* of_part_;
  RunningTotals* of_lines_;
  std::array<std::byte*, 2> affine_;
  std::byte* spare_;
  std::array<double*, 2> tables_ = {};
  bool keeps_in_output_ = false;
  std::optional<Lookout> lookout_;
};

template <class Use>
bool run_normal_tasks(const NormalJob& job, const Scratch& scratch, std::int64_t count,
                      const Use& use) {
  return run_tasks_until_cancelled(job.executor, job.plan.parallel, count, [&](std::int64_t number) {
    const Slot slot(scratch);
    Carver carver(slot.data());
    NormalTask task(job.plan, &job, carver);
    use(task, number);
  });
}

void run_by_parts(const NormalJob& job, const Scratch& scratch) {
  const Normalizing& plan = job.plan;
  const SharedRoom& shared = job.shared;
  for (Range tile = {0, 0}; tile.end() < plan.lines && !job.executor.cancelled();) {
    tile = NormalTask::next_tile(plan, {tile.end(), plan.lines - tile.end()});
    const auto on_each_part = [&](const auto& use) {
      run_normal_tasks(job, scratch, plan.part_cut.count, [&](NormalTask& task, std::int64_t part) {
        task.choose(tile, shared.lines);
        use(task, part);
      });
    };
    begin(plan, tile.count, *shared.lines);
    run_stages(plan, *shared.lines, [&](const NormalStage& stage) -> const LineTotals& {
      on_each_part([&](NormalTask& task, std::int64_t part) {
        const LineTotals& found = task.fold(stage, plan.part_cut[part]);
        for (std::size_t k = 0; k < found.size(); ++k)
          std::copy_n(found[k].begin(), tile.count, shared.of_parts[part][k].begin());
      });
      for (std::int64_t part = 0; part < plan.part_cut.count; ++part)
        shared.of_lines->add(stage, shared.of_parts[part], tile.count, part == 0);
      return shared.of_lines->finish(stage, tile.count);
    });
    on_each_part([&](NormalTask& task, std::int64_t part) { task.write(plan.part_cut[part]); });
  }
}

void join_tables(const NormalJob& job) {
  const Normalizing& plan = job.plan;
  const plan::Cut pieces = plan::cut(plan.length, 512, 8);
  run_tasks_until_cancelled(job.executor, plan.parallel, 2 * pieces.count, [&](std::int64_t task) {
    const auto which = static_cast<std::size_t>(task % 2);
    const auto [is_given, stored, stride] = plan.gradients[which];
    if (!is_given) return;
    const auto [first, count] = pieces[task / 2];
    double* const totals = job.shared.tables[which] + first;
    for (std::int64_t row = 1; row < plan.task_cut.count; ++row) {
      for (std::int64_t i = 0; i < count; ++i) totals[i] += totals[row * plan.length + i];
    }
    Transfer(*plan.isa, stored, DType::kFloat64)
        .write(reinterpret_cast<const std::byte*>(totals), job.gradients[which] + first * stride,
               one_row({count, stride}));
  });
}

void choose_tiles(Normalizing& work) {
  const DType in = work.nest.stored[kInput].dtype;
  const bool is_narrow = fits_float32(in) && fits_float32(work.out.dtype) &&
                         fits_float32(work.nest.stored[kOther].dtype);
  const std::int64_t run = work.nest.lines.innermost().extent;
  const bool side_by_side = work.nest.lie_side_by_side();
  work.across = work.length < cpu::kLeastAlong || (side_by_side && run >= 8);
  work.working = is_narrow ? DType::kFloat32 : DType::kFloat64;
  const bool has_own_kernels = is_half(in) && in == work.out.dtype && !work.across &&
                               !work.masked && !work.is_gradient();
  work.elements = has_own_kernels ? in : work.working;

  const std::int64_t bytes = work.chunk(0).count * size_of(work.elements);
  std::int64_t lines = std::max<std::int64_t>(kTileBytes / bytes, work.has_tables() ? 4 : 1);
  if (work.across) {
    // Longer stretches of a row draw more from memory.
    const std::int64_t wanted = side_by_side ? 256 / size_of(in) : 0;
    lines = std::max(2 * lines, std::min(wanted, kHeldBytes / bytes));
    lines = std::max(round_down(lines, cpu::kTrackGroup), cpu::kTrackGroup);
  } else if (side_by_side) {
    lines = std::max(lines, run);
  }
  work.tile_lines = std::min({lines, std::int64_t{cpu::kMostNormalLines}, std::max<std::int64_t>(work.lines, 1)});
  work.lists_lines = work.nest.lines.rank() > 1 && 2 * run <= work.tile_lines;
  const auto is_direct = [&](Encoding stored, std::int64_t step) {
    return !work.across && !work.lists_lines && !work.masked && stored.is_native(work.elements) &&
           step == size_of(work.elements);
  };
  for (const std::size_t array : {kInput, kOther}) {
    work.is_direct[array] =
        is_direct(work.nest.stored[array], work.nest.members.innermost().stride[array]);
  }
  work.is_direct[kFirstOutput] = is_direct(work.out, work.out_step);
}

}  // namespace

void Normalizing::schedule() {
  constexpr std::int64_t kMostParts = 128;
  constexpr std::int64_t kFewTiles = 8;
  const std::int64_t count = std::max<std::int64_t>((length - cpu::kLeastAlong) / kChunk + 1, 1);
  part_cut = plan::cut(count, std::max<std::int64_t>(ceil_div(count, kMostParts), 2));
  choose_tiles(*this);
  program = isa->normal.program(kind, elements, across);
  if (!is_direct[kFirstOutput] || program.keeps) bypass = {};

  const plan::LineWork work(lines, length, is_norm() ? 1 : 2);
  parallel = work.parallel;
  by_parts = part_cut.count >= kFewTiles && lines < kFewTiles * tile_lines && !has_tables();
  keeps_lines = chunks() == 1 || (!across && !by_parts &&
                                  length <= kHeldBytes / tile_lines / size_of(working));
  shares_affine = is_norm() && length <= kHeldBytes / size_of(working);
  std::int64_t in_task = std::max<std::int64_t>(work.in_task / work.of_line, 1);
  if (has_tables()) {
    // Each task has tables of its own, which must be worth their joining.
    const std::int64_t most = std::clamp<std::int64_t>((256 << 10) / length, 1, kMostParts);
    in_task = std::max({in_task, ceil_div(lines, most), std::int64_t{16}});
  }
  task_cut = plan::cut(lines, in_task, tile_lines);

  Carver shared;
  const SharedRoom room(*this, shared);
  shared_bytes = shared.used() + kCacheLine;
  Carver own;
  const NormalTask task(*this, nullptr, own);
  slots = plan::scratch_slots(own.used(),
                              parallel ? (by_parts ? part_cut.count : task_cut.count) : 1,
                              plan::kMaxWorkspaceBytes / 8 * 5);
}

Explanation Normalizing::explain() const {
  const Strategy whole = across ? strategy::kSweepsAcross : strategy::kSweepsAlong;
  return {.strategy = by_parts ? strategy::kSweptParts : whole,
          .packs = !is_direct[kInput] || !is_direct[kFirstOutput],
          .parts = part_cut.count,
          .tasks = by_parts ? part_cut.count : task_cut.count,
          .parallel = parallel};
}

void run_normalizing(const NormalRun& run, std::byte* workspace) {
  const Normalizing& plan = run.plan;
  const runtime::DefaultFloatMode mode;
  Carver carver(aligned(workspace));
  NormalJob job = {run,
                   SharedRoom(plan, carver),
                   {},
                   run.out != run.data[kInput] && should_bypass_cache(run.out, plan.bypass.middle)};
  for (std::size_t k = 0; k < 2 && plan.shares_affine; ++k)
    job.converted[k] = affine_of(run, k, {0, plan.length}, job.shared.affine[k]);
  const Scratch scratch(plan.slots, workspace + plan.shared_bytes, run.executor);
  if (plan.by_parts) return run_by_parts(job, scratch);
  const bool is_done =
      run_normal_tasks(job, scratch, plan.task_cut.count,
                       [](NormalTask& task, std::int64_t number) { task.run_lines(number); });
  if (is_done && plan.has_tables()) join_tables(job);
}

}  // namespace tenfold::exec
