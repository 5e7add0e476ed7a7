// Brings rows to a combining kernel: where they lie if it can, and else packed and converted in L1.
#pragma once

#include <cstdint>

#include "core/dtypes.h"
#include "engine/kernels.h"
#include "index/kernels/kernels.h"

namespace tenfold::exec {

class Combiner {
 public:
  // It may run only if `op` has a kernel for the type `into`.
  void choose(const cpu::Kernels& isa, cpu::Combine op, Encoding from, DType into);

  // From now on, an integer beyond the type that it is combined into counts as the nearest one.
  void saturate() { saturates_ = true; }

  // Whether it replaces each element with the bytes of another.
  [[nodiscard]] bool only_copies() const { return only_copies_; }

  // For rows of `length` elements that are `stride` bytes apart.
  [[nodiscard]] bool packs(std::int64_t length, std::int64_t stride) const {
    return in_place_ == nullptr || (stride != size_of(from_.dtype) && length != 1);
  }

  // The elements of the tile's rows are `stride` bytes apart.
  void run(const cpu::CombineTile& tile, std::int64_t stride) const {
    const bool in_place = !packs(tile.length, stride);
    if (in_place && (tile.length == 1 || tile.slabs.count == 1)) return in_place_(tile);
    cpu::CombineTile slab = tile;
    slab.slabs.count = 1;
    for (std::int64_t i = 0; i < tile.slabs.count; ++i) {
      slab.into = tile.into + i * tile.slabs.into;
      slab.from.data = tile.from.data + i * tile.slabs.from;
      in_place ? in_place_(slab) : run_in_pieces(slab, stride);
    }
  }

 private:
  void run_in_pieces(const cpu::CombineTile& tile, std::int64_t stride) const;
  void pack_and_run(const cpu::CombineTile& tile, std::int64_t stride) const;

  const cpu::Kernels* isa_;
  Encoding from_;
  DType packed_;
  DType into_;
  bool saturates_;
  bool only_copies_;
  cpu::CombineKernel in_place_;  // null if the rows must be converted
  cpu::CombineKernel after_packing_;
};

}  // namespace tenfold::exec
