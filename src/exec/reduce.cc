// A tile's parts merge from first to last, whether one task made them all or each had its own.
#include "exec/reduce.h"

#include "exec/reduce_scratch.h"
#include "exec/reduce_tile.h"
#include "exec/tasks.h"

namespace tenfold::exec {
namespace {

// With this many tiles a thread, the last one to finish holds the others up very little.
constexpr std::int64_t kTilesPerThread = 16;

void deliver(const TileStates& total, plan::OutputRange outputs, Sink& sink) {
  total.for_each([&](const Member& member, const MemberStates& states) {
    member.settle(states.own, states.tally, outputs.count);
  });
  sink.take(total, outputs);
}

// Leaves the result in `scratch.total()`.
void reduce_parts(const Pass& pass, plan::OutputRange outputs, std::int64_t first, std::int64_t end,
                  ReduceScratch& scratch) {
  TileReducer reducer(pass, outputs, scratch);
  if (!pass.nest.scratch.merges_parts) return reducer.reduce(first, end, scratch.total());
  reducer.reduce(first, first + 1, scratch.total());
  for (std::int64_t part = first + 1; part < end; ++part) {
    reducer.reduce(part, part + 1, scratch.later_part());
    scratch.total().merge(scratch.later_part(), outputs.count);
  }
}

void run_by_parts(const Pass& pass, std::byte* workspace, const Executor& executor, Sink& sink) {
  const plan::ReduceNest& nest = pass.nest;
  const std::int64_t tiles = nest.tiling.tiles;
  const std::int64_t part_bytes = (nest.workspace_bytes - plan::kSlotPaddingBytes) / nest.parts;
  const auto stored = [&](std::int64_t part, plan::OutputRange outputs) {
    return TileStates(pass.members, workspace + part * part_bytes, nest.outputs, outputs.first);
  };

  // Number the tasks in the order of their memory.
  const bool parts_outermost =
      tiles > 1 && nest.steps[0].stride[plan::kInput] > nest.kept[0].stride[plan::kInput];
  run_tasks(executor, true, tiles * nest.parts, [&](std::int64_t task) {
    const std::int64_t part = parts_outermost ? task / tiles : task % nest.parts;
    const plan::OutputRange outputs =
        nest.tiling[parts_outermost ? task % tiles : task / nest.parts];
    ReduceScratch scratch(pass, outputs);
    reduce_parts(pass, outputs, part, part + 1, scratch);
    stored(part, outputs).copy_from(scratch.total(), outputs.count);
  });

  run_tasks(executor, nest.workspace_bytes >= plan::kParallelBytes, tiles, [&](std::int64_t task) {
    const plan::OutputRange outputs = nest.tiling[task];
    ReduceScratch scratch(pass, outputs);
    const TileStates total = scratch.total();
    total.copy_from(stored(0, outputs), outputs.count);
    for (std::int64_t part = 1; part < nest.parts; ++part) {
      total.merge(stored(part, outputs), outputs.count);
    }
    deliver(total, outputs, sink);
  });
}

}  // namespace

void run_pass(const Pass& pass, std::byte* workspace, const Executor& executor, Sink& sink) {
  const plan::ReduceNest& nest = pass.nest;
  if (nest.outputs == 0) return;
  if (nest.parallel && nest.workspace_bytes > 0) {
    const int threads = executor.concurrency();
    if (threads > 1 && nest.tiling.tiles < kTilesPerThread * threads) {
      return run_by_parts(pass, workspace, executor, sink);
    }
  }
  run_tasks(executor, nest.parallel, nest.tiling.tiles, [&](std::int64_t task) {
    const plan::OutputRange outputs = nest.tiling[task];
    ReduceScratch scratch(pass, outputs);
    reduce_parts(pass, outputs, 0, nest.parts, scratch);
    deliver(scratch.total(), outputs, sink);
  });
}

}  // namespace tenfold::exec
