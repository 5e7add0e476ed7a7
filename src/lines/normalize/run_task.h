// One task of a normaliser: it sweeps whole tiles, or some chunks of one.
#pragma once

#include <optional>

#include "engine/tasks.h"
#include "lines/normalize/run_mover.h"
#include "lines/normalize/run_shared.h"

namespace tenfold::exec {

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
      own = carver.take(plan.is_norm() && !plan.shares_affine ? Normalizing::kLongestChunk * width
                                                              : 0);
    const bool needs_spare = (program_.keeps && !plan.across) || plan.gradients[0].is_given;
    const std::int64_t kept = plan.keeps_lines ? plan.tile_lines * plan.length : 0;
    spare_ = carver.take(needs_spare ? std::max(mover_.most_cells(), kept) * width : 0);
    if (job == nullptr) return;
    lookout_.emplace(job->executor, 16);
    keeps_in_output_ = plan.is_direct[plan::kFirstOutput] && plan.elements == plan.working &&
                       job->out != job->data[plan::kInput];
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
      run_stages(plan_, tile.count, *lines_, [&](const NormalStage& stage) -> const LineTotals& {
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
      cpu::NormalBlock block = block_of(chunk, plan_.is_gradient());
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
      cpu::NormalBlock block = block_of(chunk, true);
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
      block.bypasses_cache = job_->bypasses_cache;
      program_.write(block, *lines_);
      mover_.write(chunk);
    }
  }

 private:
  [[nodiscard]] const NormalStage& last_stage() const {
    return program_.stages[program_.count - 1];
  }

  bool is_cancelled() { return lookout_->sees_cancellation(); }

  cpu::NormalBlock block_of(Range chunk, bool is_weighted) {
    cpu::NormalBlock block = {};
    block.length = chunk.count;
    block.upcoming.fill(mover_.nothing_upcoming());
    const auto of = [&](std::size_t which) {
      return plan_.shares_affine ? job_->converted[which] + chunk.first * size_of(plan_.working)
                                 : affine_of(*job_, which, chunk, affine_[which]);
    };
    if (plan_.is_norm() && is_weighted) {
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

  // The sweeps that compute most fetch the next tile, unless that would push this one out of L2. A
  // null `stage` stands for the sweep that writes.
  void fetch_ahead(const NormalStage* stage, Range chunk, cpu::NormalBlock& block) const {
    if (!plan_.parallel) return;
    const bool is_cut = plan_.chunks() > 1;
    const bool is_last = stage == &last_stage();
    const bool writes =
        program_.keeps && (keeps_in_output_ || plan_.across) ? is_last : stage == nullptr;
    const Range next = {is_cut ? chunk.end() : 0, chunk.count};
    const bool is_large = is_cut && lines_->count * plan_.length * size_of(plan_.elements) >
                                        Normalizing::kHeldBytes / 2;
    if (is_large || plan_.by_parts) {
      block.upcoming = {mover_.upcoming(plan::kInput, next, false),
                        mover_.upcoming(plan::kOther, next, false)};
    } else if (is_last) {
      block.upcoming = {mover_.upcoming(plan::kInput, chunk, true),
                        mover_.upcoming(plan::kOther, chunk, true)};
    }
    if (writes && !job_->bypasses_cache)
      block.upcoming[1] = mover_.upcoming(plan::kFirstOutput, next, !is_cut);
  }

  void add_to_tables(Range chunk, cpu::NormalBlock block) {
    const auto add = [&](std::size_t which, cpu::Pitched<const std::byte> terms) {
      cpu::NormalBlock sweep = block;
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

}  // namespace tenfold::exec
