// A task is a whole tile, or one part of a tile if the tiles are too few for the threads. Either
// way the parts merge from first to last, so the bits are the same.
#include "reduce/run/run.h"

#include "engine/tasks.h"
#include "engine/tuning.h"
#include "reduce/run/tile.h"

namespace tenfold::exec {
namespace {

// With this many tiles a thread, the last one to finish holds the others up very little.
constexpr std::int64_t kTilesPerThread = 16;

void deliver(const TileStates& total, Range outputs, Sink sink) {
  total.for_each([&](const Recipe& recipe, const RecipeStates& states) {
    recipe.settle(states, outputs.count);
    sink({recipe, states}, outputs);
  });
}

void run_by_parts(const Pass& pass, const plan::Tiling& tiling, const Scratch& slots,
                  std::byte* parts, const Executor& executor, Sink sink) {
  const plan::ReduceNest& nest = pass.nest;
  const std::int64_t tiles = tiling.tiles;
  const std::int64_t part_bytes = (nest.parts_bytes - plan::kSlotPaddingBytes) / nest.parts;
  const auto stored = [&](std::int64_t part, Range outputs) {
    return TileStates(pass.recipes, parts + part * part_bytes, nest.outputs, outputs.first);
  };

  const bool whole =
      run_tasks_while_true(executor, true, tiles * nest.parts, [&](std::int64_t task) {
        const std::int64_t part = nest.parts_outermost ? task / tiles : task % nest.parts;
        const Range outputs = tiling[nest.parts_outermost ? task % tiles : task / nest.parts];
        return reduce_tile(pass, outputs, {part, 1}, slots, executor,
                           [&](const TileStates& states) {
                             stored(part, outputs).copy_from(states, outputs.count);
                           });
      });
  if (!whole) return;

  // Each tile is cut into enough pieces for every thread to merge some.
  const bool large = nest.parts_bytes >= plan::kParallelBytes;
  const std::int64_t pieces = large ? ceil_div(std::max(executor.concurrency(), 1), tiles) : 1;
  run_tasks(executor, large, tiles * pieces, [&](std::int64_t task) {
    const Range tile = tiling[task / pieces];
    const std::int64_t each = round_up(ceil_div(tile.count, pieces), 16);
    const Range outputs = tile.piece(tile.first + task % pieces * each, each);
    if (outputs.count <= 0) return;
    const Slot slot(slots);
    const TileStates total(pass.recipes, slot.data(), outputs.count);
    total.copy_from(stored(0, outputs), outputs.count);
    for (std::int64_t part = 1; part < nest.parts; ++part) {
      total.merge(stored(part, outputs), outputs.count);
    }
    deliver(total, outputs, sink);
  });
}

}  // namespace

void run_pass(const Pass& pass, std::byte* workspace, const Executor& executor, Sink sink) {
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
    const Range outputs = tiling[task];
    return reduce_tile(pass, outputs, {0, nest.parts}, slots, executor,
                       [&](const TileStates& states) { deliver(states, outputs, sink); });
  });
}

}  // namespace tenfold::exec
