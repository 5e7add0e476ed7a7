// Chooses the shortcuts that a planned scatter takes.
#include <algorithm>

#include "index/run_along.h"
#include "index/run_shares.h"
#include "index/scatter/request.h"

namespace tenfold::ops {
namespace {

// Skipping the index of another share takes about as long as combining a row of this size in cache.
constexpr std::int64_t kLeastSharedRowBytes = 32;
// Rows this long cost so much more than their indices that a thread may take several shares.
constexpr std::int64_t kLongRowBytes = 512;
// The kernel for narrow rows reads indices itself, if they come in runs of at least this many.
constexpr std::int64_t kShortestRun = 16;
// With more values for each slot, merging its own rows gains a share little, and so long a walk
// must be cancellable.
constexpr std::int64_t kMostValuesToMergeOwn = 8;

void route_tables(const exec::Scatter& scatter, exec::ScatterRoute& route) {
  const plan::ScatterNest& nest = scatter.nest;
  const plan::IndexMap& map = nest.map;
  const Encoding stored = scatter.indices.stored;
  const auto in_runs = [](const plan::Nest<1>& loops) {
    return loops.rank() <= 1 || loops.innermost().extent >= kShortestRun;
  };
  route.adds_narrow_rows = scatter.of_value_sums != nullptr &&
                           scatter.reals(nest.columns.extent) <= cpu::kLongestNarrowRow;
  route.adds_unresolved = route.adds_narrow_rows && !scatter.marks_slots &&
                          map.chosen.rank() == 1 &&
                          (stored.is_native(DType::kInt64) || stored.is_native(DType::kInt32)) &&
                          map.indices.innermost().stride[0] == size_of(stored.dtype) &&
                          in_runs(map.indices) && in_runs(map.dense) && in_runs(map.table);

  const bool one_sum = nest.tasks() == 1 && scatter.merges_everything();
  route.merges_own_share = one_sum && nest.outer.rank() == 0 && !scatter.marks_slots &&
                           map.count / kMostValuesToMergeOwn <= nest.slots.size();
  // A table that one thread fills, and that merges quickly, is best left in that thread's cache.
  const bool stays = one_sum && !is_half(scatter.target.dtype);
  route.merges_in_parallel =
      nest.scratch.count > 1 &&
      nest.shared_bytes >= (stays ? plan::kLargeTableBytes : plan::kParallelBytes);
}

void route_shares(const exec::Scatter& scatter, exec::ScatterRoute& route) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t row_bytes = nest.column_cut.size * size_of(scatter.working);
  if (!nest.parallel || (row_bytes < kLeastSharedRowBytes && !nest.far)) return;
  // That kernel is so quick that shares gain nothing while its table is in cache.
  if (route.adds_narrow_rows && row_bytes < kCacheLine && nest.table_bytes < plan::kLargeTableBytes)
    return;
  const std::int64_t work = nest.position_cut.size * nest.outer_cut.size * (row_bytes + 8);
  route.most_shares = std::min({std::max(row_bytes / 2, exec::Shares::kMostOfNarrowRows),
                                ceil_div(work, plan::kTaskBytes), nest.slots.size()});
  route.tasks_per_thread = row_bytes >= kLongRowBytes ? 4 : 1;
}

}  // namespace

exec::ScatterRoute choose_route(const exec::Scatter& scatter) {
  using enum plan::ScatterMethod;
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t width = size_of(scatter.target.dtype);
  exec::ScatterRoute route = {};
  if (nest.method == kTables || nest.method == kLines) route_tables(scatter, route);
  if (nest.method == kTables || nest.method == kInPlace) route_shares(scatter, route);
  route.copies_along = nest.method == kInPlace && scatter.of_values.only_copies() &&
                       scatter.include_self && nest.columns.extent == 1 && nest.outer.rank() == 0 &&
                       exec::can_copy_along(nest.map, scatter.indices, width);
  if (nest.method == kBatches) {
    // That spares fetching each value from wherever it lies.
    route.carries_values =
        size_of(scatter.values.dtype) == 4 && nest.columns.extent == 1 && nest.outer.rank() == 0;
    route.adds_singles = scatter.of_value_sums == scatter.of_target_sums && !scatter.marks_slots &&
                         nest.outer.rank() <= 1;
    route.settles_all =
        nest.slots.rank() == 1 && nest.slots[0].stride[0] == nest.columns.extent * width;
  } else if (nest.method == kSorted) {
    // A float64 sum that starts from zero is the same as its total.
    const bool totals = nest.totals_parts || !scatter.include_self;
    // The kernel takes values of the target's own type, in rows that are contiguous on both sides.
    route.totals_in_registers =
        totals && scatter.of_value_sums != nullptr &&
        scatter.target.is_native(scatter.values.dtype) &&
        (nest.columns.extent == 1 || nest.columns.stride[plan::kTableSide] == width);
  }
  return route;
}

}  // namespace tenfold::ops
