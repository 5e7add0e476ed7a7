// Some slots of a scatter's target by some columns, held dense in L1.
#pragma once

#include <algorithm>

#include "index/scatter/run/run.h"

namespace tenfold::exec {

class SlotBatch {
 public:
  // `held` is the working type, or the target's own.
  SlotBatch(const Scatter& scatter, ScatterBuffers& buffers, Range columns, DType held)
      : scatter_(scatter),
        buffers_(buffers),
        columns_(columns),
        held_(held),
        pitch_(columns.count * size_of(held)),
        transfer_(*scatter.isa, scatter.target, held) {}

  [[nodiscard]] std::int64_t capacity() const {
    return std::min(ScatterBuffers::kMaxSlots, plan::kPackBytes / pitch_);
  }
  [[nodiscard]] std::int64_t pitch() const { return pitch_; }

  // The caller puts ascending slots' numbers here, and then takes them up, which leaves offsets.
  std::int64_t* slots() { return buffers_.slots.data(); }
  void take_up(std::int64_t count) {
    count_ = count;
    in_a_row_ = scatter_.nest.slots.rank() <= 1 && slots()[count - 1] - slots()[0] == count - 1;
    unravel(scatter_.nest.slots, {slots(), static_cast<std::size_t>(count)});
  }

  // The batch's rows in one slab of the target, or else identities.
  std::byte* read(const std::byte* slab, bool they_count) {
    const auto [origin, grid] = where();
    if (scatter_.nest.far) prefetch_rows(slab + origin, grid.rows, grid.columns);
    if (they_count) {
      transfer_.read(slab + origin, grid, buffers_.rows.data());
    } else {
      fill(*scatter_.isa, scatter_.identity.data(), held_, count_ * columns_.count,
           buffers_.rows.data());
    }
    return buffers_.rows.data();
  }

  void write(std::byte* slab) {
    const auto [origin, grid] = where();
    transfer_.write(buffers_.rows.data(), slab + origin, grid);
  }

 private:
  std::pair<std::int64_t, cpu::Grid> where() {
    const std::int64_t stride = scatter_.nest.columns.stride[plan::kTableSide];
    const Positions rows = in_a_row_ ? Positions{count_, scatter_.nest.slots.innermost().stride[0]}
                                     : Positions{count_, 0, slots()};
    return {columns_.first * stride + (in_a_row_ ? slots()[0] : 0),
            {rows, {columns_.count, stride}}};
  }

  const Scatter& scatter_;
  ScatterBuffers& buffers_;
  Range columns_;
  DType held_;
  std::int64_t pitch_;
  Transfer transfer_;
  std::int64_t count_ = 0;
  bool in_a_row_ = false;
};

}  // namespace tenfold::exec
