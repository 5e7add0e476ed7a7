// A tile's parts merge from first to last, whether one task made them all or each had its own.
#include "exec/reduce.h"

#include <cstring>

#include "exec/reduce_output.h"
#include "exec/reduce_scratch.h"
#include "exec/reduce_tile.h"
#include "exec/tasks.h"

namespace tenfold::exec {
namespace {

// With this many tiles a thread, the last one to finish holds the others up very little.
constexpr std::int64_t kTilesPerThread = 16;

void copy_states(cpu::States from, cpu::States to, std::int64_t count, const ReduceTraits& traits) {
  for (std::int64_t slot = 0; slot < traits.slots; ++slot) {
    std::memcpy(to.data + slot * to.pitch, from.data + slot * from.pitch,
                static_cast<std::size_t>(count * traits.slot_bytes));
  }
}

// Leaves the result in `scratch.total()`.
void reduce_parts(const Reduction& reduction, const std::byte* in, plan::OutputRange outputs,
                  std::int64_t first, std::int64_t end, ReduceScratch& scratch) {
  const TileReducer reducer(reduction, in, outputs, scratch);
  reducer.reduce_part(first, scratch.total());
  for (std::int64_t part = first + 1; part < end; ++part) {
    reducer.reduce_part(part, scratch.later_part());
    reduction.kernels->merge(scratch.total(), scratch.later_part(), outputs.count, 0);
  }
}

void run_by_parts(const Reduction& reduction, const std::byte* in, std::byte* out,
                  std::byte* workspace, const Executor& executor) {
  const plan::ReduceNest& nest = reduction.nest;
  const ReduceTraits& traits = reduction.kernels->traits;
  const std::int64_t tiles = nest.tiling.tiles;
  const auto stored = [&](std::int64_t part, plan::OutputRange outputs) {
    const std::int64_t pitch = nest.outputs * traits.slot_bytes;
    return advanced({workspace + part * traits.slots * pitch, pitch}, outputs.first, traits);
  };

  // Number the tasks in the order of their memory.
  const bool parts_outermost =
      tiles > 1 && nest.steps[0].stride[plan::ReduceNest::kByte] > nest.kept_in[0].stride[0];
  run_tasks(executor, true, tiles * nest.parts, [&](std::int64_t task) {
    const std::int64_t part = parts_outermost ? task / tiles : task % nest.parts;
    const plan::OutputRange outputs =
        nest.tiling[parts_outermost ? task % tiles : task / nest.parts];
    ReduceScratch scratch(reduction);
    reduce_parts(reduction, in, outputs, part, part + 1, scratch);
    copy_states(scratch.total(), stored(part, outputs), outputs.count, traits);
  });

  run_tasks(executor, nest.workspace_bytes >= plan::kParallelBytes, tiles, [&](std::int64_t task) {
    const plan::OutputRange outputs = nest.tiling[task];
    ReduceScratch scratch(reduction);
    copy_states(stored(0, outputs), scratch.total(), outputs.count, traits);
    for (std::int64_t part = 1; part < nest.parts; ++part) {
      reduction.kernels->merge(scratch.total(), stored(part, outputs), outputs.count, 0);
    }
    write_results(reduction, scratch.total(), outputs, out);
  });
}

}  // namespace

void run_reduction(const Reduction& reduction, const std::byte* in, std::byte* out,
                   std::byte* workspace, const Executor& executor) {
  const plan::ReduceNest& nest = reduction.nest;
  if (nest.outputs == 0) return;
  if (nest.parallel && nest.workspace_bytes > 0) {
    const int threads = executor.concurrency();
    if (threads > 1 && nest.tiling.tiles < kTilesPerThread * threads) {
      return run_by_parts(reduction, in, out, workspace, executor);
    }
  }
  run_tasks(executor, nest.parallel, nest.tiling.tiles, [&](std::int64_t task) {
    const plan::OutputRange outputs = nest.tiling[task];
    ReduceScratch scratch(reduction);
    reduce_parts(reduction, in, outputs, 0, nest.parts, scratch);
    write_results(reduction, scratch.total(), outputs, out);
  });
}

}  // namespace tenfold::exec
