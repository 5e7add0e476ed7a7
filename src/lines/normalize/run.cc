#include "lines/normalize/run.h"

#include "engine/scratch.h"
#include "lines/normalize/run_task.h"

namespace tenfold::exec {
namespace {

template <class Use>
bool run_normal_tasks(const NormalJob& job, const Scratch& scratch, std::int64_t count,
                      const Use& use) {
  return run_tasks_until_cancelled(job.executor, job.plan.parallel, count,
                                   [&](std::int64_t number) {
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
    run_stages(plan, tile.count, *shared.lines, [&](const NormalStage& stage) -> const LineTotals& {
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

}  // namespace

void run_normalizing(const NormalRun& run, std::byte* workspace) {
  const Normalizing& plan = run.plan;
  const runtime::DefaultFloatMode mode;
  Carver carver(aligned(workspace));
  const bool bypasses_cache = reinterpret_cast<std::uintptr_t>(run.out) % kCacheLine == 0 &&
                              run.out != run.data[plan::kInput] &&
                              should_bypass_cache(run.out, plan.bypass.middle);
  NormalJob job = {run, SharedRoom(plan, carver), {}, bypasses_cache};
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
