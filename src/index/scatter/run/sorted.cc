// A task takes the slots that begin in its piece of the sorted items. A slot with more items than a
// thread's share is taken by the pieces that it fills instead, each with some of its columns.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "engine/tasks.h"
#include "index/run_sort.h"
#include "index/scatter/run/product.h"
#include "index/scatter/run/singles.h"
#include "index/scatter/run/slot_batch.h"
#include "runtime/range_flags.h"

namespace tenfold::exec {
namespace {

// How many values early a row of that size is fetched. Measured on Zen 3.
std::int64_t rows_ahead(std::int64_t row_bytes) {
  return std::clamp<std::int64_t>(4096 / row_bytes, 4, ScatterBuffers::kMostAhead);
}

// A slot's totals stay in registers, a few columns at a time, if it has at most so many values.
// More are better read a whole row at a time, as a few columns would be fetched too late.
std::int64_t longest_short_slot(std::int64_t row_bytes) {
  return std::clamp<std::int64_t>(4 * rows_ahead(row_bytes), 32, 64);
}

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

// Takes some columns of one batch of slots after another.
class SortedWalk {
 public:
  SortedWalk(const ScatterRun& run, const Sorted& sorted, ScatterBuffers& buffers, Range columns)
      : scatter_(run.scatter),
        nest_(run.nest),
        sorted_(sorted),
        buffers_(buffers),
        columns_(columns),
        row_bytes_(columns.count * size_of(scatter_.target.dtype)),
        executor_(run.writer),
        batch_(scatter_, buffers, columns, scatter_.working) {}

  // Lists the numbers of the first slots of some items, and returns the items that they have.
  Range begin_batch(Range rest) {
    const bool has_registers = scatter_.route.totals_in_registers;
    items_ = rest;
    in_registers_ = has_registers && list_short_slots();
    if (!in_registers_) list_slots(has_registers ? count_long_slots() : batch_.capacity());
    return items_;
  }

  // They may be renumbered before they are taken up.
  std::span<std::int64_t> slots() { return {batch_.slots(), static_cast<std::size_t>(slots_)}; }

  void take_up() {
    batch_.take_up(slots_);
    if (!in_registers_) return;
    sorted_.list(nest_.map.dense, items_, buffers_.offsets.data());
    list_parts(items_);
    std::fill_n(buffers_.offsets.data() + items_.count, ScatterBuffers::kMostAhead, 0);
    std::fill_n(batch_.slots() + slots_, ScatterBuffers::kMostAhead, 0);
  }

  // In one slab of each.
  void combine(const std::byte* values, std::byte* target) {
    values += columns_.first * nest_.columns.stride[kDenseSide];
    if (in_registers_) return total_in_registers(values, target);
    std::byte* const rows = batch_.read(target, scatter_.include_self);
    if (nest_.totals_parts) {
      add_totals_of_parts(values, rows);
    } else if (scatter_.multiplies_floats) {
      const runtime::RangeFlags flags;
      combine_each(values, rows);
      if (flags.overflowed() || flags.underflowed())
        multiply_without_limits(scatter_, sorted_, items_, values, columns_.count,
                                batch_.read(target, scatter_.include_self));
    } else {
      combine_each(values, rows);
    }
    batch_.write(target);
  }

 private:
  void list_slots(std::int64_t most) {
    const Sorted sorted = sorted_;  // a copy that stores cannot alias
    std::int64_t* const slots = batch_.slots();
    std::int64_t count = 0;
    std::int64_t i = items_.first;
    for (std::int64_t last = -1, end = items_.end(); i < end && count < most; ++i) {
      const std::int64_t slot = slots[count] = sorted.slot(i);
      count += slot != last ? 1 : 0;
      last = slot;
    }
    slots_ = count;
    items_.count = sorted.after(slots[count - 1], i) - items_.first;
  }

  // The first is long. The bar is lower for the next ones, or batches would be tiny near it.
  [[nodiscard]] std::int64_t count_long_slots() const {
    std::int64_t count = 0;
    for (std::int64_t i = items_.first; i < items_.end() && count < batch_.capacity(); ++count) {
      const std::int64_t next = sorted_.after(sorted_.slot(i), i);
      if (next - i <= longest_short_slot(row_bytes_) / 4) break;
      i = next;
    }
    return count;
  }

  // Stops before a long one. Returns false if that is the first.
  bool list_short_slots() {
    const Sorted sorted = sorted_;
    const auto [first, all] = items_;
    std::int64_t* const slots = batch_.slots();
    std::int64_t* const starts = buffers_.starts.data();
    const std::int64_t longest = longest_short_slot(row_bytes_);
    std::int64_t count = 0;
    std::int64_t i = 0;
    for (std::int64_t last = -1; i < std::min(all, ScatterBuffers::kMaxSlots); ++i) {
      const std::int64_t slot = slots[count] = sorted.slot(first + i);
      if (i + longest < all && sorted.slot(first + i + longest) == slot) break;
      starts[count] = i;
      count += slot != last ? 1 : 0;
      last = slot;
    }
    if (count == 0) return false;
    slots_ = count;
    starts[count] = items_.count = sorted.after(slots[count - 1], first + i) - first;
    return true;
  }

  void list_parts(Range items) {
    const Sorted sorted = sorted_;
    std::uint8_t* const parts = buffers_.parts.data();
    if (nest_.parts.count == 1) {
      std::fill_n(parts, items.count, 0);
      return;
    }
    for (std::int64_t i = 0, size = nest_.parts.size; i < items.count; ++i)
      parts[i] = static_cast<std::uint8_t>(sorted.position(items.first + i) / size);
  }

  void total_in_registers(const std::byte* values, std::byte* target) {
    const std::int64_t width = size_of(scatter_.target.dtype);
    double zero;
    std::memcpy(&zero, scatter_.identity.data(), sizeof zero);
    scatter_.of_target_sums->total_slots({.target = target + columns_.first * width,
                                          .places = batch_.slots(),
                                          .slots = slots_,
                                          .starts = buffers_.starts.data(),
                                          .values = values,
                                          .rows = buffers_.offsets.data(),
                                          .parts = buffers_.parts.data(),
                                          .length = scatter_.reals(columns_.count),
                                          .adds = scatter_.include_self,
                                          .zero = zero,
                                          .ahead = rows_ahead(row_bytes_)});
  }

  // Combines the values of some items into the places that are listed for them.
  void combine_listed(Range items, const std::byte* values, std::byte* into) {
    sorted_.list(nest_.map.dense, items, buffers_.offsets.data());
    scatter_.of_values.run({.into = into,
                            .places = buffers_.places.data(),
                            .from = {values, {items.count, 0, buffers_.offsets.data()}},
                            .length = columns_.count,
                            .in_runs = items_.count >= 2 * slots_ || columns_.count > 1,
                            .far_from = true},
                           nest_.columns.stride[kDenseSide]);
  }

  void combine_each(const std::byte* values, std::byte* rows) {
    const Sorted sorted = sorted_;
    const std::int64_t pitch = batch_.pitch();
    std::int64_t* const places = buffers_.places.data();
    std::int64_t place = 0;
    std::int64_t last = sorted.slot(items_.first);
    for (const Range tile : items_.pieces(plan::kMaxListed)) {
      if (executor_.cancelled()) return;
      for (std::int64_t i = 0; i < tile.count; ++i) {
        const std::int64_t slot = sorted.slot(tile.first + i);
        places[i] = place += slot != last ? pitch : 0;
        last = slot;
      }
      combine_listed(tile, values, rows);
    }
  }

  // Each pair of a slot and a part opens a row of totals. When no more fit, all join their slots.
  void add_totals_of_parts(const std::byte* values, std::byte* rows) {
    const Sorted sorted = sorted_;
    const std::int64_t pitch = batch_.pitch();
    const std::int64_t capacity = batch_.capacity();
    std::byte* const totals = buffers_.totals.data();
    std::int64_t* const owners = buffers_.starts.data();
    std::int64_t* const places = buffers_.places.data();
    std::int64_t open = 0;
    std::int64_t owner = -pitch;
    std::int64_t last = -1;
    std::int64_t part_end = 0;
    for (std::int64_t first = items_.first; first < items_.end() && !executor_.cancelled();) {
      const std::int64_t most = items_.piece(first, plan::kMaxListed).count;
      const std::int64_t cleared = open;
      std::int64_t i = 0;
      for (; i < most; ++i) {
        const std::int64_t slot = sorted.slot(first + i);
        const std::int64_t position = sorted.position(first + i);
        if (slot != last || position >= part_end) {
          if (open == capacity) break;
          owners[open++] = owner += slot != last ? pitch : 0;
          last = slot;
          part_end = nest_.parts.size;
          if (position >= part_end) part_end = round_up(position + 1, part_end);
        }
        places[i] = (open - 1) * pitch;
      }
      if (open > cleared) {
        fill(*scatter_.isa, scatter_.identity.data(), scatter_.working,
             (open - cleared) * columns_.count, totals + cleared * pitch);
      }
      if (i > 0) combine_listed({first, i}, values, totals);
      first += i;
      if (i == most && first < items_.end()) continue;
      scatter_.of_tables.run({rows, owners, {totals, {open, pitch}}, columns_.count},
                             size_of(scatter_.working));
      open = 0;
    }
  }

  const Scatter& scatter_;
  const plan::ScatterNest& nest_;
  const Sorted& sorted_;
  ScatterBuffers& buffers_;
  Range columns_;
  std::int64_t row_bytes_;  // in the target
  const Executor& executor_;
  SlotBatch batch_;
  // Of the current batch.
  bool in_registers_ = false;
  Range items_ = {};
  std::int64_t slots_ = 0;
};

// Whole slots, by some columns.
struct Job {
  Range items;
  Range columns;
  bool began_earlier;  // than the task's piece
};

Job job_of(const ScatterRun& run, const Sorted& sorted, const plan::Cut& pieces, std::int64_t piece,
           Range columns, std::int64_t thread_share) {
  const Range given = pieces[piece];
  const Range own = whole_slots(sorted, given);
  const std::int64_t first = sorted.first_of_slot(given.end() - 1);
  const std::int64_t end = sorted.after(sorted.slot(first), given.end());
  const std::int64_t first_filled = ceil_div(first, pieces.size);
  const std::int64_t sharers =
      std::min(end / pieces.size - first_filled, ceil_div(end - first, thread_share));
  if (sharers < 2) return {own, columns, false};
  if (piece < first_filled) return {{own.first, first - own.first}, columns, false};
  const std::int64_t line = kCacheLine / size_of(run.scatter.values.dtype);
  const plan::Cut shares = plan::cut(columns.count, ceil_div(columns.count, sharers), line);
  if (piece - first_filled >= shares.count) return {};
  const Range share = shares[piece - first_filled];
  return {{first, end - first}, {columns.first + share.first, share.count}, first < given.first};
}

// `ranks` has the number of slots before each piece, if there is a list.
void run_task(const ScatterRun& run, const Sorted& sorted, const plan::Cut& pieces,
              const std::int64_t* ranks, std::int64_t thread_share, std::int64_t task) {
  const plan::ScatterNest& nest = run.nest;
  const ScatterData& data = run.data;
  const SlotList* const list = data.list;
  const Range all_columns = nest.column_cut.peel(task);
  const std::int64_t piece = task % pieces.count;
  task /= pieces.count;
  const auto [own, columns, began_earlier] =
      job_of(run, sorted, pieces, piece, all_columns, thread_share);
  if (own.count == 0) return;
  const Range outer = nest.outer_cut.peel(task);
  std::int64_t rank = list != nullptr ? ranks[piece] - (began_earlier ? 1 : 0) : 0;

  const Slot slot(run.scratch);
  SortedWalk walk(run, sorted, slot.make<ScatterBuffers>(), columns);
  for (std::int64_t first = own.first; first < own.end();) {
    first = walk.begin_batch({first, own.end() - first}).end();
    if (list != nullptr) {
      const std::span<std::int64_t> slots = walk.slots();
      if (columns.first == 0 && outer.first == 0) {
        Transfer(*run.scatter.isa, list->stored, DType::kInt64)
            .write(std::as_bytes(slots).data(), list->data + rank * list->stride,
                   one_row({std::ssize(slots), list->stride}));
      }
      std::iota(slots.begin(), slots.end(), rank);
      rank += std::ssize(slots);
    }
    if (data.target == nullptr) continue;
    walk.take_up();
    plan::Cursor<2> slab(nest.outer, outer.first);
    for (std::int64_t left = outer.count; left > 0; --left, slab.advance())
      walk.combine(data.values + slab.offset(kDenseSide), data.target + slab.offset(kTableSide));
  }
}

}  // namespace

bool ScatterRun::sorted() const {
  std::byte* workspace = aligned(data.workspace);
  std::byte* const after_sort = workspace + nest.sort.workspace_bytes;
  std::uint8_t* left = nullptr;
  if (nest.sifts) {
    left = reinterpret_cast<std::uint8_t*>(after_sort + nest.repeats.workspace_bytes());
    const Singles singles = combine_singles(*this, after_sort, left);
    if (singles != Singles::kSomeLeft) return singles == Singles::kAllDone;
  }
  const std::optional<Sorted> items = sort_by_slot(nest.sort, reader, {0, nest.map.count},
                                                   workspace, nest.sifts ? writer : executor, left);
  if (!items) return false;
  if (!nest.sifts) clear_target();

  plan::Cut pieces = nest.position_cut;
  pieces.count = ceil_div(pieces.total = items->count(), pieces.size);
  auto* ranks = reinterpret_cast<std::int64_t*>(after_sort);
  if (data.list != nullptr) {
    run_tasks(
        executor, 8 * items->count() >= plan::kParallelBytes, pieces.count,
        [&](std::int64_t i) { ranks[i] = count_slots(*items, whole_slots(*items, pieces[i])); });
    std::int64_t& listed = data.list->count;
    for (std::int64_t i = 0; i < pieces.count; ++i) listed += std::exchange(ranks[i], listed);
  }
  const std::int64_t tasks = pieces.count * nest.outer_cut.count * nest.column_cut.count;
  const int threads = nest.parallel ? std::max(executor.concurrency(), 1) : 1;
  const std::int64_t thread_share = ceil_div(items->count(), threads);
  run_tasks_until_cancelled(writer, nest.parallel, tasks, [&](std::int64_t task) {
    run_task(*this, *items, pieces, ranks, thread_share, task);
  });
  return !writer.cancelled();
}

}  // namespace tenfold::exec
