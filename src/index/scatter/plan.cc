#include "index/scatter/plan.h"

#include <algorithm>
#include <bit>

#include "engine/tuning.h"
#include "index/plan_parts.h"

namespace tenfold::plan {
namespace {

// Where tables give way to sorting, as measured on Zen 3. Clearing and merging this much of a table
// costs as much as sorting a position.
constexpr std::int64_t kTableBytesPerPosition = 128;
// Longer rows need a slot to receive many values.
constexpr std::int64_t kLongestTableRow = 128;
constexpr std::int64_t kLeastValuesForLongRows = 8;
// A table of this size beats a sort with rows that are twice as long.
constexpr std::int64_t kSmallTableBytes = 64 << 10;
// Of a task, or it would fetch too few rows ahead.
constexpr std::int64_t kLeastSortedItems = 256;
constexpr std::int64_t kMostTasksAtOnce = 128;

// What moving one row costs, counting its index.
std::int64_t cost_of(std::int64_t row_bytes) { return row_bytes + 8; }

std::int64_t count_parts(const Indexing& indexing, const ScatterNeeds& needs,
                         const ScatterNest& nest, std::int64_t row_bytes) {
  // Where each row of axis 0 has its own indices, the others must have no say in its bits.
  const bool batched = indexing.rank > 0 && indexing.sources[0].table != Indexing::kNone &&
                       indexing.sources[0].index != Indexing::kNone;
  if (needs.regrouping == Regrouping::kNever || batched) return 1;
  if (needs.regrouping == Regrouping::kFreely && needs.sorted) return 1;
  // Nor must the rows, so a floating sum is cut as narrow rows would want.
  if (needs.regrouping == Regrouping::kByParts) row_bytes = 16;
  return count_tables(nest.map.count, cost_of(row_bytes), nest.slots.size(), row_bytes);
}

// The outermost loop of the positions makes lines if it is the outermost of the slots too.
std::int64_t count_lines(const ScatterNest& nest) {
  if (nest.map.table.rank() == 0) return 1;
  const auto [extent, stride] = nest.map.table[0];
  return extent * stride[0] == nest.slots.size() ? extent : 1;
}

// Most values are then likely to be the only ones of their slots.
bool can_sift(const ScatterNeeds& needs, const ScatterNest& nest) {
  return needs.singles_direct && nest.map.count <= nest.slots.size() / 2;
}

// The most positions whose totals fit a task's table, if no two share a slot.
std::int64_t batch_capacity(std::int64_t row_bytes) {
  return std::min(BatchPlan::kMostPositions, BatchPlan::kLargestTableBytes / row_bytes);
}

// A bucket's table is small, unless the buckets would then be many or nearly empty.
int bucket_bits(std::int64_t count, std::int64_t slots, std::int64_t row_bytes) {
  constexpr std::int64_t kUsualBuckets = 256;  // whose open lines stay in L1
  const std::int64_t wanted =
      std::clamp<std::int64_t>(count / BatchPlan::kUsualPositions, 1, kUsualBuckets);
  const std::int64_t each = std::clamp(2 * slots / wanted, BatchPlan::kSmallTableBytes / row_bytes,
                                       BatchPlan::kLargestTableBytes / row_bytes);
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(each))) - 1;
}

bool prefers_batches(const ScatterNest& nest, std::int64_t row_bytes) {
  const std::int64_t slots = nest.slots.size();
  const std::int64_t count = nest.map.count;
  const std::int64_t line_slots = slots / nest.lines;
  // Clearing and settling the smallest tables takes less time than preparing a batch.
  const bool tiny = slots <= 1024 / row_bytes && nest.outer.size() * 8 <= row_bytes;
  // A larger table needs new pages on every call, which only several values for each slot repay.
  const std::int64_t most_bytes = (count / 2 >= slots ? 2 : 1) * kMaxWorkspaceBytes;
  if (tiny || (is_dense(count, slots, row_bytes) && line_slots <= most_bytes / row_bytes))
    return false;
  // The buckets' items would take more memory than tables for the whole target.
  if (count / (row_bytes / BucketPlan::kItemBytes) / 2 >= slots) return false;
  if (count / nest.lines <= batch_capacity(row_bytes)) return true;
  return count < BucketPlan::kMostPositions &&
         slots >> bucket_bits(count, slots, row_bytes) < std::min(BucketPlan::kMostBuckets, count);
}

ScatterMethod choose_method(const ScatterNest& nest, const ScatterNeeds& needs,
                            std::int64_t row_bytes, std::int64_t slabs) {
  using enum ScatterMethod;
  if (needs.sorted) return kSorted;
  const bool sums = needs.regrouping == Regrouping::kByParts;
  const std::int64_t slots = nest.slots.size();
  const std::int64_t count = nest.map.count;
  const std::int64_t parts = nest.parts.count;
  const bool narrow = row_bytes <= kLongestTableRow;
  // The parts of a sum were counted for narrow rows.
  const auto repay = [&] {
    return count / parts / kLeastValuesForLongRows >= slots &&
           slots <= kMaxWorkspaceBytes / row_bytes / parts;
  };
  if (parts > 1) return !sums || narrow || repay() ? kTables : kSorted;
  if (!needs.staged || (needs.singles_direct && nest.map.block == 1)) return kInPlace;
  if (needs.may_batch && narrow && prefers_batches(nest, row_bytes)) return kBatches;
  const bool in_lines = nest.lines * slabs > 1;
  const bool small = row_bytes <= 2 * kLongestTableRow && slots <= kSmallTableBytes / row_bytes;
  if (!narrow && small && nest.totals_parts && !in_lines && repay()) return kTables;
  if (!narrow || (needs.regrouping != Regrouping::kFreely && !nest.totals_parts)) return kSorted;
  std::int64_t bytes_each = kTableBytesPerPosition;
  // A large table needs new pages, and only sums merge in vectors.
  if (!in_lines && slots > kMaxWorkspaceBytes / row_bytes) bytes_each /= 4;
  if (!sums) bytes_each /= 2;
  if (slots / bytes_each * row_bytes > count) return kSorted;
  return in_lines ? kLines : kTables;
}

// Some lines by some slabs, for a table that stays in cache.
void cut_lines(std::int64_t row_bytes, ScatterNest& nest) {
  const std::int64_t length = nest.map.count / nest.lines;
  const std::int64_t line_bytes = nest.slots.size() / nest.lines * row_bytes;
  const std::int64_t each =
      std::min(kTaskBytes / 2 / line_bytes, 4 * kTaskBytes / cost_of(row_bytes) / length);
  nest.outer_cut = cut(nest.outer.size(), each);
  nest.position_cut = cut(nest.map.count, each / nest.outer_cut.size * length, length);
}

void cut_batches_of_lines(std::int64_t row_bytes, std::int64_t rows, ScatterNest& nest) {
  BatchPlan& batches = nest.batches;
  const std::int64_t count = nest.map.count;
  const std::int64_t length = count / nest.lines;
  const std::int64_t line_slots = nest.slots.size() / nest.lines;
  const std::int64_t small_rows = BatchPlan::kSmallTableBytes / row_bytes;
  const std::int64_t usual =
      std::clamp<std::int64_t>(BatchPlan::kUsualPositions / length, 1, nest.lines);
  const std::int64_t fitting = std::clamp<std::int64_t>(small_rows / line_slots, 1, usual);
  // Each task clears its table once. Hashing a position costs as much as clearing this many bytes.
  constexpr std::int64_t kBytesPerHash = 64;
  batches.hashes_lines =
      line_slots > std::min(BatchPlan::kLargestTableBytes, kBytesPerHash * std::min(count, rows)) /
                       row_bytes ||
      (fitting < usual && fitting * length < BatchPlan::kFewestPositions);
  batches.capacity = (batches.hashes_lines ? usual : fitting) * length;
  batches.most_hashed = batches.hashes_lines ? batches.capacity : 0;
  batches.table_rows = batches.hashes_lines ? batches.capacity : fitting * line_slots;
  if (nest.outer.rank() > 0) batches.table_rows = std::max(batches.table_rows, small_rows);
  nest.position_cut = cut(count, rows, batches.capacity);
  nest.outer_cut = cut(nest.outer.size(), rows / nest.position_cut.size);
}

void cut_buckets(std::int64_t row_bytes, std::int64_t rows, ScatterNest& nest) {
  BatchPlan& batches = nest.batches;
  const std::int64_t count = nest.map.count;
  const int bits = bucket_bits(count, nest.slots.size(), row_bytes);
  batches.buckets = plan_buckets(count, nest.slots.size(), bits);
  batches.capacity = batch_capacity(row_bytes);
  batches.most_hashed = BatchPlan::kUsualPositions;
  batches.table_rows = std::max(batches.most_hashed, std::int64_t{1} << bits);
  // Each task clears its table once, which must take little of its time.
  rows = std::max(rows, std::int64_t{2} << bits);
  const std::int64_t tasks = nest.parallel ? std::max<std::int64_t>(count / rows, 4) : 1;
  batches.bucket_cut = cut(batches.buckets.count, ceil_div(batches.buckets.count, tasks));
  nest.position_cut = cut(count, ceil_div(count, batches.bucket_cut.count));
  nest.outer_cut = cut(nest.outer.size(), nest.outer.size() / 8);
}

void cut_tasks(const ScatterNeeds& needs, ScatterNest& nest) {
  const IndexMap& map = nest.map;
  const std::int64_t columns = nest.columns.extent;
  const bool in_place = nest.method == ScatterMethod::kInPlace;
  const std::int64_t width = in_place ? needs.target_bytes : needs.working_bytes;
  const bool transposed =
      (in_place || nest.method == ScatterMethod::kSorted) &&
      are_transposed(map.dense.innermost().stride[0], nest.columns.stride[kDenseSide]);
  // A few positions fill a task with longer rows. A buffer has to hold one, unless it is combined
  // in place and cannot start again as a sort.
  const std::int64_t longest = in_place && !needs.may_start_again ? kTaskBytes : kPackBytes;
  const std::int64_t row_bytes = std::clamp(kTaskBytes / map.count, kScatterRowBytes, longest);
  nest.column_cut = cut(columns, transposed ? kTransposedColumns : row_bytes / width,
                        transposed ? kTransposedColumns : kCacheLine);
  const std::int64_t cost = cost_of(nest.column_cut.size * width);
  const std::int64_t rows = std::max<std::int64_t>(4 * kTaskBytes / cost, 1);  // for each task
  // Shares of the slots, and private tables, both add work.
  nest.parallel =
      map.count * nest.outer.size() * nest.column_cut.count >= ceil_div(2 * kParallelBytes, cost);
  // Updates of single elements overlap well enough by themselves while they hit L2.
  const std::int64_t near = columns > 1 || map.block < map.count ? kCachedBytes : 2 * kCachedBytes;
  // Choosing among a few rows as they all advance makes as many streams, which are easily foreseen.
  const bool streams = map.table.rank() > 0 && map.chosen.size() <= 16 && columns == 1;
  const std::int64_t at_once = nest.method == ScatterMethod::kLines ? nest.lines : 1;
  nest.far = nest.slots.size() / at_once > near / (columns * width) && map.block >= 64 && !streams;

  nest.slab = {0, 0};
  if (nest.method == ScatterMethod::kLines) return cut_lines(columns * width, nest);
  if (nest.method == ScatterMethod::kBatches) {
    nest.batches.in_buckets = map.count / nest.lines > batch_capacity(columns * width);
    return (nest.batches.in_buckets ? cut_buckets : cut_batches_of_lines)(columns * width, rows,
                                                                          nest);
  }
  if (in_place) {
    const auto [run, stride] = map.table.innermost();
    const Reach reach = reach_of(map.chosen);
    const bool in_runs = map.table.rank() > 1 && stride[0] == 0 && run >= 64;
    if (nest.far && in_runs && reach.bytes <= std::min(run * kCacheLine, kCachedBytes))
      nest.slab = reach;
    nest.position_cut = cut(map.count, rows, map.block);
  } else if (nest.method == ScatterMethod::kTables) {
    nest.position_cut = nest.parts;
  } else {
    nest.position_cut = cut(map.count, std::max<std::int64_t>(rows / 2, kLeastSortedItems));
  }
  // A few slabs share each tile of resolved indices, as long as their targets stay in cache.
  const std::int64_t sharing = std::clamp<std::int64_t>(
      std::min(nest.outer.size() / 16, kCachedBytes / cost / nest.slots.size()), 1, 8);
  nest.outer_cut = cut(nest.outer.size(), std::max(rows / nest.position_cut.size, sharing));
}

void size_workspace(const ScatterNeeds& needs, std::int64_t row_bytes, ScatterNest& nest) {
  const auto table_bytes = [&](std::int64_t slots, std::int64_t slabs) {
    return round_up(slots * (slabs * row_bytes + 2), kCacheLine);
  };
  std::int64_t at_once = nest.parallel ? nest.tasks() : 1;
  if (nest.parallel &&
      (nest.method == ScatterMethod::kInPlace || nest.method == ScatterMethod::kTables)) {
    // Threads may share out the slots of a single task.
    at_once = std::max(at_once, nest.map.count / ceil_div(kTaskBytes, cost_of(row_bytes)));
  }
  std::int64_t slot_bytes = needs.task_bytes;
  if (nest.method == ScatterMethod::kTables) {
    nest.table_bytes = table_bytes(nest.slots.size(), nest.outer.size());
    nest.shared_bytes = nest.position_cut.count * nest.table_bytes + kCacheLine;
  } else if (nest.method == ScatterMethod::kLines) {
    nest.table_bytes = table_bytes(nest.slots_of(nest.position_cut[0]).count, nest.outer_cut.size);
    slot_bytes += nest.table_bytes;
  } else if (nest.method == ScatterMethod::kBatches) {
    slot_bytes = nest.batches.lists_bytes() + nest.batches.table_rows * row_bytes;
    if (nest.batches.in_buckets) {
      nest.shared_bytes = nest.batches.buckets.workspace_bytes() + kCacheLine;
      slot_bytes = std::max(slot_bytes, nest.batches.buckets.scratch_bytes());
    }
    at_once = std::min(at_once, std::max<std::int64_t>(kMaxWorkspaceBytes / 2 / slot_bytes, 1));
  } else if (nest.method == ScatterMethod::kSorted) {
    // If the threads will be awake anyway, even a short sort is worth sharing.
    const std::int64_t shortest_strip =
        nest.parallel && !nest.sifts ? std::clamp<std::int64_t>(nest.map.count / 8, 2048, 16384)
                                     : 16384;
    nest.sort = plan_sort(nest.map.count, nest.map.count, nest.slots.size(), true, shortest_strip);
    // After the sort's own, the filter and a byte for each position, or each piece's number of
    // slots.
    nest.shared_bytes = nest.sort.workspace_bytes + kCacheLine;
    if (nest.sifts) {
      nest.repeats = plan_repeats(nest.map.count, nest.slots.size());
      nest.shared_bytes += nest.repeats.workspace_bytes() + nest.map.count;
    } else {
      nest.shared_bytes += 8 * nest.position_cut.count;
    }
  } else if (needs.may_start_again) {
    nest.sort = plan_sort_by_offset(nest.map);
    nest.saves_chosen = nest.slots.size() / 4 > nest.map.count;
    const std::int64_t slices = nest.saves_chosen ? nest.map.count : nest.slots.size();
    nest.shared_bytes =
        std::max(slices * nest.outer.size() * row_bytes, nest.sort.workspace_bytes) + kCacheLine;
  }
  nest.scratch = {std::min(at_once, kMostTasksAtOnce), round_up(slot_bytes, kCacheLine)};
}

}  // namespace

void plan_scatter_nest(const Indexing& indexing, Table target, const Layout& indices,
                       Dims value_strides, const ScatterNeeds& needs, ScatterNest& nest) {
  nest.method = ScatterMethod::kNothing;
  nest.shared_bytes = 0;
  nest.scratch = {};
  nest.sifts = false;
  nest.map.count = 0;
  if (std::ranges::count(indexing.shape(), 0) > 0) return;
  const Strides numbering = number_slots(indexing, target, indices, nest.slots);
  map_indices(indexing, {target.shape, {numbering.data(), target.shape.size()}}, indices,
              value_strides, nest.map, nest.outer);
  // With no slot the indices must still be refused.
  if (nest.slots.size() == 0) return;

  nest.outer.follow_memory_of(kTableSide);
  const Loop<2> finest = nest.outer.innermost();
  const bool contiguous = finest.stride[kTableSide] == needs.target_bytes;
  const std::int64_t columns = contiguous ? finest.extent : 1;
  const std::int64_t row_bytes = columns * needs.working_bytes;
  const std::int64_t count = nest.map.count;
  nest.parts = cut(count, ceil_div(count, count_parts(indexing, needs, nest, row_bytes)));
  nest.totals_parts = needs.regrouping == Regrouping::kByParts &&
                      (nest.parts.count > 1 || needs.working_bytes > needs.target_bytes);
  nest.lines = count_lines(nest);
  nest.method = choose_method(nest, needs, row_bytes, nest.outer.size() / columns);
  nest.sifts = nest.method == ScatterMethod::kSorted && can_sift(needs, nest);
  if (nest.method == ScatterMethod::kInPlace) {
    Nest<2> unsorted;
    const bool large = count >= ceil_div(kParallelBytes, cost_of(row_bytes));
    map_indices(indexing, target, indices, value_strides, nest.map, unsorted, large);
  } else if (nest.method == ScatterMethod::kTables || nest.method == ScatterMethod::kLines) {
    for (Loop<1>& loop : nest.map.chosen) loop.stride[0] *= row_bytes;
    for (Loop<1>& loop : nest.map.table) loop.stride[0] *= row_bytes;
  }
  nest.columns =
      contiguous || nest.method == ScatterMethod::kSorted ? nest.outer.pop() : Loop<2>{1, {}};
  cut_tasks(needs, nest);
  size_workspace(needs, row_bytes, nest);
}

SortPlan plan_sort_by_offset(const IndexMap& map) {
  const Reach chosen = reach_of(map.chosen);
  const Reach own = reach_of(map.table);
  SortPlan sort = plan_sort(map.count, map.count, chosen.bytes + own.bytes + 1, true);
  sort.lowest = chosen.low + own.low;
  return sort;
}

void sort_instead(ScatterNest& nest) {
  nest.method = ScatterMethod::kSorted;
  const std::int64_t bytes = reach_of(nest.slots).bytes + 1;
  nest.slots.clear();
  nest.slots.push({bytes, {1}});
  nest.position_cut = cut(nest.map.count, 16 * kLeastSortedItems);
}

}  // namespace tenfold::plan
