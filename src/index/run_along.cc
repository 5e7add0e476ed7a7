#include "index/run_along.h"

#include <bit>

namespace tenfold::exec {

bool can_copy_along(const plan::IndexMap& map, const IndexKind& kind, std::int64_t width) {
  // Elements that may lie further apart have to be fetched one by one, ahead of their turn.
  constexpr std::int64_t kLongestReach = kCachedBytes;
  constexpr std::int64_t kShortestRun = 3;  // to repay a turn of the outer loop
  return (kind.stored.is_native(DType::kInt64) || kind.stored.is_native(DType::kInt32)) &&
         std::has_single_bit(static_cast<std::uint64_t>(width)) && width <= 16 && !map.flattened &&
         map.chosen.rank() == 1 && map.table.innermost().extent >= kShortestRun &&
         map.dense.rank() == 1 && map.indices.rank() == 1 &&
         map.indices[0].stride[0] == size_of(kind.stored.dtype) &&
         plan::reach_of(map.chosen).bytes <= kLongestReach;
}

std::int64_t copy_along(const IndexReader& reader, const Along& along, Range positions) {
  const plan::IndexMap& map = reader.map;
  const auto [length, step] = map.table.innermost();
  const std::int64_t index_bytes = map.indices[0].stride[0];
  const std::int64_t dense_stride = map.dense[0].stride[0];
  const bool has_rows = map.table.rank() > 1;
  plan::Cursor<1> own(map.table, positions.first);
  for (std::int64_t first = positions.first; first < positions.end();) {
    const std::int64_t left = positions.end() - first;
    const std::int64_t columns = std::min(own.run(), left);
    const std::int64_t rows =
        has_rows && columns == length ? std::min(own.runs(), left / length) : 1;
    const std::int64_t copied = reader.isa.index.copy_along(
        {.table = along.table + own.offset(0),
         .dense = along.dense + first * dense_stride,
         .dense_stride = dense_stride,
         .indices = reader.data + first * index_bytes,
         .index_bytes = index_bytes,
         .limit = map.chosen[0].extent,
         .stride = map.chosen[0].stride[0],
         .rows = {rows, has_rows ? map.table[map.table.rank() - 2].stride[0] : 0},
         .columns = {columns, step[0]},
         .width = along.width,
         .into_table = along.into_table});
    first += copied;
    if (copied < rows * columns) return first - positions.first;
    if (rows > 1) own.skip_runs(rows - 1);
    own.advance(columns);
  }
  return positions.count;
}

}  // namespace tenfold::exec
