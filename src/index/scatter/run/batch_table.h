// A task's table of float64 totals for one batch after another, as in index/scatter/plan_batches.h.
#pragma once

#include <cstdint>

#include "index/scatter/run/run.h"

namespace tenfold::exec {

// Between batches all totals are -0, which changes nothing that it is added to. Settling a row sets
// it back to that, so a row may be settled once for each of its values.
class BatchTable {
 public:
  // `memory` is a scratch slot.
  BatchTable(const Scatter& scatter, std::byte* memory);

  // For the caller to list positions in. Slots count from the batch's first.
  [[nodiscard]] std::int64_t* slots() const { return slots_; }
  [[nodiscard]] std::int64_t* offsets() const { return offsets_; }

  // The batch chooses among these slots, and the table has a row for each.
  void begin(Range slots);
  // The batch is listed already, and the table has a row for each of its positions.
  void begin_hashed(Range slots, std::int64_t positions);

  // Before a batch begins: adds the listed values that are alone in their slots straight to the
  // target, and returns the others, which stay listed.
  Positions add_singles(Range slots, cpu::Rows values, cpu::Slabs slabs, std::byte* target);

  // How many slabs to take at once.
  [[nodiscard]] std::int64_t most_slabs() const;

  // These take the listed positions. `slabs` has the strides of the target and of the values.
  void add(cpu::Rows values, cpu::Slabs slabs, std::byte* target);
  // `ahead` are slots that the next batch will touch most of.
  void settle_listed(std::int64_t count, cpu::Slabs slabs, std::byte* target, Range ahead = {});

  // For a batch that is not hashed, and a target whose slots follow one another without gaps.
  void settle_all(std::byte* target) const;

 private:
  void clear_through(std::int64_t rows);
  cpu::ListedSettleTile tile_of(std::int64_t count, cpu::Slabs slabs, std::byte* target);

  const Scatter& scatter_;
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
