// Groups whose labels are sorted, either all at once or a block at a time.
#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "engine/tasks.h"
#include "reduce/group/run_tile.h"

namespace tenfold::exec {
namespace {

// What one part has in the workspace.
class Part {
 public:
  Part(const GroupRun& run, std::int64_t number) : group_(run.group), data_(run.part(number)) {}

  [[nodiscard]] std::byte* sort_space(std::int64_t piece) const {
    return data_ + piece * group_.nest.sort.workspace_bytes;
  }
  [[nodiscard]] std::int64_t* sizes() const {
    return reinterpret_cast<std::int64_t*>(sort_space(group_.nest.tile_cut.count));
  }
  [[nodiscard]] TileStates states(std::int64_t tile) const {
    const plan::GroupNest& nest = group_.nest;
    std::byte* const end = data_ + nest.part_bytes;
    return group_.states_at(end - (nest.tiles() - tile) * nest.tile_bytes, nest.lanes());
  }

 private:
  const Group& group_;
  std::byte* data_;
};

// Reduces one sorted block of a part, for some tiles.
void add_block(const GroupRun& run, const Sorted& sorted, const Part& part, Range tiles,
               bool first) {
  for (std::int64_t number = tiles.first; number < tiles.end(); ++number) {
    if (run.executor.cancelled()) return;
    const GroupTile tile(run.group.nest, number);
    reduce_tile(run, sorted, tile, [&](const TileStates& states, const std::int64_t* added) {
      first ? part.states(number).copy_from(states, tile.lanes())
            : part.states(number).merge(states, tile.lanes());
      std::int64_t* sizes = part.sizes() + tile.groups.first;
      for (std::int64_t g = 0; tile.kept.first == 0 && g < tile.groups.count; ++g) {
        sizes[g] = (first ? 0 : sizes[g]) + added[g];
      }
    });
  }
}

void finish_parts(const GroupRun& run) {
  const plan::GroupNest& nest = run.group.nest;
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
    run.sink(tile, {run.group.recipe, total.only()}, sizes.data());
  });
}

// The pieces that fit the tiles of every run.
plan::Cut finest(GroupRuns runs, plan::Cut plan::GroupNest::*which) {
  plan::Cut least = runs[0]->group.nest.*which;
  for (const GroupRun* run : runs) {
    if (const plan::Cut& own = run->group.nest.*which; own.size < least.size) least = own;
  }
  return least;
}

}  // namespace

bool sort_alike(const plan::GroupNest& one, const plan::GroupNest& other) {
  // A plan of one tile has scratch for one task, so it cannot follow another's finer tiles.
  const auto traits = [](const plan::GroupNest& nest) {
    return std::tuple(nest.method, nest.labels.count, nest.block, nest.part_cut.size,
                      nest.by_columns, nest.group_cut.total, nest.kept_cut.total, nest.stretches,
                      nest.parallel, nest.tiles() == 1);
  };
  return one.method != plan::GroupMethod::kRecords && traits(one) == traits(other);
}

bool run_in_blocks(GroupRuns runs) {
  const GroupRun& first = **std::ranges::max_element(
      runs, {}, [](const GroupRun* run) { return run->group.nest.tile_cut.count; });
  const plan::GroupNest& nest = first.group.nest;
  const bool accepted = run_tasks_while_true(
      first.executor, true, nest.part_cut.count * nest.tile_cut.count, [&](std::int64_t task) {
        const std::int64_t number = task % nest.part_cut.count;
        const std::int64_t piece = task / nest.part_cut.count;
        const Range own = nest.part_cut[number];
        for (const Range positions : own.pieces(nest.block)) {
          const std::optional<Sorted> sorted =
              sort_by_slot(nest.sort, first.reader, positions,
                           Part(first, number).sort_space(piece), InlineExecutor());
          if (!sorted) return false;
          for (const GroupRun* run : runs) {
            if (const plan::Cut& tiles = run->group.nest.tile_cut; piece < tiles.count)
              add_block(*run, *sorted, {*run, number}, tiles[piece], positions.first == own.first);
          }
          if (first.executor.cancelled()) return false;
        }
        return true;
      });
  if (!accepted) return false;
  for (const GroupRun* run : runs) finish_parts(*run);
  return true;
}

bool run_sorted(GroupRuns runs) {
  const GroupRun& first = *runs[0];
  const plan::GroupNest& nest = first.group.nest;
  const std::optional<Sorted> sorted =
      sort_by_slot(nest.sort, first.reader, {0, nest.labels.count}, first.parts, first.executor);
  if (!sorted) return false;
  const plan::Cut groups = finest(runs, &plan::GroupNest::group_cut);
  const plan::Cut kept = finest(runs, &plan::GroupNest::kept_cut);
  const std::int64_t tiles = groups.count * kept.count * nest.stretches;
  const bool whole =
      run_tasks_until_cancelled(first.executor, nest.parallel, tiles, [&](std::int64_t number) {
        const GroupTile tile(groups, kept, nest.by_columns, number);
        for (const GroupRun* run : runs) {
          reduce_tile(*run, *sorted, tile,
                      [&](const TileStates& states, const std::int64_t* sizes) {
                        run->sink(tile, {run->group.recipe, states.only()}, sizes);
                      });
        }
      });
  return whole && !first.executor.cancelled();
}

}  // namespace tenfold::exec
