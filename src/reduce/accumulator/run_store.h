// States that outlive a run: merged from piece after piece, and finished on demand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "reduce/accumulator/run_stored_states.h"
#include "reduce/run/output.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

// One state for each output, in row-major order, with a padded pitch.
struct Store {
  StoredStates* states;
  std::int64_t* counts;  // null, or the elements that each has kept; padded too
};

// Turns a piece's keys into those of the whole, which keeps their order.
struct KeyMap {
  plan::Nest<1> places;  // of the piece's elements; with no loops, they are consecutive
  std::int64_t offset = 0;
  bool negated = false;
};

// `order` counts in states. Where there is no tally, each output has kept `reduced` elements.
void merge_into_store(const cpu::Kernels& isa, const cpu::ReduceKernels& kernels, RecipeStates from,
                      std::int64_t reduced, const KeyMap& keys, const plan::OutputLoops& order,
                      plan::OutputRange outputs, const Store& store);

// Merges a pass's states into stores, one for each outlet. An outlet's `order` counts in outputs.
class StoreMerger final : public Sink {
 public:
  StoreMerger(const Pass& pass, std::size_t first_recipe, std::span<const Outlet> outlets,
              std::span<const Store> stores, const KeyMap& keys)
      : pass_(pass), first_recipe_(first_recipe), outlets_(outlets), stores_(stores), keys_(keys) {}

  void take(const TileStates& states, plan::OutputRange outputs) override;

 private:
  const Pass& pass_;
  std::size_t first_recipe_;
  std::span<const Outlet> outlets_;
  std::span<const Store> stores_;
  const KeyMap& keys_;
};

// Leaves the store as it is. Returns false if an output was empty and that is a failure.
[[nodiscard]] bool write_stored(const cpu::Kernels& isa, const Recipe& recipe, const Outlet& outlet,
                                const Store& store, std::int64_t reduced, std::byte* out);

}  // namespace tenfold::exec
