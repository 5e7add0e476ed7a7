// Runs a planned grouped reduction on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/scratch.h"
#include "index/run_indices.h"
#include "reduce/group/plan.h"
#include "reduce/run/run.h"

namespace tenfold::exec {

// The half of a grouped reduction's plan that does not depend on layouts.
struct GroupRecipe {
  const cpu::Kernels* isa;
  Recipe recipe;
  Outlet outlet;         // its order is that of the kept elements of one group
  bool last;             // the last index wins a tie
  IfEmpty if_no_member;  // also for an extreme that a mask leaves with no element
  Element fill;          // in the output's type
};

struct Group : GroupRecipe {
  IndexKind labels;
  plan::PerOperand<Encoding> stored;
  plan::GroupNest nest;
};

struct GroupData {
  plan::PerOperand<const std::byte*> operands;
  const std::byte* labels;
  std::byte* workspace;
};

// State g * kept.count + k belongs to the g-th of the groups and the k-th of the kept elements.
struct GroupTile {
  GroupTile(Range its_groups, Range its_kept) : groups(its_groups), kept(its_kept) {}
  GroupTile(const plan::GroupNest& nest, std::int64_t number) {
    // In the order of memory.
    if (!nest.by_columns) groups = nest.group_cut.peel(number);
    kept = nest.kept_cut.peel(number);
    if (nest.by_columns) groups = nest.group_cut.peel(number);
    kept.first += number * nest.kept_cut.total;
  }

  [[nodiscard]] std::int64_t lanes() const { return groups.count * kept.count; }

  Range groups = {};
  Range kept = {};
};

// Is handed each tile's final states, from any thread.
class GroupSink {
 public:
  // `sizes` has the number of members of each of the tile's groups.
  virtual void take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) = 0;

 protected:
  ~GroupSink() = default;
};

// Returns false on cancellation, or if a label was refused. In the latter case the sink got
// nothing.
[[nodiscard]] bool run_group(const Group& group, const GroupData& data, const Executor& executor,
                             GroupSink& sink);

// What run_group hands to the function of the planned method.
struct GroupRun {
  const Group& group;
  const GroupData& data;
  IndexReader reader;
  Scratch slots;
  const Executor& executor;
  GroupSink& sink;
};

bool run_with_records(const GroupRun& run);

}  // namespace tenfold::exec
