#include "index/take/plan.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "engine/tuning.h"

namespace tenfold::plan {
namespace {

constexpr std::int64_t kShortestRun = 32;

// The output's finest loop, unless that would leave a kernel call with almost nothing to do, or
// with only a few elements of each line that it writes, and those lines would not stay in cache.
Loop<2> remove_rows(Nest<2>& loops, const IndexMap& map) {
  if (loops.rank() < 2) return loops.pop();
  const auto [extent, stride] = loops.innermost();
  if (extent * map.count < 16) return loops.remove(loops.longest());
  const Loop<2> next = loops[loops.rank() - 2];
  const bool fills_lines = next.extent >= 16 &&
                           std::abs(next.stride[kDenseSide]) <= kCacheLine / 2 &&
                           crowds_cache_sets(map.dense.innermost().stride[0]);
  return fills_lines ? loops.remove(loops.rank() - 2) : loops.pop();
}

void list_loops(const Indexing& indexing, const Layout& in, const Layout& indices,
                const Layout& out, TakeNest& nest) {
  // An empty input's strides mean nothing, and it is never read.
  static constexpr Strides kStill = {};
  const Dims strides = in.size() == 0 ? Dims(kStill) : Dims(in.strides());
  map_indices(indexing, {in.shape(), strides}, indices, out.strides(), nest.map, nest.outer);
  nest.outer.follow_memory_of(kDenseSide);
  nest.chunk = in.element_bytes();
  const auto [extent, stride] = nest.outer.innermost();
  if (stride[kDenseSide] == nest.chunk && (stride[kTableSide] == nest.chunk || in.size() == 0)) {
    nest.chunk *= nest.outer.pop().extent;
  }
  nest.rows = remove_rows(nest.outer, nest.map);
}

void measure_reach(TakeNest& nest) {
  const IndexMap& map = nest.map;
  nest.reach = reach_of(map.chosen);
  nest.reach.bytes += nest.chunk;
  const auto [run, stride] = map.table.innermost();
  nest.by_runs = map.table.rank() > 1 && stride[0] == 0 && run >= kShortestRun;
  // Slices of a short axis are read nearly in order, which needs no fetching ahead.
  if (nest.by_runs || nest.reach.bytes <= 2 * kCacheLine) return;
  const Reach own = reach_of(map.table);
  nest.reach = {nest.reach.low + own.low, nest.reach.bytes + own.bytes};
}

// Spares small calls the divisions below.
void make_one_task(TakeNest& nest) {
  const auto whole = [](std::int64_t total) { return Cut{total, total, 1}; };
  nest.outer_cut = whole(nest.outer.size());
  nest.row_cut = whole(nest.rows.extent);
  nest.index_cut = whole(nest.map.count);
  nest.chunk_cut = whole(nest.chunk);
  nest.tasks = 1;
  nest.parallel = false;
}

void cut_tasks(TakeNest& nest) {
  const auto [in_row, out_row] = nest.rows.stride;
  const bool skips = std::abs(out_row) > nest.chunk && std::abs(out_row) <= kCacheLine / 2 &&
                     crowds_cache_sets(nest.map.dense.innermost().stride[0]);
  const bool rows_are_finer = nest.rows.extent >= 4 && (std::abs(in_row) < kCacheLine || skips) &&
                              std::abs(out_row) < std::abs(nest.map.dense.innermost().stride[0]);
  // The kernel joins many rows that follow one another in the output.
  const bool joins = nest.map.dense.rank() == 1 && nest.rows.extent >= 64 &&
                     out_row == nest.map.count * nest.map.dense.innermost().stride[0];
  const bool few_indices =
      nest.map.count * nest.chunk <= 32 && nest.map.count < 8 && nest.rows.extent >= 8 && !joins;
  nest.index_by_index = rows_are_finer || few_indices;

  // A chunk from anywhere in a long axis costs a cache line, however small it is.
  const bool scattered = nest.reach.bytes > 4 * kTaskBytes && !nest.index_by_index;
  const std::int64_t least_cost = scattered ? kCacheLine : 8;
  const std::int64_t total = nest.outer.size() * nest.rows.extent * nest.map.count;
  const std::int64_t most_indices = nest.map.indices.rank() > 1 ? kMaxListed : kMaxIndexTile;
  if (nest.map.count <= most_indices && total * nest.chunk <= kTaskBytes / 8)
    return make_one_task(nest);
  nest.parallel = total >= kParallelBytes / 2 / std::max(nest.chunk, least_cost);
  nest.chunk_cut = cut(nest.chunk, kTaskBytes);
  const std::int64_t moves = 2 * kTaskBytes / std::max(nest.chunk_cut.size, least_cost);

  // An outer loop that is finer than the rows comes back to their lines, which must still be there.
  const bool interleaved =
      nest.outer.rank() > 0 &&
      std::abs(nest.outer.innermost().stride[kDenseSide]) < std::min(std::abs(out_row), kCacheLine);
  const std::int64_t rows_in_cache =
      interleaved ? kTaskBytes / 2 / std::clamp<std::int64_t>(std::abs(in_row), 1, 2 * kCacheLine)
                  : moves;

  if (nest.index_by_index) {
    // Few enough rows that their lines are still in cache for the next index.
    const std::int64_t most_rows = std::abs(in_row) >= kCacheLine && !few_indices ? 64 : 512;
    nest.row_cut = cut(nest.rows.extent,
                       std::min({moves, rows_in_cache, nest.map.count == 1 ? moves : most_rows}));
    nest.index_cut = cut(nest.map.count, std::min(moves / nest.row_cut.size, most_indices));
  } else {
    // Enough rows to repay resolving the indices, and to fill the lines of a transposed output.
    const std::int64_t least_rows = nest.chunk <= 8 ? 16 : (nest.chunk < kCacheLine ? 8 : 1);
    nest.index_cut = cut(nest.map.count, std::min(moves, most_indices));
    std::int64_t rows = std::max(std::min(moves / nest.index_cut.size, rows_in_cache), least_rows);
    // Where tile after tile of indices comes back to the same lines, the rows must stay in cache.
    // That yields to filling the lines of a transposed output.
    nest.revisits = out_row != nest.chunk && nest.index_cut.count > 1 &&
                    nest.map.table.rank() == 0 && std::abs(in_row) >= nest.reach.bytes / 2 &&
                    nest.reach.bytes > kTaskBytes / 4 &&
                    nest.map.count >= 2 * nest.reach.bytes / std::max(nest.chunk, kCacheLine);
    if (nest.revisits) rows = std::clamp<std::int64_t>(kCachedBytes / nest.reach.bytes, 1, rows);
    nest.row_cut = cut(nest.rows.extent, rows);
  }
  nest.outer_cut = cut(nest.outer.size(), moves / (nest.index_cut.size * nest.row_cut.size));
  nest.tasks =
      nest.outer_cut.count * nest.row_cut.count * nest.index_cut.count * nest.chunk_cut.count;
}

}  // namespace

void plan_take_nest(const Indexing& indexing, const Layout& in, const Layout& indices,
                    const Layout& out, TakeNest& nest) {
  nest.tasks = 0;
  nest.parallel = false;
  nest.bypass = {};
  nest.revisits = false;
  if (out.size() == 0 || out.element_bytes() == 0) return;
  list_loops(indexing, in, indices, out, nest);
  measure_reach(nest);
  cut_tasks(nest);
  const auto [run, stride] = nest.map.dense.innermost();
  const bool in_order = stride[0] == nest.chunk && run * nest.chunk >= kLeastStreamedBytes;
  // Scattered reads suffer more than a stream does from sharing the cache with the output.
  constexpr std::int64_t kWeightOfReads = 3;
  const std::int64_t read =
      std::min({in.size(), out.size(), kHalfCachedBytes}) * out.element_bytes();
  if (nest.parallel && in_order && !nest.index_by_index)
    nest.bypass = plan_bypass(out, kWeightOfReads * read);
}

}  // namespace tenfold::plan
