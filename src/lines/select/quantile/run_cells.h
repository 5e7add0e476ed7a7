// The cells into which fences cut the keys of a long line, and a quick way to tell most keys'
// cells.
#pragma once

#include <array>
#include <span>

#include "lines/select/quantile/run.h"

namespace tenfold::exec {

// The keys above the previous cell's fence and below this one's. The last cell has no fence.
struct alignas(kCacheLine) Cell {
  std::int64_t fence;
  std::int64_t count;
  std::int64_t equal;   // to the fence
  std::int64_t every;   // so many keys leave one in the pool; 0 for none
  std::int64_t room;    // for so many
  std::int64_t kept;    // or that would have been
  std::int64_t start;   // in the pool
  std::int64_t parent;  // the count of the cell that it was cut from
};

// Each rank brings two fences, and may bring the two of its cell. A lone bracket is cut by three
// more.
inline constexpr std::size_t kMostCells = 4 * 2 * kLevelsTogether + 4;

// Splitting keys at each of many fences takes several passes. A key whose bucket lies within a cell
// that is not kept only has to be counted, in one step.
class CellTable {
 public:
  // Returns false if the cells do not suit a table.
  bool build(const KeyPlan& keys, std::span<const Cell> cells);

 private:
  friend class CellCounter;
  static constexpr std::uint16_t kNeedsSplitting = 0xFFFF;

  cpu::Buckets buckets_;
  std::array<std::uint16_t, cpu::Buckets::kMost> cell_of_bucket_;
};

// One thread's counts, of fewer than 2^31 keys.
class CellCounter {
 public:
  void start(const CellTable& table);

  // Moves the keys that need splitting to the front, and returns their number.
  std::int64_t count(const KeyPlan& plan, const CellTable& table, std::byte* keys,
                     std::int64_t count) {
    return plan.kernels->tally_buckets(table.buckets_, keys, count, tallies_.data());
  }

  // Calls add(cell, count) for the other keys.
  template <class Add>
  void finish(const CellTable& table, const Add& add) const {
    std::int64_t total = 0;
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
      const std::uint16_t cell = table.cell_of_bucket_[i];
      total += tallies_[i] / 2;
      if (i + 1 < tallies_.size() && table.cell_of_bucket_[i + 1] == cell) continue;
      if (cell != CellTable::kNeedsSplitting) add(cell, total);
      total = 0;
    }
  }

 private:
  std::array<std::uint32_t, cpu::Buckets::kMost> tallies_;
};

}  // namespace tenfold::exec
