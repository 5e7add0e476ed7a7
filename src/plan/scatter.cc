#include "plan/scatter.h"

#include <algorithm>

#include "plan/parts.h"
#include "plan/tuning.h"

namespace tenfold::plan {
namespace {

// What moving one row costs, counting its index.
std::int64_t cost_of(std::int64_t row_bytes) { return row_bytes + 8; }

std::int64_t count_parts(const Indexing& indexing, const ScatterNeeds& needs,
                         const ScatterNest& nest, std::int64_t row_bytes) {
  // Where each row of axis 0 has its own indices, the others must have no say in its bits.
  const bool batched = indexing.rank > 0 && indexing.sources[0].table != Indexing::kNone &&
                       indexing.sources[0].index != Indexing::kNone;
  if (needs.in_order || needs.sorted || batched) return 1;
  return count_tables(nest.map.count, cost_of(row_bytes), nest.slots.size(), row_bytes);
}

ScatterMethod choose_method(const ScatterNest& nest, const ScatterNeeds& needs, std::int64_t parts,
                            std::int64_t row_bytes) {
  if (needs.sorted || (needs.staged && needs.in_order)) return ScatterMethod::kSorted;
  if (parts > 1) return ScatterMethod::kTables;
  if (!needs.staged) return ScatterMethod::kInPlace;
  // Sorting costs about as much for each position as 64 bytes of table.
  const bool small = nest.slots.size() * row_bytes <= nest.map.count * 64;
  return small && row_bytes <= 64 ? ScatterMethod::kTables : ScatterMethod::kSorted;
}

void cut_tasks(const ScatterNeeds& needs, std::int64_t parts, ScatterNest& nest) {
  const IndexMap& map = nest.map;
  const std::int64_t columns = nest.columns.extent;
  nest.column_cut = cut(columns, kScatterRowBytes / needs.working_bytes, kCacheLine);
  const std::int64_t cost = cost_of(nest.column_cut.size * needs.working_bytes);
  const std::int64_t rows = std::max<std::int64_t>(4 * kTaskBytes / cost, 1);  // for each task
  // Shares of the slots, and private tables, both add work.
  nest.parallel =
      map.count * nest.outer.size() * nest.column_cut.count >= ceil_div(2 * kParallelBytes, cost);
  // Updates of single elements overlap well enough by themselves while they hit L2.
  const std::int64_t near = columns > 1 || map.block < map.count ? kCachedBytes : 2 * kCachedBytes;
  // Choosing among a few rows as they all advance makes as many streams, which are easily foreseen.
  const bool streams = map.table.rank() > 0 && map.chosen.size() <= 16 && columns == 1;
  nest.far =
      nest.slots.size() > near / (columns * needs.working_bytes) && map.block >= 64 && !streams;

  nest.slab = {0, 0};
  if (nest.method == ScatterMethod::kInPlace) {
    const auto [run, stride] = map.table.innermost();
    const Reach reach = reach_of(map.chosen);
    const bool in_runs = map.table.rank() > 1 && stride[0] == 0 && run >= 64;
    if (nest.far && in_runs && reach.bytes <= std::min(run * kCacheLine, kCachedBytes))
      nest.slab = reach;
    nest.position_cut = cut(map.count, rows, map.block);
  } else if (nest.method == ScatterMethod::kTables) {
    nest.position_cut = cut(map.count, ceil_div(map.count, parts));
  } else {
    nest.position_cut = cut(map.count, rows / 2);
  }
  // A few slabs share each tile of resolved indices, as long as their targets stay in cache.
  const std::int64_t sharing = std::clamp<std::int64_t>(
      std::min(nest.outer.size() / 16, kCachedBytes / cost / nest.slots.size()), 1, 8);
  nest.outer_cut = cut(nest.outer.size(), std::max(rows / nest.position_cut.size, sharing));
}

}  // namespace

void plan_scatter_nest(const Indexing& indexing, Table target, const Layout& indices,
                       Dims value_strides, const ScatterNeeds& needs, ScatterNest& nest) {
  nest.method = ScatterMethod::kNothing;
  nest.workspace_bytes = 0;
  nest.map.count = 0;
  if (std::ranges::count(indexing.shape(), 0) > 0) return;
  const Strides numbering = number_slots(indexing, target, indices, nest.slots);
  map_indices(indexing, {target.shape, {numbering.data(), target.shape.size()}}, indices,
              value_strides, nest.map, nest.outer);
  // With no slot the indices must still be refused.
  if (nest.slots.size() == 0) return;

  nest.outer.sort_by(kTableSide);
  nest.outer.merge();
  const Loop<2> finest = nest.outer.innermost();
  const bool contiguous = finest.stride[kTableSide] == needs.target_bytes;
  const std::int64_t row_bytes = (contiguous ? finest.extent : 1) * needs.working_bytes;
  const std::int64_t parts = count_parts(indexing, needs, nest, row_bytes);
  nest.method = choose_method(nest, needs, parts, row_bytes);
  if (nest.method == ScatterMethod::kInPlace) {
    Nest<2> unsorted;
    const bool large = nest.map.count >= ceil_div(kParallelBytes, cost_of(row_bytes));
    map_indices(indexing, target, indices, value_strides, nest.map, unsorted, large);
  } else if (nest.method == ScatterMethod::kTables) {
    for (Loop<1>& loop : nest.map.chosen) loop.stride[0] *= row_bytes;
    for (Loop<1>& loop : nest.map.table) loop.stride[0] *= row_bytes;
  }
  nest.columns =
      contiguous || nest.method == ScatterMethod::kSorted ? nest.outer.pop() : Loop<2>{1, {}};
  cut_tasks(needs, parts, nest);

  if (nest.method == ScatterMethod::kTables) {
    nest.table_bytes =
        round_up(nest.slots.size() * (nest.outer.size() * row_bytes + 2), kCacheLine);
    nest.workspace_bytes = nest.position_cut.count * nest.table_bytes + kCacheLine;
  } else if (nest.method == ScatterMethod::kSorted) {
    nest.sort = plan_sort(nest.map.count, nest.map.count, nest.slots.size(), true);
    // After the sort's own, each piece's number of slots.
    nest.workspace_bytes = nest.sort.workspace_bytes + 8 * nest.position_cut.count + kCacheLine;
  }
}

}  // namespace tenfold::plan
