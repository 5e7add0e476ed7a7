// States that outlive a run: merged from piece after piece, and finished on demand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "exec/reduce_output.h"

namespace tenfold::exec {

// One state for each output, in row-major order, with a padded pitch.
struct Store {
  cpu::States states;
  std::int64_t* counts;  // null, or the elements that each has kept; padded too
};

// Merges a pass's states into stores, one for each outlet. An outlet's `order` counts in outputs.
class StoreMerger final : public Sink {
 public:
  StoreMerger(const Pass& pass, std::size_t first_member, std::span<const Outlet> outlets,
              std::span<const Store> stores, std::int64_t key_shift)
      : pass_(pass),
        first_member_(first_member),
        outlets_(outlets),
        stores_(stores),
        key_shift_(key_shift) {}

  void take(const TileStates& states, plan::OutputRange outputs) override;

 private:
  const Pass& pass_;
  std::size_t first_member_;
  std::span<const Outlet> outlets_;
  std::span<const Store> stores_;
  std::int64_t key_shift_;
};

// Leaves the store as it is. Returns false if an output was empty and that is a failure.
[[nodiscard]] bool write_stored(const cpu::Kernels& isa, const Member& member, const Outlet& outlet,
                                const Store& store, std::int64_t reduced, std::byte* out);

}  // namespace tenfold::exec
