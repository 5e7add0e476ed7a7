#include "reduce/group/run.h"

#include <algorithm>
#include <array>
#include <functional>
#include <new>

#include "engine/tasks.h"
#include "reduce/group/run_tile.h"

namespace tenfold::exec {
namespace {

// A task's slot, in which it reduces one tile after another.
class TileScratch {
 public:
  explicit TileScratch(const GroupRun& run)
      : run_(run), group_(run.group), slot_(run.slots), room_(slot_.make<Room>()) {}

  [[nodiscard]] TileStates states() const {
    return {{&group_.recipe, 1}, room_.states.data(), group_.nest.lanes()};
  }
  [[nodiscard]] std::int64_t* sizes() const { return room_.sizes.data(); }

  void reduce(const Sorted& sorted, GroupTile tile) const {
    const TileStates spare = {
        {&group_.recipe, 1}, room_.states.data() + group_.nest.tile_bytes, group_.nest.spare_lanes};
    auto* reducer =
        new (room_.reducer.data()) GroupReducer(group_, run_.data, sorted, tile, run_.executor);
    reducer->reduce(states(), spare, sizes());
  }

 private:
  struct Room {
    std::array<std::int64_t, plan::kMaxTileGroups> sizes;
    Buffer<plan::kGroupStateBytes> states;
    Buffer<sizeof(GroupReducer)> reducer;
  };
  static_assert(sizeof(Room) <= plan::kSortedSlotBytes);

  const GroupRun& run_;
  const Group& group_;
  Slot slot_;
  Room& room_;
};

// What one part has in the workspace.
class Part {
 public:
  Part(const GroupRun& run, std::int64_t number)
      : group_(run.group), data_(aligned(run.data.workspace) + number * group_.nest.part_bytes) {}

  [[nodiscard]] std::byte* sort_space(std::int64_t piece) const {
    return data_ + piece * group_.nest.sort.workspace_bytes;
  }
  [[nodiscard]] std::int64_t* sizes() const {
    return reinterpret_cast<std::int64_t*>(sort_space(group_.nest.tile_cut.count));
  }
  [[nodiscard]] TileStates states(std::int64_t tile) const {
    const plan::GroupNest& nest = group_.nest;
    return {{&group_.recipe, 1},
            data_ + nest.part_bytes - (nest.tiles() - tile) * nest.tile_bytes,
            nest.lanes()};
  }

 private:
  const Group& group_;
  std::byte* data_;
};

// Reduces one sorted block of a part, for some tiles.
void add_block(const GroupRun& run, const Sorted& sorted, const Part& part, Range tiles,
               bool first) {
  const TileScratch scratch(run);
  for (std::int64_t number = tiles.first; number < tiles.end(); ++number) {
    if (run.executor.cancelled()) return;
    const GroupTile tile(run.group.nest, number);
    scratch.reduce(sorted, tile);
    first ? part.states(number).copy_from(scratch.states(), tile.lanes())
          : part.states(number).merge(scratch.states(), tile.lanes());
    std::int64_t* sizes = part.sizes() + tile.groups.first;
    for (std::int64_t g = 0; tile.kept.first == 0 && g < tile.groups.count; ++g) {
      sizes[g] = (first ? 0 : sizes[g]) + scratch.sizes()[g];
    }
  }
}

bool run_in_blocks(const GroupRun& run) {
  const plan::GroupNest& nest = run.group.nest;
  const bool accepted = run_tasks_while_true(
      run.executor, true, nest.part_cut.count * nest.tile_cut.count, [&](std::int64_t task) {
        const std::int64_t number = task % nest.part_cut.count;
        const std::int64_t piece = task / nest.part_cut.count;
        const Part part(run, number);
        const Range own = nest.part_cut[number];
        for (std::int64_t first = own.first; first < own.end(); first += nest.block) {
          const Range positions = own.piece(first, nest.block);
          const std::optional<Sorted> sorted = sort_by_slot(
              nest.sort, run.reader, positions, part.sort_space(piece), InlineExecutor());
          if (!sorted) return false;
          add_block(run, *sorted, part, nest.tile_cut[piece], first == own.first);
          if (run.executor.cancelled()) return false;
        }
        return true;
      });
  if (!accepted) return false;

  const bool parallel =
      nest.part_cut.count * nest.tiles() * nest.tile_bytes >= plan::kParallelBytes;
  run_tasks(run.executor, parallel, nest.tiles(), [&](std::int64_t number) {
    const GroupTile tile(nest, number);
    const TileStates total = Part(run, 0).states(number);
    std::array<std::int64_t, plan::kMaxTileGroups> sizes = {};
    for (std::int64_t p = 0; p < nest.part_cut.count; ++p) {
      const Part part(run, p);
      if (p > 0) total.merge(part.states(number), tile.lanes());
      const std::int64_t* own = part.sizes() + tile.groups.first;
      std::transform(own, own + tile.groups.count, sizes.begin(), sizes.begin(), std::plus());
    }
    run.sink.take(tile, total.only(), sizes.data());
  });
  return true;
}

bool run_sorted(const GroupRun& run) {
  const plan::GroupNest& nest = run.group.nest;
  const std::optional<Sorted> sorted = sort_by_slot(nest.sort, run.reader, {0, nest.labels.count},
                                                    aligned(run.data.workspace), run.executor);
  if (!sorted) return false;
  const bool whole = run_tasks_until_cancelled(
      run.executor, nest.parallel, nest.tiles(), [&](std::int64_t number) {
        const GroupTile tile(nest, number);
        const TileScratch scratch(run);
        scratch.reduce(*sorted, tile);
        run.sink.take(tile, scratch.states().only(), scratch.sizes());
      });
  return whole && !run.executor.cancelled();
}

}  // namespace

bool run_group(const Group& group, const GroupData& data, const Executor& executor,
               GroupSink& sink) {
  const plan::GroupNest& nest = group.nest;
  const GroupRun run = {group,
                        data,
                        {*group.isa, group.labels, nest.labels, data.labels},
                        {nest.slots, data.workspace + nest.parts_bytes(), executor},
                        executor,
                        sink};
  if (nest.method == plan::GroupMethod::kRecords) return run_with_records(run);
  return nest.method == plan::GroupMethod::kBlocks ? run_in_blocks(run) : run_sorted(run);
}

}  // namespace tenfold::exec
