// A task is a whole tile, or one part of a tile if the tiles are too few for the threads. Either
// way the parts merge from first to last, so the bits are the same.
#include "reduce/run/run.h"

#include <atomic>
#include <limits>

#include "engine/tasks.h"
#include "engine/transfer.h"
#include "engine/tuning.h"
#include "reduce/run/tile.h"

namespace tenfold::exec {
namespace {

// With this many tiles a thread, the last one to finish holds the others up very little.
constexpr std::int64_t kTilesPerThread = 16;

bool deliver_if_certain(const Pass& pass, const TileStates& total, Range outputs, Sink sink) {
  if (pass.checked != nullptr) {
    const Finished finished(pass.recipes[0], total.only());
    cpu::Finishing how = *pass.checked;
    how.counts = finished.counts;
    if (!finished.recipe.kernels->are_certain(finished.states, outputs.count, how)) return false;
  }
  deliver(total, outputs, sink);
  return true;
}

Pass without_estimates(Pass pass) {
  pass.checked = nullptr;
  return pass;
}

// Whether the Row kernel can take each output's run where it lies, with nothing beside it.
bool has_plain_rows(const Pass& pass) {
  const Recipe& recipe = pass.recipes[0];
  return pass.nest.form == plan::Form::kRow && pass.nest.kept.rank() <= 1 &&
         pass.nest.folded.lanes == 1 && pass.recipes.size() == 1 && !recipe.route.packs &&
         !recipe.masked && recipe.partner == PartnerIs::kNone && !recipe.has_initial;
}

// Reduces so many elements from the start of each of those rows.
TileStates reduce_plain_rows(const Pass& pass, std::int64_t length, std::byte* room) {
  const plan::ReduceNest& nest = pass.nest;
  const Recipe& recipe = pass.recipes[0];
  const TileStates states(pass.recipes, room, nest.outputs);
  cpu::Tile tile;  // GCC would clear a braced one first, with a slow instruction
  tile.data = pass.data[kInput] + nest.origin[kInput];
  tile.rows = {nest.outputs, nest.kept.innermost().stride[kInput]};
  tile.length = length;
  tile.key = nest.origin[plan::kKey];
  tile.key_step = nest.run.stride[plan::kKey];
  tile.first = true;
  tile.flip = recipe.kernels->flip;
  tile.zero_point = pass.zero_point;
  tile.concludes = recipe.narrows;
  recipe.kernels->row(tile, states.only().own);
  return states;
}

// Looks at the start of a single long row, where an answer is most likely, before threads are
// woken.
bool is_settled_at_once(const Pass& pass, Sink sink) {
  constexpr std::int64_t kBytes = 2048;
  const cpu::ReduceKernels& kernels = *pass.recipes[0].kernels;
  const std::int64_t length = kBytes / size_of(kernels.traits.input);
  if (pass.nest.outputs > 1 || pass.nest.run.extent < 16 * length || !has_plain_rows(pass))
    return false;
  Buffer<4 * plan::kSlotPaddingBytes> room;
  const runtime::DefaultFloatMode mode;
  const TileStates states = reduce_plain_rows(pass, length, room.data());
  if (!kernels.are_settled(states.only().own, 1, length)) return false;
  deliver(states, {0, 1}, sink);
  return true;
}

// For so small a job, tasks and tiles would take longer than the kernel does.
bool is_one_call(const Pass& pass) {
  constexpr std::int64_t kMostElements = 4096;
  const plan::ReduceNest& nest = pass.nest;
  return nest.reduced > 0 && nest.outputs * nest.reduced <= kMostElements &&
         nest.tiling.tiles == 1 && nest.steps.rank() == 0 && has_plain_rows(pass);
}

// For each tile, the parts that its results still need once one has settled them. That is this part
// alone, unless an earlier one could have a lower key.
class NeededParts {
 public:
  NeededParts(const Pass& pass, std::int64_t tiles, std::int64_t parts)
      : parts_(parts),
        tiles_(pass.stops_early ? std::min(tiles, plan::kPlentyOfTiles) : 0),
        keyed_(pass.recipes[0].kernels->traits.keyed) {
    for (std::int64_t tile = 0; tile < tiles_; ++tile) at(tile) = kNone;
  }

  void settle(std::int64_t tile, std::int64_t part) {
    if (tile >= tiles_) return;
    std::int16_t first = at(tile);
    while (part < first &&
           !at(tile).compare_exchange_weak(first, static_cast<std::int16_t>(part))) {
    }
  }

  Range operator[](std::int64_t tile) {
    const std::int64_t first = tile < tiles_ ? at(tile).load() : kNone;
    if (first == kNone) return {0, parts_};
    return keyed_ ? Range{0, first + 1} : Range{first, 1};
  }

 private:
  static constexpr std::int16_t kNone = std::numeric_limits<std::int16_t>::max();

  std::atomic<std::int16_t>& at(std::int64_t tile) {
    return first_settled_[static_cast<std::size_t>(tile)];
  }

  std::int64_t parts_;
  std::int64_t tiles_;
  bool keyed_;
  std::array<std::atomic<std::int16_t>, plan::kPlentyOfTiles> first_settled_;
};

// Returns false if some results were not certain.
bool run_by_parts(const Pass& pass, const plan::Tiling& tiling, const Scratch& slots,
                  std::byte* parts, const Executor& executor, Sink sink) {
  const plan::ReduceNest& nest = pass.nest;
  const std::int64_t tiles = tiling.tiles;
  const std::int64_t threads = std::max(executor.concurrency(), 1);
  // Where the order does not matter, a task takes several parts as one, which spares merging them.
  const std::int64_t each =
      nest.scratch.merges_parts ? 1 : nest.parts * tiles / (kTilesPerThread / 2 * threads);
  const plan::Cut batches = plan::cut(nest.parts, each);
  const std::int64_t part_bytes = (nest.parts_bytes - plan::kSlotPaddingBytes) / nest.parts;
  const auto stored = [&](std::int64_t part, Range outputs) {
    return TileStates(pass.recipes, parts + part * part_bytes, nest.outputs, outputs.first);
  };

  NeededParts needed(pass, tiles, batches.count);
  const bool whole =
      run_tasks_while_true(executor, true, tiles * batches.count, [&](std::int64_t task) {
        const std::int64_t part = nest.parts_outermost ? task / tiles : task % batches.count;
        const std::int64_t tile = nest.parts_outermost ? task % tiles : task / batches.count;
        if (const Range parts_left = needed[tile];
            part < parts_left.first || part >= parts_left.end())
          return true;
        const Range outputs = tiling[tile];
        return reduce_tile(pass, outputs, batches[part], slots, executor,
                           [&](const TileStates& states, bool settled) {
                             stored(part, outputs).copy_from(states, outputs.count);
                             if (settled) needed.settle(tile, part);
                           });
      });
  if (!whole) return true;
  std::atomic<bool> certain = true;

  // Each tile is cut into enough pieces for every thread to merge some.
  const bool large = batches.count * part_bytes >= plan::kParallelBytes;
  const std::int64_t pieces = large ? ceil_div(threads, tiles) : 1;
  run_tasks(executor, large, tiles * pieces, [&](std::int64_t task) {
    const Range tile = tiling[task / pieces];
    const std::int64_t width = round_up(ceil_div(tile.count, pieces), 16);
    const Range outputs = tile.piece(tile.first + task % pieces * width, width);
    if (outputs.count <= 0) return;
    const Slot slot(slots);
    const TileStates total(pass.recipes, slot.data(), outputs.count);
    const Range merged = needed[task / pieces];
    total.copy_from(stored(merged.first, outputs), outputs.count);
    for (std::int64_t part = merged.first + 1; part < merged.end(); ++part) {
      total.merge(stored(part, outputs), outputs.count);
    }
    if (!deliver_if_certain(pass, total, outputs, sink)) certain = false;
  });
  return certain;
}

}  // namespace

void run_pass(const Pass& pass, std::byte* workspace, const Executor& executor, Sink sink) {
  const plan::ReduceNest& nest = pass.nest;
  if (nest.outputs == 0 || (pass.stops_early && is_settled_at_once(pass, sink))) return;
  if (is_one_call(pass)) {
    const runtime::DefaultFloatMode mode;
    if (!executor.cancelled())
      deliver(reduce_plain_rows(pass, nest.reduced, aligned(workspace)), {0, nest.outputs}, sink);
    return;
  }
  const int threads = nest.parallel ? std::max(executor.concurrency(), 1) : 1;
  const plan::Tiling tiling = plan::tiling_for(nest, threads, kTilesPerThread);
  const Scratch slots(nest.scratch.slots, workspace, executor);
  if (nest.parts_bytes > 0 && threads > 1 && tiling.tiles < kTilesPerThread * threads) {
    std::byte* const parts = workspace + nest.scratch.slots.bytes();
    if (!run_by_parts(pass, tiling, slots, parts, executor, sink))
      run_by_parts(without_estimates(pass), tiling, slots, parts, executor, sink);
    return;
  }
  run_tasks_while_true(executor, nest.parallel, tiling.tiles, [&](std::int64_t task) {
    const Range outputs = tiling[task];
    bool certain = true;
    const auto reduce = [&](const Pass& own) {
      return reduce_tile(own, outputs, {0, nest.parts}, slots, executor,
                         [&](const TileStates& states, bool) {
                           certain = deliver_if_certain(own, states, outputs, sink);
                         });
    };
    return reduce(pass) && (certain || reduce(without_estimates(pass)));
  });
}

}  // namespace tenfold::exec
