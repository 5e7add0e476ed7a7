// A task's table of float64 totals for one batch after another, as in index/scatter/plan_batches.h.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "index/scatter/run/run.h"

namespace tenfold::exec {

using plan::BatchPlan;

static_assert(BatchPlan::kMostPositions <= std::numeric_limits<std::uint16_t>::max());

// From a hash of 64 bits to one of the cells for so many positions.
inline int shift_for(std::int64_t count) {
  return 64 - std::countr_zero(static_cast<std::uint64_t>(BatchPlan::cells_for(count)));
}

// Gives all positions of a slot the same leader, which is one of them.
//
// Each position writes itself to its slot's cell, and the last to do so leads. Nothing is read from
// a cell before it is written, so the cells need no clearing. Where two slots share a cell, all
// positions of one of them lose it, and try again with another hash.
inline void find_leaders(const std::int64_t* slots, std::int64_t count, std::uint16_t* cells,
                         std::uint16_t* losers, std::int64_t* leaders) {
  const int shift = shift_for(count);
  std::uint64_t multiplier = cpu::SinglesTile::kMultiplier;
  const auto round = [&](const auto position) {
    multiplier *= 0xD1342543DE82EF95;
    for (std::int64_t k = 0; k < count; ++k) {
      const std::int64_t i = position(k);
      leaders[i] =
          static_cast<std::int64_t>(static_cast<std::uint64_t>(slots[i]) * multiplier >> shift);
      cells[leaders[i]] = static_cast<std::uint16_t>(i);
    }
    std::int64_t lost = 0;
    for (std::int64_t k = 0; k < count; ++k) {
      const std::int64_t i = position(k);
      const std::int64_t leader = leaders[i] = cells[leaders[i]];
      if (slots[leader] != slots[i]) [[unlikely]]
        losers[lost++] = static_cast<std::uint16_t>(i);
    }
    count = lost;
  };
  round([](std::int64_t k) { return k; });
  while (count > 0) round([=](std::int64_t k) { return std::int64_t{losers[k]}; });
}

// Between batches all totals are -0, which changes nothing that it is added to. Settling a row sets
// it back to that, so a row may be settled once for each of its values.
class BatchTable {
 public:
  // `memory` is a scratch slot, and `outer` has the task's slabs.
  BatchTable(const ScatterRun& run, std::byte* memory, Range outer)
      : scatter_(run.scatter),
        nest_(run.nest),
        target_(run.data.target),
        outer_(outer),
        row_bytes_(nest_.columns.extent * size_of(scatter_.working)),
        slots_(reinterpret_cast<std::int64_t*>(memory)),
        offsets_(slots_ + nest_.batches.capacity),
        rest_(offsets_ + nest_.batches.capacity),
        leaders_(rest_ + nest_.batches.capacity),
        places_(leaders_ + nest_.batches.capacity),
        losers_(reinterpret_cast<std::uint16_t*>(places_ + nest_.batches.capacity)),
        cells_(losers_ + nest_.batches.capacity),
        totals_(memory + nest_.batches.lists_bytes()) {}

  // For the caller to list positions in. Slots count from the batch's first.
  [[nodiscard]] std::int64_t* slots() const { return slots_; }
  [[nodiscard]] std::int64_t* offsets() const { return offsets_; }

  // The batch chooses among these slots, and the table has a row for each.
  void begin(Range slots) {
    range_ = slots;
    rows_ = slots_;
    used_ = slots.count;
  }

  // Totals and settles a batch that is listed whole. `ahead` are slots that the next batch will
  // touch most of.
  void finish(cpu::Rows values, Range ahead) {
    const std::int64_t most = outer_.count > 1 ? most_slabs() : 1;
    const auto [in_target, in_values] = nest_.outer.innermost().stride;
    plan::Cursor<2> slab(nest_.outer, outer_.first);
    for (std::int64_t left = outer_.count; left > 0;) {
      const cpu::Slabs slabs = {std::min({left, most, slab.run()}), in_target, in_values};
      std::byte* const into = target_ + slab.offset(kTableSide);
      add({values.data + slab.offset(kDenseSide), values.rows}, slabs, into);
      settle_listed(values.rows.count, slabs, into, ahead);
      slab.advance(slabs.count);
      left -= slabs.count;
    }
  }

  // In place of those two: the table then has a row for each of the listed positions.
  void finish_hashed(Range slots, cpu::Rows values) {
    range_ = slots;
    if (scatter_.route.adds_singles) values.rows = add_singles(values);
    if (values.rows.count == 0) return;
    find_leaders(slots_, values.rows.count, cells_, losers_, leaders_);
    rows_ = leaders_;
    used_ = values.rows.count;
    finish(values, {});
  }

  // These two take the listed positions. `slabs` has the strides of the target and of the values.
  void add(cpu::Rows values, cpu::Slabs slabs, std::byte* target) {
    const std::int64_t count = values.rows.count;
    if (scatter_.marks_slots) scatter_.of_target_sums->forget_listed(tile_of(count, slabs, target));
    clear_through(slabs.count * used_);
    slabs.into = used_ * row_bytes_;
    const auto [columns, strides] = nest_.columns;
    if (scatter_.of_value_sums != nullptr) {
      scatter_.of_value_sums->add_narrow_rows({.into = totals_,
                                               .indices = reinterpret_cast<const std::byte*>(rows_),
                                               .index_bytes = 8,
                                               .limit = used_,
                                               .pitch = row_bytes_,
                                               .from = values,
                                               .length = scatter_.reals(columns),
                                               .slabs = slabs});
      return;
    }
    std::transform(rows_, rows_ + count, places_,
                   [pitch = row_bytes_](std::int64_t row) { return row * pitch; });
    scatter_.of_values.run({.into = totals_,
                            .places = places_,
                            .from = values,
                            .length = columns,
                            .slabs = slabs,
                            .far_from = values.rows.listed != nullptr},
                           strides[kDenseSide]);
  }

  void settle_listed(std::int64_t count, cpu::Slabs slabs, std::byte* target, Range ahead = {}) {
    cpu::ListedSettleTile tile = tile_of(count, slabs, target);
    if (nest_.slots.rank() == 1 && tile.pitch > 0)
      tile.next = {(ahead.first - range_.first) * tile.pitch, ahead.count * tile.pitch};
    scatter_.of_target_sums->settle_listed(tile);
  }

  // For a batch that is not hashed, and a target whose slots follow one another without gaps.
  void settle_all(std::byte* target) const {
    scatter_.of_target_sums->settle({.target = target + range_.first * nest_.slots[0].stride[0],
                                     .totals = totals_,
                                     .count = scatter_.reals(range_.count * nest_.columns.extent),
                                     .parts = 1,
                                     .part_stride = 0,
                                     .adds = scatter_.include_self || scatter_.marks_slots,
                                     .clears = true});
  }

 private:
  // How many slabs to take at once.
  [[nodiscard]] std::int64_t most_slabs() const {
    const std::int64_t small_rows = BatchPlan::kSmallTableBytes / row_bytes_;
    return std::max<std::int64_t>(std::min(nest_.batches.table_rows, small_rows) / used_, 1);
  }

  // Adds the listed values that are alone in their slots straight to the target, and returns the
  // others, which stay listed.
  Positions add_singles(cpu::Rows values) {
    const auto [in_target, in_values] = nest_.outer.innermost().stride;
    const cpu::Slabs slabs = {outer_.count, in_target, in_values};
    values.data += outer_.first * in_values;
    const cpu::ListedSettleTile where =
        tile_of(values.rows.count, slabs, target_ + outer_.first * in_target);
    const std::int64_t left = scatter_.of_target_sums->add_singles({.target = where.target,
                                                                    .slots = where.slots,
                                                                    .pitch = where.pitch,
                                                                    .from = values,
                                                                    .length = where.length,
                                                                    .slabs = slabs,
                                                                    .cells = cells_,
                                                                    .shift = shift_for(where.count),
                                                                    .far = where.far,
                                                                    .rest = losers_});
    for (std::int64_t i = 0; i < left; ++i) {
      slots_[i] = slots_[losers_[i]];
      rest_[i] = values.rows[losers_[i]];
    }
    return {left, 0, rest_};
  }

  void clear_through(std::int64_t rows) {
    if (rows <= cleared_) return;
    const std::array<double, 2> zeros = {-0.0, -0.0};
    fill(*scatter_.isa, reinterpret_cast<const std::byte*>(zeros.data()), scatter_.working,
         (rows - cleared_) * nest_.columns.extent, totals_ + cleared_ * row_bytes_);
    cleared_ = rows;
  }

  cpu::ListedSettleTile tile_of(std::int64_t count, cpu::Slabs slabs, std::byte* target) {
    const plan::Nest<1>& loops = nest_.slots;
    cpu::ListedSettleTile tile = {.target = target,
                                  .slots = slots_,
                                  .pitch = loops.innermost().stride[0],
                                  .totals = totals_,
                                  .rows = rows_,
                                  .count = count,
                                  .length = scatter_.reals(nest_.columns.extent),
                                  .slabs = {slabs.count, slabs.into, used_ * row_bytes_},
                                  .far = nest_.far};
    if (loops.rank() <= 1) {
      tile.target += range_.first * tile.pitch;
      return tile;
    }
    std::transform(slots_, slots_ + count, places_,
                   [first = range_.first](std::int64_t slot) { return first + slot; });
    unravel(loops, {places_, static_cast<std::size_t>(count)});
    tile.slots = places_;
    tile.pitch = 1;
    return tile;
  }

  const Scatter& scatter_;
  const plan::ScatterNest& nest_;
  std::byte* target_;
  Range outer_;
  std::int64_t row_bytes_;
  std::int64_t* slots_;
  std::int64_t* offsets_;
  std::int64_t* rest_;  // the offsets of the values that are not alone
  std::int64_t* leaders_;
  std::int64_t* places_;
  std::uint16_t* losers_;
  std::uint16_t* cells_;
  std::byte* totals_;
  std::int64_t cleared_ = 0;  // rows
  // Of the batch.
  Range range_ = {};
  const std::int64_t* rows_ = nullptr;  // the table's row for each position
  std::int64_t used_ = 0;               // rows of each slab
};

}  // namespace tenfold::exec
