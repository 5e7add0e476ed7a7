// Some slots of a scatter's target by some columns, held dense in L1 in the working type.
#pragma once

#include <algorithm>
#include <array>

#include "exec/scatter.h"
#include "exec/transfer.h"
#include "plan/tuning.h"

namespace tenfold::exec {

class SlotBatch {
 public:
  static constexpr std::int64_t kMaxSlots = 512;

  SlotBatch(const Scatter& scatter, Range columns)
      : scatter_(scatter),
        columns_(columns),
        pitch_(columns.count * size_of(scatter.working)),
        transfer_(*scatter.isa, scatter.target, scatter.working) {}

  [[nodiscard]] std::int64_t capacity() const {
    return std::min(kMaxSlots, plan::kPackBytes / pitch_);
  }
  [[nodiscard]] std::int64_t pitch() const { return pitch_; }

  // The caller puts ascending slots' numbers here, and then takes them up.
  std::int64_t* slots() { return offsets_.data(); }
  void take_up(std::int64_t count) {
    count_ = count;
    in_a_row_ = scatter_.nest.slots.rank() <= 1 && slots()[count - 1] - slots()[0] == count - 1;
    unravel(scatter_.nest.slots, {offsets_.data(), static_cast<std::size_t>(count)});
  }

  // Calls `combine` on the batch's rows, in one slab of the target.
  template <class Combine>
  void update(std::byte* slab, const Combine& combine) {
    const std::int64_t stride = scatter_.nest.columns.stride[plan::kTableSide];
    std::byte* base = slab + columns_.first * stride;
    cpu::Grid grid = {{count_, 0, offsets_.data()}, {columns_.count, stride}};
    if (in_a_row_) {
      base += offsets_[0];
      grid.rows = {count_, scatter_.nest.slots.innermost().stride[0]};
    }
    if (scatter_.nest.far) prefetch_rows(base, grid.rows, grid.columns);
    if (scatter_.include_self) {
      transfer_.read(base, grid, buffer_.data());
    } else {
      fill(*scatter_.isa, scatter_.identity.data(), scatter_.working, count_ * columns_.count,
           buffer_.data());
    }
    combine(buffer_.data());
    transfer_.write(buffer_.data(), base, grid);
  }

 private:
  const Scatter& scatter_;
  Range columns_;
  std::int64_t pitch_;
  Transfer transfer_;
  std::int64_t count_ = 0;
  bool in_a_row_ = false;
  std::array<std::int64_t, kMaxSlots> offsets_;
  Buffer<plan::kPackBytes> buffer_;
};

}  // namespace tenfold::exec
