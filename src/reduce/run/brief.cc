#include "reduce/run/brief.h"

#include "engine/tasks.h"
#include "reduce/run/tile.h"

namespace tenfold::exec {
namespace {

// Sets the tile's blocks and columns to as many of the next `left` outputs as one call can take,
// and moves the cursor past them.
void take_outputs(const plan::Nest<kOperands>& kept, std::int64_t columns, std::int64_t left,
                  plan::Cursor<kOperands>& cursor, cpu::BriefTile& tile) {
  const std::int64_t most = std::min(left, kMaxBriefOutputs);
  const std::int64_t count = std::min(cursor.run(), most);
  tile.columns = columns == 1 ? 1 : count;
  tile.blocks = {columns == 1 ? count : 1, kept.innermost().stride[kInput]};
  if (columns > 1 && count == columns && kept.rank() > 1) {
    const std::int64_t fitting = most / columns;
    tile.blocks = {
        std::min(cursor.runs(), fitting > 8 && most < left ? round_down(fitting, 8) : fitting),
        kept[kept.rank() - 2].stride[kInput]};
    cursor.skip_runs(tile.blocks.count - 1);
  }
  cursor.advance(count);
}

}  // namespace

void run_brief(const Pass& pass, const Brief& brief, const cpu::Finishing& how, std::byte* results,
               std::byte* workspace, const Executor& executor, Sink sink) {
  const plan::ReduceNest& nest = pass.nest;
  const cpu::ReduceKernels& kernels = *pass.recipes[0].kernels;
  const std::int64_t columns = brief.plan.columns;
  const Scratch slots(nest.scratch.slots, workspace, executor);
  const auto the_usual_way = [&](Range outputs) {
    for (const Range tile : outputs.pieces(nest.tiling.width)) {
      if (!reduce_tile(pass, tile, {0, 1}, slots, executor,
                       [&](const TileStates& states, bool) { deliver(states, tile, sink); }))
        return false;
    }
    return true;
  };
  run_tasks_while_true(executor, nest.parallel, brief.plan.tasks.count, [&](std::int64_t task) {
    const Range outputs = brief.plan.tasks[task];
    plan::Cursor cursor(nest.kept, outputs.first);
    cpu::BriefTile tile = {nullptr,      {},  0,      nest.reduced, nest.run.stride[kInput],
                           kernels.flip, how, nullptr};
    for (Range some = {outputs.first, 0}; some.end() < outputs.end();) {
      tile.data = pass.data[kInput] + nest.origin[kInput] + cursor.offset(kInput);
      tile.out = results + some.end() * brief.result_bytes;
      take_outputs(nest.kept, columns, outputs.end() - some.end(), cursor, tile);
      some = {some.end(), tile.blocks.count * tile.columns};
      // The end of a long row may be too narrow for the kernel.
      const bool fits =
          tile.columns == columns || tile.columns * size_of(kernels.traits.input) >= kBriefRowBytes;
      if (!(fits && brief.kernel->reduce(tile)) && !the_usual_way(some)) return false;
    }
    return true;
  });
}

}  // namespace tenfold::exec
