// A tile's parts merge from first to last, whether one task made them all or each had its own.
#include "reduce/run/run.h"

#include "engine/tasks.h"
#include "engine/tuning.h"
#include "reduce/run/scratch.h"
#include "reduce/run/tile.h"

namespace tenfold::exec {
namespace {

// With this many tiles a thread, the last one to finish holds the others up very little.
constexpr std::int64_t kTilesPerThread = 16;

void deliver(const TileStates& total, plan::OutputRange outputs, Sink& sink) {
  total.for_each([&](const Recipe& recipe, const RecipeStates& states) {
    recipe.settle(states.own, states.tally, outputs.count);
  });
  sink.take(total, outputs);
}

// Leaves the result in `scratch.total()`, or returns false if it was cancelled.
bool reduce_parts(const Pass& pass, plan::OutputRange outputs, plan::Range parts,
                  const ReduceScratch& scratch, const Executor& executor) {
  TileReducer reducer(pass, outputs, scratch, executor);
  if (!pass.nest.scratch.merges_parts)
    return reducer.reduce(parts.first, parts.end(), scratch.total());
  if (!reducer.reduce(parts.first, parts.first + 1, scratch.total())) return false;
  for (std::int64_t part = parts.first + 1; part < parts.end(); ++part) {
    if (!reducer.reduce(part, part + 1, scratch.later_part())) return false;
    scratch.total().merge(scratch.later_part(), outputs.count);
  }
  return true;
}

void run_by_parts(const Pass& pass, const plan::Tiling& tiling, const Scratch& slots,
                  std::byte* parts, const Executor& executor, Sink& sink) {
  const plan::ReduceNest& nest = pass.nest;
  const std::int64_t tiles = tiling.tiles;
  const std::int64_t part_bytes = (nest.parts_bytes - plan::kSlotPaddingBytes) / nest.parts;
  const auto stored = [&](std::int64_t part, plan::OutputRange outputs) {
    return TileStates(pass.recipes, parts + part * part_bytes, nest.outputs, outputs.first);
  };

  // Number the tasks in the order of their memory.
  const bool parts_outermost =
      tiles > 1 && nest.steps[0].stride[plan::kInput] > nest.kept[0].stride[plan::kInput];
  const bool whole =
      run_tasks_while_true(executor, true, tiles * nest.parts, [&](std::int64_t task) {
        const std::int64_t part = parts_outermost ? task / tiles : task % nest.parts;
        const plan::OutputRange outputs =
            tiling[parts_outermost ? task % tiles : task / nest.parts];
        const ReduceScratch scratch(pass, outputs, slots);
        if (!reduce_parts(pass, outputs, {part, 1}, scratch, executor)) return false;
        stored(part, outputs).copy_from(scratch.total(), outputs.count);
        return true;
      });
  if (!whole) return;

  const bool large = nest.parts_bytes >= plan::kParallelBytes;
  const std::int64_t pieces = large ? ceil_div(std::max(executor.concurrency(), 1), tiles) : 1;
  run_tasks(executor, large, tiles * pieces, [&](std::int64_t task) {
    const plan::OutputRange tile = tiling[task / pieces];
    const std::int64_t each = round_up(ceil_div(tile.count, pieces), 16);
    const plan::OutputRange outputs = tile.piece(tile.first + task % pieces * each, each);
    if (outputs.count <= 0) return;
    const ReduceScratch scratch(pass, outputs, slots);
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
  const int threads = nest.parallel ? std::max(executor.concurrency(), 1) : 1;
  const plan::Tiling tiling = plan::tiling_for(nest, threads, kTilesPerThread);
  const Scratch slots(nest.scratch.slots, workspace, executor);
  if (nest.parts_bytes > 0 && threads > 1 && tiling.tiles < kTilesPerThread * threads) {
    return run_by_parts(pass, tiling, slots, workspace + nest.scratch.slots.bytes(), executor,
                        sink);
  }
  run_tasks_while_true(executor, nest.parallel, tiling.tiles, [&](std::int64_t task) {
    const plan::OutputRange outputs = tiling[task];
    const ReduceScratch scratch(pass, outputs, slots);
    if (!reduce_parts(pass, outputs, {0, nest.parts}, scratch, executor)) return false;
    deliver(scratch.total(), outputs, sink);
    return true;
  });
}

}  // namespace tenfold::exec
