#include "reduce/group/run.h"

#include <algorithm>
#include <array>
#include <functional>
#include <new>

#include "engine/tasks.h"
#include "reduce/group/run_records.h"

namespace tenfold::exec {
namespace {

// A task's slot, in which it reduces one tile after another.
class TileScratch {
 public:
  TileScratch(const Group& group, const Scratch& scratch, const Executor& executor)
      : group_(group), executor_(executor), slot_(scratch), room_(slot_.make<Room>()) {}

  [[nodiscard]] TileStates states() const {
    return {{&group_.recipe, 1}, room_.states.data(), group_.nest.lanes()};
  }
  [[nodiscard]] std::int64_t* sizes() const { return room_.sizes.data(); }

  void reduce(const GroupData& data, const Sorted& sorted, GroupTile tile) const {
    const TileStates spare = {
        {&group_.recipe, 1}, room_.states.data() + group_.nest.tile_bytes, group_.nest.spare_lanes};
    auto* reducer = new (room_.reducer.data()) GroupReducer(group_, data, sorted, tile, executor_);
    reducer->reduce(states(), spare, sizes());
  }

 private:
  struct Room {
    std::array<std::int64_t, plan::kMaxTileGroups> sizes;
    Buffer<plan::kGroupStateBytes> states;
    Buffer<sizeof(GroupReducer)> reducer;
  };
  static_assert(sizeof(Room) <= plan::kSortedSlotBytes);

  const Group& group_;
  const Executor& executor_;
  Slot slot_;
  Room& room_;
};

// What one part has in the workspace.
class Part {
 public:
  Part(const Group& group, const GroupData& data, std::int64_t number)
      : group_(group), data_(aligned(data.workspace) + number * group.nest.part_bytes) {}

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

void add_block(const Group& group, const GroupData& data, const Sorted& sorted, const Part& part,
               Range tiles, bool first, const Scratch& slots, const Executor& executor) {
  const TileScratch scratch(group, slots, executor);
  for (std::int64_t number = tiles.first; number < tiles.end() && !executor.cancelled(); ++number) {
    const GroupTile tile(group.nest, number);
    scratch.reduce(data, sorted, tile);
    first ? part.states(number).copy_from(scratch.states(), tile.lanes())
          : part.states(number).merge(scratch.states(), tile.lanes());
    std::int64_t* sizes = part.sizes() + tile.groups.first;
    for (std::int64_t g = 0; tile.kept.first == 0 && g < tile.groups.count; ++g) {
      sizes[g] = (first ? 0 : sizes[g]) + scratch.sizes()[g];
    }
  }
}

bool run_in_blocks(const Group& group, const GroupData& data, const IndexReader& reader,
                   const Scratch& slots, const Executor& executor, GroupSink& sink) {
  const plan::GroupNest& nest = group.nest;
  const bool passed = run_tasks_while_true(
      executor, true, nest.part_cut.count * nest.tile_cut.count, [&](std::int64_t task) {
        const std::int64_t number = task % nest.part_cut.count;
        const std::int64_t piece = task / nest.part_cut.count;
        const Part part(group, data, number);
        const Range own = nest.part_cut[number];
        for (std::int64_t first = own.first; first < own.end(); first += nest.block) {
          const Range positions = own.piece(first, nest.block);
          const std::optional<Sorted> sorted =
              sort_by_slot(nest.sort, reader, positions, part.sort_space(piece), InlineExecutor());
          if (!sorted) return false;
          add_block(group, data, *sorted, part, nest.tile_cut[piece], first == own.first, slots,
                    executor);
          if (executor.cancelled()) return false;
        }
        return true;
      });
  if (!passed) return false;

  const bool parallel =
      nest.part_cut.count * nest.tiles() * nest.tile_bytes >= plan::kParallelBytes;
  run_tasks(executor, parallel, nest.tiles(), [&](std::int64_t number) {
    const GroupTile tile(nest, number);
    const TileStates total = Part(group, data, 0).states(number);
    std::array<std::int64_t, plan::kMaxTileGroups> sizes = {};
    for (std::int64_t p = 0; p < nest.part_cut.count; ++p) {
      const Part part(group, data, p);
      if (p > 0) total.merge(part.states(number), tile.lanes());
      const std::int64_t* own = part.sizes() + tile.groups.first;
      std::transform(own, own + tile.groups.count, sizes.begin(), sizes.begin(), std::plus());
    }
    sink.take(tile, total.of(0), sizes.data());
  });
  return true;
}

bool run_sorted(const Group& group, const GroupData& data, const IndexReader& reader,
                const Scratch& slots, const Executor& executor, GroupSink& sink) {
  const plan::GroupNest& nest = group.nest;
  const std::optional<Sorted> sorted =
      sort_by_slot(nest.sort, reader, {0, nest.labels.count}, aligned(data.workspace), executor);
  if (!sorted) return false;
  const bool whole =
      run_tasks_until_cancelled(executor, nest.parallel, nest.tiles(), [&](std::int64_t number) {
        const GroupTile tile(nest, number);
        const TileScratch scratch(group, slots, executor);
        scratch.reduce(data, *sorted, tile);
        sink.take(tile, scratch.states().of(0), scratch.sizes());
      });
  return whole && !executor.cancelled();
}

}  // namespace

bool run_group(const Group& group, const GroupData& data, const Executor& executor,
               GroupSink& sink) {
  const IndexReader reader = {*group.isa, group.labels, group.nest.labels, data.labels};
  const Scratch slots(group.nest.slots, data.workspace + group.nest.parts_bytes(), executor);
  // In the order of GroupMethod.
  constexpr std::array kMethods = {run_sorted, run_in_blocks, run_with_records};
  return kMethods[static_cast<std::size_t>(group.nest.method)](group, data, reader, slots, executor,
                                                               sink);
}

}  // namespace tenfold::exec
