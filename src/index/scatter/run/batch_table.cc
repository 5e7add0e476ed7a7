#include "index/scatter/run/batch_table.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace tenfold::exec {
namespace {

using plan::BatchPlan;

static_assert(BatchPlan::kMostPositions <= std::numeric_limits<std::uint16_t>::max());

// From a hash of 64 bits to one of the cells for so many positions.
int shift_for(std::int64_t count) {
  return 64 - std::countr_zero(static_cast<std::uint64_t>(BatchPlan::cells_for(count)));
}

// Gives all positions of a slot the same leader, which is one of them.
//
// Each position writes itself to its slot's cell, and the last to do so leads. Nothing is read from
// a cell before it is written, so the cells need no clearing. Where two slots share a cell, all
// positions of one of them lose it, and try again with another hash.
void find_leaders(const std::int64_t* slots, std::int64_t count, std::uint16_t* cells,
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

}  // namespace

BatchTable::BatchTable(const Scatter& scatter, std::byte* memory)
    : scatter_(scatter),
      row_bytes_(scatter.nest.columns.extent * size_of(scatter.working)),
      slots_(reinterpret_cast<std::int64_t*>(memory)),
      offsets_(slots_ + scatter.nest.batches.capacity),
      rest_(offsets_ + scatter.nest.batches.capacity),
      leaders_(rest_ + scatter.nest.batches.capacity),
      places_(leaders_ + scatter.nest.batches.capacity),
      losers_(reinterpret_cast<std::uint16_t*>(places_ + scatter.nest.batches.capacity)),
      cells_(losers_ + scatter.nest.batches.capacity),
      totals_(memory + scatter.nest.batches.lists_bytes()) {}

void BatchTable::begin(Range slots) {
  range_ = slots;
  rows_ = slots_;
  used_ = slots.count;
}

void BatchTable::begin_hashed(Range slots, std::int64_t positions) {
  find_leaders(slots_, positions, cells_, losers_, leaders_);
  range_ = slots;
  rows_ = leaders_;
  used_ = positions;
}

Positions BatchTable::add_singles(Range slots, cpu::Rows values, cpu::Slabs slabs,
                                  std::byte* target) {
  range_ = slots;
  const cpu::ListedSettleTile where = tile_of(values.rows.count, slabs, target);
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

std::int64_t BatchTable::most_slabs() const {
  const std::int64_t rows =
      std::min(scatter_.nest.batches.table_rows, BatchPlan::kSmallTableBytes / row_bytes_);
  return std::max<std::int64_t>(rows / used_, 1);
}

void BatchTable::clear_through(std::int64_t rows) {
  if (rows <= cleared_) return;
  const std::array<double, 2> zeros = {-0.0, -0.0};
  fill(*scatter_.isa, reinterpret_cast<const std::byte*>(zeros.data()), scatter_.working,
       (rows - cleared_) * scatter_.nest.columns.extent, totals_ + cleared_ * row_bytes_);
  cleared_ = rows;
}

void BatchTable::add(cpu::Rows values, cpu::Slabs slabs, std::byte* target) {
  const std::int64_t count = values.rows.count;
  if (scatter_.marks_slots) scatter_.of_target_sums->forget_listed(tile_of(count, slabs, target));
  clear_through(slabs.count * used_);
  slabs.into = used_ * row_bytes_;
  const auto [columns, strides] = scatter_.nest.columns;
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

cpu::ListedSettleTile BatchTable::tile_of(std::int64_t count, cpu::Slabs slabs, std::byte* target) {
  const plan::Nest<1>& loops = scatter_.nest.slots;
  cpu::ListedSettleTile tile = {.target = target,
                                .slots = slots_,
                                .pitch = loops.innermost().stride[0],
                                .totals = totals_,
                                .rows = rows_,
                                .count = count,
                                .length = scatter_.reals(scatter_.nest.columns.extent),
                                .slabs = {slabs.count, slabs.into, used_ * row_bytes_},
                                .far = scatter_.nest.far};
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

void BatchTable::settle_listed(std::int64_t count, cpu::Slabs slabs, std::byte* target,
                               Range ahead) {
  cpu::ListedSettleTile tile = tile_of(count, slabs, target);
  if (scatter_.nest.slots.rank() == 1 && tile.pitch > 0)
    tile.next = {(ahead.first - range_.first) * tile.pitch, ahead.count * tile.pitch};
  scatter_.of_target_sums->settle_listed(tile);
}

void BatchTable::settle_all(std::byte* target) const {
  scatter_.of_target_sums->settle(
      {.target = target + range_.first * scatter_.nest.slots[0].stride[0],
       .totals = totals_,
       .count = scatter_.reals(range_.count * scatter_.nest.columns.extent),
       .parts = 1,
       .part_stride = 0,
       .adds = scatter_.include_self || scatter_.marks_slots,
       .clears = true});
}

}  // namespace tenfold::exec
