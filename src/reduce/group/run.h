// Runs a planned grouped reduction on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/scratch.h"
#include "index/run_indices.h"
#include "reduce/group/plan.h"
#include "reduce/run/run.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

struct Group {
  Recipe recipe;
  IndexKind labels;
  plan::GroupNest nest;

  [[nodiscard]] TileStates states_at(std::byte* data, std::int64_t lanes) const {
    return {{&recipe, 1}, data, lanes};
  }
};

// State g * kept.count + k belongs to the g-th of the groups and the k-th of the kept elements.
struct GroupTile {
  GroupTile(Range its_groups, Range its_kept) : groups(its_groups), kept(its_kept) {}
  GroupTile(const plan::GroupNest& nest, std::int64_t number)
      : GroupTile(nest.group_cut, nest.kept_cut, nest.by_columns, number) {}
  GroupTile(plan::Cut group_cut, plan::Cut kept_cut, bool by_columns, std::int64_t number) {
    // In the order of memory.
    if (!by_columns) groups = group_cut.peel(number);
    kept = kept_cut.peel(number);
    if (by_columns) groups = group_cut.peel(number);
    kept.first += number * kept_cut.total;
  }

  [[nodiscard]] std::int64_t lanes() const { return groups.count * kept.count; }

  Range groups = {};
  Range kept = {};
};

// Is called from any thread, with a tile, its states, and the number of members of each of its
// groups.
using GroupSink = Callback<GroupTile, const Finished&, const std::int64_t*>;

struct GroupRun {
  const Group& group;
  plan::PerOperand<const std::byte*> operands;
  IndexReader reader;  // of the labels
  std::byte* parts;    // in the workspace, aligned
  Scratch slots;
  const Executor& executor;
  GroupSink sink;

  [[nodiscard]] std::byte* part(std::int64_t number) const {
    return parts + number * group.nest.part_bytes;
  }
};

// Runs that sort the same labels alike. They share that sort, and take turns over each piece of the
// input while it is in cache.
using GroupRuns = std::span<const GroupRun* const>;
bool sort_alike(const plan::GroupNest& one, const plan::GroupNest& other);

// One for each GroupMethod, and one for records in ranges. They return false on cancellation, or if
// a label was refused. In the latter case the sink got nothing.
bool run_sorted(GroupRuns runs);
bool run_in_blocks(GroupRuns runs);
bool run_with_records(const GroupRun& run);
bool run_in_ranges(const GroupRun& run);

}  // namespace tenfold::exec
