// A store holds states that outlive a run. Piece after piece is merged into it, and its results can
// be written at any time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "reduce/accumulator/run_stored_states.h"
#include "reduce/group/run_output.h"

namespace tenfold::exec {

// The states of one operation's outputs, in row-major order. If there are groups, one follows
// another. Nothing here depends on the instruction set.
struct Store {
  StoredStates states;
  // How many elements each output has kept, padded for whole vectors. It is empty unless the
  // result depends on them.
  std::vector<std::int64_t> counts = {};
  std::vector<std::int64_t> sizes = {};  // of the groups
};

// Turns the keys of a piece, which are the indices of its elements, into those of the whole. That
// keeps their order.
struct KeyMap {
  plan::Nest<1> places;  // of the piece's elements; with no loops, they are consecutive
  std::int64_t offset = 0;
  bool negated = false;
};

// Merges the tiles of passes into one store for each outlet, whose `order` counts in states.
class StoreMerger final : public Sink {
 public:
  StoreMerger(std::span<Store> stores, const KeyMap& keys) : stores_(stores), keys_(keys) {}

  void take(const Pass& pass, std::size_t outlet, const Finished& finished, Range outputs) override;

 private:
  std::span<Store> stores_;
  const KeyMap& keys_;
};

// Merges tiles of groups into a store. The plan's output strides count in states.
class GroupMerger final : public GroupSink {
 public:
  GroupMerger(const Group& group, Store& store, const KeyMap& keys);

  void take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) override;

 private:
  const Group& group_;
  Store& store_;
  const KeyMap& keys_;
  plan::OutputLoops order_;  // of the groups, and inside them of the kept elements
};

// Merges all of `from`, whose keys are first moved by `key_shift`.
void merge_stores(const cpu::Kernels& isa, const Store& from, std::int64_t key_shift, Store& into);

// Returns false if an output was empty and that is a failure.
[[nodiscard]] bool write_stored(const cpu::Kernels& isa, const Recipe& recipe, const Outlet& outlet,
                                const Store& store, std::int64_t reduced, std::byte* out);

GroupOutcome write_stored_groups(const GroupRecipe& group, const Store& store, std::byte* out,
                                 std::int64_t group_stride);

}  // namespace tenfold::exec
