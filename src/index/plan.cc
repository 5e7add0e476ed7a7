#include "index/plan.h"

#include <algorithm>

#include "core/arithmetic.h"

namespace tenfold::plan {
namespace {

constexpr std::size_t kIndexSide = 2;
constexpr std::size_t kMovesTable = 3;  // 0 if not, in place of a stride
using PositionLoops = Nest<kMovesTable + 1>;

bool moves(Dims shape, std::size_t axis) { return axis != Indexing::kNone && shape[axis] > 1; }

// Indices that were broadcast by their caller count as if we had done it.
bool is_shared(Indexing::Source source, Table table, const Layout& indices) {
  return moves(table.shape, source.table) &&
         (!moves(indices.shape(), source.index) || indices.strides()[source.index] == 0);
}

// Into the order of memory, except that loops which may revisit a slice keep theirs.
void sort_positions(PositionLoops& loops) {
  const auto place = [](const auto& loop) {
    return std::abs(loop.stride[kDenseSide]) + std::abs(loop.stride[kIndexSide]);
  };
  for (std::size_t i = 1; i < loops.rank(); ++i) {
    for (std::size_t j = i; j > 0 && place(loops[j - 1]) < place(loops[j]); --j) {
      if (loops[j - 1].stride[kMovesTable] + loops[j].stride[kMovesTable] == 0) break;
      std::swap(loops[j - 1], loops[j]);
    }
  }
}

// If the outermost loop may revisit a slice, puts strips of one that cannot outside it. Strips can
// be tasks, and each reaches only a part of the table.
void cut_into_strips(PositionLoops& loops) {
  constexpr std::int64_t kNarrowest = 256;  // positions
  auto* const across = std::find_if(loops.begin(), loops.end(),
                                    [](const auto& loop) { return loop.stride[kMovesTable] != 0; });
  if (across == loops.begin() || across == loops.end() || loops.rank() == kMaxRank) return;
  std::int64_t least = kNarrowest;
  for (const auto* inner = across + 1; inner != loops.end(); ++inner)
    least = ceil_div(least, inner->extent);
  for (std::int64_t width = least; width <= std::min(8 * least, across->extent / 2); ++width) {
    if (across->extent % width != 0) continue;
    auto strips = *across;
    strips.extent /= width;
    for (std::int64_t& stride : strips.stride) stride *= width;
    across->extent = width;
    loops.push(strips);
    std::rotate(loops.begin(), loops.end() - 1, loops.end());
    return;
  }
}

void list_chosen(const Indexing& indexing, Table table, const Layout& indices, IndexMap& map) {
  const bool flattens = indexing.choice == Choice::kFlattened;
  const bool empty = flattens && std::ranges::count(table.shape, 0) > 0;
  map.chosen.clear();
  for (std::size_t i = 0; i < indexing.chosen && !empty; ++i) {
    const std::size_t axis = indexing.first_chosen + i;
    const Loop<1> loop = {table.shape[axis], {table.strides[axis]}};
    flattens ? map.chosen.push_merging(loop) : map.chosen.push_always(loop);
  }
  if (flattens && map.chosen.rank() == 0) map.chosen.push_always({empty ? 0 : 1, {0}});
  map.flattened = flattens && map.chosen.rank() > 1;
  const bool several = indexing.choice == Choice::kCoordinates && indexing.chosen > 1;
  map.coordinate_stride = several ? indices.strides().back() : 0;
}

}  // namespace

void map_indices(const Indexing& indexing, Table table, const Layout& indices, Dims dense_strides,
                 IndexMap& map, Nest<2>& shared, bool in_strips) {
  list_chosen(indexing, table, indices, map);
  PositionLoops loops;
  bool moves_table = false;
  shared.clear();
  for (std::size_t axis = 0; axis < indexing.rank; ++axis) {
    const Indexing::Source source = indexing.sources[axis];
    const bool along_table = moves(table.shape, source.table);
    const std::int64_t table_stride = along_table ? table.strides[source.table] : 0;
    if (is_shared(source, table, indices)) {
      shared.push({indexing.extents[axis], {table_stride, dense_strides[axis]}});
      continue;
    }
    const bool along_indices = moves(indices.shape(), source.index) && indices.size() > 0;
    loops.push({indexing.extents[axis],
                {table_stride, dense_strides[axis],
                 along_indices ? indices.strides()[source.index] : 0, along_table ? 1 : 0}});
    moves_table = moves_table || along_table;
  }
  if (moves_table) sort_positions(loops);
  if (in_strips) cut_into_strips(loops);

  map.indices.clear();
  map.dense.clear();
  map.table.clear();
  map.count = map.block = 1;
  for (const auto& [extent, stride] : loops) {
    map.indices.push_merging({extent, {stride[kIndexSide]}});
    map.dense.push_merging({extent, {stride[kDenseSide]}});
    if (moves_table) map.table.push_merging({extent, {stride[kTableSide]}});
    map.count *= extent;
    if (map.block > 1 || stride[kMovesTable] == 0) map.block *= extent;
  }
}

Strides number_slots(const Indexing& indexing, Table table, const Layout& indices, Nest<1>& slots) {
  std::uint64_t shared = 0;
  for (std::size_t axis = 0; axis < indexing.rank; ++axis) {
    const Indexing::Source source = indexing.sources[axis];
    if (is_shared(source, table, indices)) shared |= std::uint64_t{1} << source.table;
  }
  Strides strides;
  std::int64_t number = 1;
  for (std::size_t axis = table.shape.size(); axis-- > 0;) {
    const bool numbered = (shared >> axis & 1U) == 0;
    strides[axis] = numbered ? number : table.strides[axis];
    if (numbered) number *= table.shape[axis];
  }
  slots.clear();
  for (std::size_t axis = 0; axis < table.shape.size(); ++axis) {
    if ((shared >> axis & 1U) == 0) slots.push({table.shape[axis], {table.strides[axis]}});
  }
  if (slots.rank() > 1) slots.merge();
  return strides;
}

Reach reach_of(const Nest<1>& nest) {
  Reach reach = {0, 0};
  for (const auto& [extent, stride] : nest) {
    reach.low += std::min<std::int64_t>(stride[0] * (extent - 1), 0);
    reach.bytes += std::abs(stride[0] * (extent - 1));
  }
  return reach;
}

}  // namespace tenfold::plan
