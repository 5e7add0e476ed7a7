// A task takes the slots that begin in its piece of the sorted items.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "exec/slot_batch.h"
#include "exec/sort.h"
#include "exec/tasks.h"

namespace tenfold::exec {
namespace {

using plan::kDenseSide;
using plan::kTableSide;

Range whole_slots(const Sorted& sorted, Range piece) {
  const auto boundary = [&](std::int64_t item) {
    if (item >= sorted.count()) return sorted.count();
    return item == 0 ? 0 : sorted.after(sorted.slot(item - 1), item);
  };
  const std::int64_t first = boundary(piece.first);
  return {first, boundary(piece.end()) - first};
}

std::int64_t count_slots(const Sorted& sorted, Range items) {
  std::int64_t count = items.count > 0 ? 1 : 0;
  for (std::int64_t i = items.first + 1; i < items.end(); ++i) {
    count += sorted.slot(i) != sorted.slot(i - 1) ? 1 : 0;
  }
  return count;
}

// Lists the first `most` slots of some items, or fewer, and shortens `items` to theirs.
std::int64_t list_slots(const Sorted sorted, Range& items, std::int64_t most, std::int64_t* slots) {
  std::int64_t count = 0;
  std::int64_t i = items.first;
  for (std::int64_t last = -1; i < items.end() && count < most; ++i) {
    const std::int64_t slot = slots[count] = sorted.slot(i);
    count += slot != last ? 1 : 0;
    last = slot;
  }
  items.count = sorted.after(slots[count - 1], i) - items.first;
  return count;
}

void add_values(const Scatter& scatter, const Sorted sorted, Range items, const std::byte* values,
                Range columns, std::int64_t pitch, std::byte* rows, const Executor& executor) {
  const std::int64_t stride = scatter.nest.columns.stride[kDenseSide];
  std::array<std::int64_t, plan::kMaxListed> places;
  std::array<std::int64_t, plan::kMaxListed> offsets;
  std::int64_t place = 0;
  std::int64_t last = sorted.slot(items.first);
  for (std::int64_t first = items.first; first < items.end() && !executor.cancelled();
       first += plan::kMaxListed) {
    const Range tile = items.piece(first, plan::kMaxListed);
    for (std::int64_t i = 0; i < tile.count; ++i) {
      const std::int64_t slot = sorted.slot(first + i);
      places[static_cast<std::size_t>(i)] = place += slot != last ? pitch : 0;
      last = slot;
    }
    sorted.list(scatter.nest.map.dense, tile, offsets.data());
    scatter.of_values.run(
        {.into = rows,
         .places = places.data(),
         .from = {values + columns.first * stride, {tile.count, 0, offsets.data()}},
         .length = columns.count,
         .in_runs = true,
         .far_from = true},
        stride);
  }
}

// `ranks` has the number of slots before each piece, if there is a list.
void run_task(const Scatter& scatter, const ScatterData& data, const Sorted& sorted,
              const SlotList* list, const std::int64_t* ranks, std::int64_t task,
              const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const Range columns = nest.column_cut.peel(task);
  const std::int64_t piece = task % nest.position_cut.count;
  const Range own = whole_slots(sorted, nest.position_cut.peel(task));
  const Range outer = nest.outer_cut.peel(task);
  std::int64_t rank = list != nullptr ? ranks[piece] : 0;

  SlotBatch batch(scatter, columns);
  for (std::int64_t first = own.first; first < own.end();) {
    Range items = {first, own.end() - first};
    const std::int64_t count = list_slots(sorted, items, batch.capacity(), batch.slots());
    if (list != nullptr) {
      if (columns.first == 0 && outer.first == 0) {
        Transfer(*scatter.isa, list->stored, DType::kInt64)
            .write(reinterpret_cast<const std::byte*>(batch.slots()),
                   list->data + rank * list->stride, one_row({count, list->stride}));
      }
      std::iota(batch.slots(), batch.slots() + count, rank);
      rank += count;
    }
    first = items.end();
    if (data.target == nullptr) continue;
    batch.take_up(count);
    plan::Cursor<2> slab(nest.outer, outer.first);
    for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
      batch.update(data.target + slab.offset(kTableSide), [&](std::byte* rows) {
        add_values(scatter, sorted, items, data.values + slab.offset(kDenseSide), columns,
                   batch.pitch(), rows, executor);
      });
    }
  }
}

}  // namespace

std::optional<std::int64_t> run_sorted_scatter(const Scatter& scatter, const ScatterData& data,
                                               const SlotList* list, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  std::byte* workspace = aligned(data.workspace);
  const std::optional<Sorted> sorted =
      sort_by_slot(nest.sort, {*scatter.isa, scatter.indices, nest.map, data.indices},
                   {0, nest.map.count}, workspace, executor);
  if (!sorted) return std::nullopt;

  auto* ranks = reinterpret_cast<std::int64_t*>(workspace + nest.sort.workspace_bytes);
  std::int64_t listed = 0;
  if (list != nullptr) {
    const std::int64_t pieces = nest.position_cut.count;
    run_tasks(executor, 8 * sorted->count() >= plan::kParallelBytes, pieces, [&](std::int64_t i) {
      ranks[i] = count_slots(*sorted, whole_slots(*sorted, nest.position_cut[i]));
    });
    for (std::int64_t i = 0; i < pieces; ++i) listed += std::exchange(ranks[i], listed);
  }
  // With a list, the target holds nothing of the caller's yet.
  const Uncancellable to_the_end(executor);
  const Executor& runner = list != nullptr ? executor : to_the_end;
  run_tasks_until_cancelled(runner, nest.parallel, nest.tasks(), [&](std::int64_t task) {
    run_task(scatter, data, *sorted, list, ranks, task, runner);
  });
  if (runner.cancelled()) return std::nullopt;
  return listed;
}

}  // namespace tenfold::exec
