// The two methods that walk the positions in order: in place, and into private tables.
#include "exec/scatter.h"

#include <algorithm>
#include <array>
#include <bit>

#include "exec/shares.h"
#include "exec/slot_batch.h"
#include "exec/tasks.h"

namespace tenfold::exec {
namespace {

using plan::kDenseSide;
using plan::kTableSide;
using plan::ScatterMethod;

constexpr std::int64_t kTile = plan::kMaxListed;
// For single elements, so that indices, values and a small table all stay in L1.
constexpr std::int64_t kShortTile = 256;

bool all_indices_pass(const IndexReader& reader, const Executor& executor) {
  if (!reader.may_refuse()) return true;
  const plan::Cut pieces = plan::cut(reader.map.count, 2 * plan::kTaskBytes / 8);
  return run_tasks_while_true(executor, true, pieces.count, [&](std::int64_t task) {
    std::array<std::int64_t, plan::kMaxIndexTile> offsets;
    const Range own = pieces[task];
    for (std::int64_t first = own.first; first < own.end(); first += std::ssize(offsets)) {
      const Range tile = own.piece(first, std::ssize(offsets));
      if (reader.resolve_chosen(tile, offsets.data()) == Resolved::kRefused) return false;
    }
    return true;
  });
}

std::int64_t count_shares(const Scatter& scatter, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t row_bytes = nest.column_cut.size * size_of(scatter.working);
  // Passing over another's index takes about as long as combining a narrow row that is in cache.
  if (!nest.parallel || (row_bytes < 32 && !nest.far)) return 1;
  const std::int64_t wanted = executor.concurrency() * (row_bytes >= 512 ? 4 : 1);
  if (executor.concurrency() == 1 || nest.tasks() >= wanted) return 1;
  const std::int64_t work = nest.position_cut.size * nest.outer_cut.size * (row_bytes + 8);
  return std::min({ceil_div(wanted, nest.tasks()), std::max(row_bytes / 2, Shares::kMostOfNarrowRows),
                   ceil_div(work, plan::kTaskBytes), nest.slots.size()});
}

// One part's private table.
class Table {
 public:
  Table(const Scatter& scatter, std::byte* workspace, std::int64_t part)
      : data_(aligned(workspace) + part * scatter.nest.table_bytes),
        width_(size_of(scatter.working)),
        pitch_(scatter.nest.columns.extent * width_),
        shift_(std::countr_zero(std::bit_floor(static_cast<std::uint64_t>(pitch_)))),
        slab_bytes_(scatter.nest.slots.size() * pitch_),
        marks_(data_ + scatter.nest.outer.size() * slab_bytes_) {}

  [[nodiscard]] std::byte* at(std::int64_t slab, std::int64_t column) const {
    return data_ + slab * slab_bytes_ + column * width_;
  }
  [[nodiscard]] std::int64_t pitch() const { return pitch_; }

  // A row's mark is found by shifting its offset, which is quicker than dividing.
  void mark(std::span<const std::int64_t> offsets) const {
    std::byte* const marks = marks_;
    const int shift = shift_;
    for (const std::int64_t offset : offsets) marks[offset >> shift] = std::byte{1};
  }
  [[nodiscard]] bool is_marked(std::int64_t slot) const {
    return marks_[slot * pitch_ >> shift_] != std::byte{0};
  }
  void unmark(Range slots) const {
    std::fill(marks_ + (slots.first * pitch_ >> shift_), marks_ + (slots.end() * pitch_ >> shift_),
              std::byte{0});
  }

 private:
  std::byte* data_;
  std::int64_t width_;
  std::int64_t pitch_;
  int shift_;
  std::int64_t slab_bytes_;
  std::byte* marks_;  // non-zero for each slot that was touched
};

// One task's walk through its positions.
class Walk {
 public:
  Walk(const Scatter& scatter, const ScatterData& data, const Shares& shares, std::int64_t task)
      : scatter_(scatter),
        nest_(scatter.nest),
        data_(data),
        reader_{*scatter.isa, scatter.indices, nest_.map, data.indices},
        share_(shares[task % shares.count()]),
        alone_(shares.count() == 1) {
    task /= shares.count();
    columns_ = nest_.column_cut.peel(task);
    part_ = task % nest_.position_cut.count;
    positions_ = nest_.position_cut.peel(task);
    outer_ = nest_.outer_cut.peel(task);
  }

  void into_target() {
    if (!scatter_.include_self) {
      each_tile([&](cpu::CombineTile tile) {
        tile.from = {scatter_.identity.data(), {tile.from.rows.count, 0}};
        each_slab([&](std::int64_t, const plan::Cursor<2>& slab) {
          tile.into = target_of(slab);
          scatter_.resetter.run(tile, 0);
        });
      });
    }
    each_tile([&](const cpu::CombineTile& tile) {
      each_slab([&](std::int64_t, const auto& slab) { add_values(tile, slab, target_of(slab)); });
    });
  }

  // Returns false if an index was refused.
  bool into_table() {
    const Table table(scatter_, data_.workspace, part_);
    const bool marks = columns_.first == 0 && outer_.first == 0;
        // With few slots all are soon marked. Other shares' marks must not be read.
    const std::int64_t slots = nest_.slots.size();
    std::int64_t unmarked = marks ? 0 : slots;
    return each_tile([&](const cpu::CombineTile& tile) {
      if (unmarked < slots) {
        table.mark({tile.places, static_cast<std::size_t>(tile.from.rows.count)});
        while (alone_ && unmarked < slots && table.is_marked(unmarked)) ++unmarked;
      }
each_slab([&](std::int64_t number, const auto& slab) {
        add_values(tile, slab, table.at(number, columns_.first));
      });
    });
  }

 private:
  [[nodiscard]] std::byte* target_of(const plan::Cursor<2>& slab) const {
    return data_.target + slab.offset(kTableSide) + columns_.first * nest_.columns.stride[kTableSide];
  }

  void add_values(cpu::CombineTile tile, const plan::Cursor<2>& slab, std::byte* into) const {
    const std::int64_t stride = nest_.columns.stride[kDenseSide];
    tile.into = into;
    tile.from.data += slab.offset(kDenseSide) + columns_.first * stride;
    scatter_.of_values.run(tile, stride);
  }

  template <class Use>
  void each_slab(const Use& use) const {
    plan::Cursor<2> slab(nest_.outer, outer_.first);
    for (std::int64_t i = outer_.first; i < outer_.end(); ++i, slab.advance()) use(i, slab);
  }

  // Keeps the positions that are in this share, and returns where their values lie.
  Positions keep_own(const Positions values) {
    const Share share = share_;
    std::int64_t* const places = places_.data();
    std::int64_t* const offsets = offsets_.data();
    std::int64_t kept = 0;
    for (std::int64_t i = 0; i < values.count; ++i) {
      const std::int64_t place = places[kept] = places[i];
      offsets[kept] = values[i];
      kept += share.has(place) ? 1 : 0;
    }
    return kept == values.count ? values : Positions{kept, 0, offsets};
  }

  template <class Use>
  bool each_tile(const Use& use) {
    const std::int64_t most = columns_.count == 1 && outer_.count == 1 && alone_ ? kShortTile : kTile;
    // A tile that stays within a long run of the table's loop needs no list of its offsets.
    const std::int64_t run = nest_.map.table.innermost().extent;
    for (Range tile = {positions_.first, 0}; tile.end() < positions_.end();) {
      const std::int64_t first = tile.end();
      tile = positions_.piece(first, run >= 64 ? std::min(most, run - first % run) : most);
      const Resolved resolved = reader_.resolve(tile, places_.data());
      if (resolved == Resolved::kRefused) return false;
      auto [origin, values] = stretch_of(nest_.map.dense, 0, first, tile.count, offsets_.data());
      if (!alone_ || resolved != Resolved::kAll) values = keep_own(values);
      if (values.count == 0) continue;
      use(cpu::CombineTile{.into = nullptr,
                           .places = places_.data(),
                           .from = {data_.values + origin, values},
                           .length = columns_.count,
                           .far_into = nest_.far,
                           .far_from = nest_.parallel,
                           .upcoming = reader_.upcoming(tile.end())});
    }
    return true;
  }

  const Scatter& scatter_;
  const plan::ScatterNest& nest_;
  const ScatterData& data_;
  IndexReader reader_;
  Share share_;
  bool alone_;
  std::int64_t part_;
  Range columns_;
  Range positions_;
  Range outer_;
  std::array<std::int64_t, kTile> places_;
  std::array<std::int64_t, kTile> offsets_;
};

void clear_tables(const Scatter& scatter, const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t slots = nest.slots.size();
  const plan::Cut pieces = plan::cut(nest.outer.size() * slots * nest.columns.extent,
                                     2 * plan::kTaskBytes / size_of(scatter.working));
  run_tasks(executor, nest.workspace_bytes >= plan::kParallelBytes,
            nest.position_cut.count * pieces.count, [&](std::int64_t task) {
              const Range piece = pieces.peel(task);
              const Table table(scatter, data.workspace, task);
              fill(*scatter.isa, scatter.identity.data(), scatter.working, piece.count,
                   table.at(0, piece.first));
                            if (piece.first < slots) table.unmark(Range{0, slots}.piece(piece.first, piece.count));
            });
}

void merge_slots(const Scatter& scatter, const ScatterData& data, Range slots, Range columns,
                 Range outer) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t parts = nest.position_cut.count;
  SlotBatch batch(scatter, columns);
  std::array<std::int64_t, SlotBatch::kMaxSlots> places;
  std::array<std::int64_t, SlotBatch::kMaxSlots> offsets;
  const std::int64_t pitch = Table(scatter, data.workspace, 0).pitch();
  for (std::int64_t first = slots.first; first < slots.end(); first += batch.capacity()) {
    const auto size = static_cast<std::size_t>(slots.piece(first, batch.capacity()).count);
        std::array<bool, SlotBatch::kMaxSlots> touched = {};
    for (std::int64_t part = 0; part < parts; ++part) {
      const Table table(scatter, data.workspace, part);
      for (std::size_t i = 0; i < size; ++i) {
        touched[i] |= table.is_marked(first + static_cast<std::int64_t>(i));
      }
    }
std::int64_t count = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const std::int64_t slot = batch.slots()[count] = first + static_cast<std::int64_t>(i);
      offsets[static_cast<std::size_t>(count)] = slot * pitch;
      places[static_cast<std::size_t>(count)] = count * batch.pitch();
      count += touched[i] ? 1 : 0;
    }
    if (count == 0) continue;
    batch.take_up(count);
    plan::Cursor<2> slab(nest.outer, outer.first);
    for (std::int64_t number = outer.first; number < outer.end(); ++number, slab.advance()) {
      batch.update(data.target + slab.offset(kTableSide), [&](std::byte* rows) {
        for (std::int64_t part = 0; part < parts; ++part) {
          const std::byte* from = Table(scatter, data.workspace, part).at(number, columns.first);
          scatter.of_tables.run(
              {rows, places.data(), {from, {count, 0, offsets.data()}}, columns.count},
              size_of(scatter.working));
        }
      });
    }
  }
}

void merge_tables(const Scatter& scatter, const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t slot_bytes = nest.position_cut.count * nest.outer_cut.size *
                                  nest.column_cut.size * size_of(scatter.working);
  const plan::Cut slot_cut = plan::cut(nest.slots.size(), 2 * plan::kTaskBytes / slot_bytes);
  run_tasks(executor, nest.workspace_bytes >= plan::kParallelBytes,
            nest.column_cut.count * slot_cut.count * nest.outer_cut.count, [&](std::int64_t task) {
              const Range columns = nest.column_cut.peel(task);
              const Range slots = slot_cut.peel(task);
              merge_slots(scatter, data, slots, columns, nest.outer_cut.peel(task));
            });
}

}  // namespace

bool run_scatter(const Scatter& scatter, const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  if (nest.method == ScatterMethod::kSorted) {
    return run_sorted_scatter(scatter, data, nullptr, executor).has_value();
  }
  const IndexReader reader = {*scatter.isa, scatter.indices, nest.map, data.indices};
  if (nest.method == ScatterMethod::kNothing) return nest.map.count == 0 || !reader.may_refuse();

  const bool in_place = nest.method == ScatterMethod::kInPlace;
  if (in_place && !all_indices_pass(reader, executor)) return false;
  if (!in_place) clear_tables(scatter, data, executor);
  const Shares shares(count_shares(scatter, executor), reader);
  const bool passed = run_tasks_while_true(
      executor, nest.parallel, nest.tasks() * shares.count(), [&](std::int64_t task) {
        Walk walk(scatter, data, shares, task);
        if (!in_place) return walk.into_table();
        walk.into_target();
        return true;
      });
  if (passed && !in_place) merge_tables(scatter, data, executor);
  return passed;
}

}  // namespace tenfold::exec
