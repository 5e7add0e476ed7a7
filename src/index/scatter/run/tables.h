// The private tables of a scatter's parts, or of its tasks.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "index/scatter/run/run.h"

namespace tenfold::exec {

// Totals for some slots in some slabs. A row's offset counts from the first of those slots.
class ScatterTable {
 public:
  ScatterTable(const Scatter& scatter, std::byte* data, Range slots, Range slabs)
      : data_(data),
        slots_(slots),
        slabs_(slabs),
        width_(size_of(scatter.working)),
        pitch_(scatter.nest.columns.extent * width_),
        shift_(std::countr_zero(std::bit_floor(static_cast<std::uint64_t>(pitch_)))) {}

  // That of one part, for the whole target.
  ScatterTable(const Scatter& scatter, std::byte* workspace, std::int64_t part)
      : ScatterTable(scatter, aligned(workspace) + part * scatter.nest.table_bytes,
                     {0, scatter.nest.slots.size()}, {0, scatter.nest.outer.size()}) {}

  [[nodiscard]] Range slots() const { return slots_; }
  [[nodiscard]] Range slabs() const { return slabs_; }
  [[nodiscard]] std::int64_t pitch() const { return pitch_; }
  [[nodiscard]] std::int64_t slab_bytes() const { return slots_.count * pitch_; }
  [[nodiscard]] std::int64_t elements() const { return slabs_.count * slab_bytes() / width_; }
  [[nodiscard]] std::int64_t offset_of(std::int64_t slot) const {
    return (slot - slots_.first) * pitch_;
  }
  [[nodiscard]] std::byte* at(std::int64_t slab, std::int64_t column) const {
    return data_ + (slab - slabs_.first) * slab_bytes() + column * width_;
  }

  // A row's mark is found by shifting its offset, which is quicker than dividing.
  void mark(std::span<const std::int64_t> offsets) const {
    std::byte* const first = marks();
    const int shift = shift_;
    for (const std::int64_t offset : offsets) first[offset >> shift] = std::byte{1};
  }
  [[nodiscard]] const std::byte* mark_of(std::int64_t slot) const {
    return marks() + (offset_of(slot) >> shift_);
  }

  // Sets some of its elements to the identity. All of them together also clear the marks.
  void clear(const Scatter& scatter, Range elements) const;

 private:
  // 1 for each slot that was touched, and else 0.
  [[nodiscard]] std::byte* marks() const { return at(slabs_.end(), 0); }

  std::byte* data_;
  Range slots_;
  Range slabs_;
  std::int64_t width_;
  std::int64_t pitch_;
  int shift_;
};

// Combines the slots of a table that are a task's own into the target.
void merge_table(const Scatter& scatter, const ScatterTable& table, Range slots,
                 ScatterBuffers& buffers, std::byte* target);

// These two are for the tables of all the parts, which merge in order.
void clear_tables(const ScatterRun& run);
void merge_tables(const ScatterRun& run);

}  // namespace tenfold::exec
