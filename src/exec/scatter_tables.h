// The private tables of a scatter's parts.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "exec/scatter.h"

namespace tenfold::exec {

class ScatterTable {
 public:
  ScatterTable(const Scatter& scatter, std::byte* workspace, std::int64_t part)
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
  [[nodiscard]] std::int64_t slab_bytes() const { return slab_bytes_; }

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

// Sets them to the identity.
void clear_tables(const Scatter& scatter, const ScatterData& data, const Executor& executor);
// Combines them, in order, into the target.
void merge_tables(const Scatter& scatter, const ScatterData& data, const Executor& executor);

}  // namespace tenfold::exec
