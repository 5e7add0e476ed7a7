// A store holds states that outlive a run. Piece after piece is merged into it, and its results can
// be written at any time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "reduce/accumulator/run_stored_states.h"
#include "reduce/group/run.h"
#include "reduce/run/output.h"

namespace tenfold::exec {

// Turns the keys of a piece, which are the indices of its elements, into those of the whole. That
// keeps their order.
struct KeyMap {
  plan::Nest<1> places;  // of the piece's elements; with no loops, they are consecutive
  std::int64_t offset = 0;
  bool negated = false;
};

// The states of one operation's outputs, in row-major order. If there are groups, one follows
// another. The states do not depend on the instruction set.
struct Store {
  Store(const Recipe& its_recipe, const Outlet& its_outlet, std::int64_t count)
      : recipe(its_recipe), outlet(its_outlet), states(*recipe.kernels, count) {}

  // Merges a tile of a piece. `order` counts in states. If the tile has no counts, each of its
  // outputs has kept `reduced` elements.
  void take(const Finished& tile, std::int64_t reduced, const KeyMap& keys,
            const plan::OutputLoops& order, Range outputs);
  // Likewise for a tile of groups, which have these numbers of `members`.
  void take_groups(const Finished& tile, const std::int64_t* members, const KeyMap& keys,
                   const plan::OutputLoops& order, GroupTile outputs);
  // Merges all of `other`, whose keys are first moved by `key_shift`.
  void merge(const Store& other, std::int64_t key_shift);

  [[nodiscard]] Finished finished() const;
  // As write_results, for all the states, which now get their initial value. It is not for groups.
  [[nodiscard]] bool write(const Outlet& into, const plan::OutputLoops& order,
                           std::byte* out) const;

  Recipe recipe;  // it allows for the mask that any piece may bring
  Outlet outlet;
  StoredStates states;
  // How many elements each output has kept, padded for whole vectors. It is empty unless the
  // result depends on them.
  std::vector<std::int64_t> counts;
  std::vector<std::int64_t> sizes;  // of the groups
};

}  // namespace tenfold::exec
