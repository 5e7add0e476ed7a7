// Sorts positions by the slot that each chooses. Those of one slot stay in order.
#pragma once

#include <cstdint>
#include <optional>

#include "index/plan_sort.h"
#include "index/run_indices.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

class Sorted {
 public:
  Sorted(const plan::SortPlan& sort, const std::uint64_t* words, std::int64_t count)
      : words_(words), count_(count), shift_(sort.position_bits), wide_(sort.item_bytes == 16) {}

  [[nodiscard]] std::int64_t count() const { return count_; }

  [[nodiscard]] std::int64_t slot(std::int64_t i) const {
    return static_cast<std::int64_t>(wide_ ? words_[2 * i] : words_[i] >> shift_);
  }
  [[nodiscard]] std::int64_t position(std::int64_t i) const {
    const std::uint64_t mask = (std::uint64_t{1} << shift_) - 1;
    return static_cast<std::int64_t>(wide_ ? words_[2 * i + 1] : words_[i] & mask);
  }

  // The first item from `from` on whose slot is above `last`. Its cost grows with the distance.
  [[nodiscard]] std::int64_t after(std::int64_t last, std::int64_t from) const;

  // The first item with this one's slot. Its cost grows likewise.
  [[nodiscard]] std::int64_t first_of_slot(std::int64_t item) const;

  // The offsets in `loops` of some items' positions.
  void list(const plan::Nest<1>& loops, Range items, std::int64_t* offsets) const;

 private:
  const std::uint64_t* words_;
  std::int64_t count_;
  int shift_;
  bool wide_;
};

// The reader's offsets number the slots. Positions that choose none are left out, as are those that
// have a zero in `only`. `workspace` is aligned. Empty if an index was refused.
std::optional<Sorted> sort_by_slot(const plan::SortPlan& sort, const IndexReader& reader,
                                   Range positions, std::byte* workspace, const Executor& executor,
                                   const std::uint8_t* only = nullptr);

}  // namespace tenfold::exec
