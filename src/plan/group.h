// Turns the layouts of a grouped reduction into loops and a schedule.
//
// The labels are sorted, and each group's members go to the ordinary reduction kernels. A tile is
// some neighbouring groups by some kept elements. With many labels and few groups, the labels are
// instead sorted a block at a time, in cache: each part reduces its blocks into states of its own,
// and parts merge in order. Form, blocks and parts shape the arithmetic, so they depend on the
// grouped axes and the kept loops inside them alone.
#pragma once

#include <cstdint>

#include "plan/cut.h"
#include "plan/indexing.h"
#include "plan/reduce_operands.h"
#include "plan/sort.h"

namespace tenfold::plan {

inline constexpr std::int64_t kGroupStateBytes = 32 << 10;
inline constexpr std::int64_t kMaxTileGroups = 512;
inline constexpr std::int64_t kMaxListedKept = 256;

struct GroupNest {
  // The strides of the kept loops, and the first two also of the members.
  static constexpr std::size_t kIn = 0;
  static constexpr std::size_t kWeights = 1;
  static constexpr std::size_t kOut = 2;

  IndexMap labels;
  std::array<Nest<1>, 2> members;
  Nest<3> kept;
  std::int64_t group_stride;  // of the output

  std::int64_t columns;  // kept elements inside the grouped axes
  bool by_columns;       // long groups go to the Column kernel too, and not to the Row kernel
  bool streaming;        // see cpu::Tile
  bool far;              // members are not in cache

  // Tiles cut each stretch of `kept_cut.total` kept elements.
  Cut group_cut;
  Cut kept_cut;
  std::int64_t stretches;
  std::int64_t spare_lanes;  // states for a batch of short groups
  std::int64_t tile_bytes;   // of a tile's states
  bool parallel;

  Cut part_cut;  // of the blocks; a count of 0 for one sort of all the labels
  std::int64_t block;
  SortPlan sort;
  std::int64_t part_bytes;  // the sort's, a size for each group, and the states of every tile
  std::int64_t workspace_bytes;

  [[nodiscard]] std::int64_t tiles() const { return group_cut.count * kept_cut.count * stretches; }
  [[nodiscard]] std::int64_t lanes() const { return group_cut.size * kept_cut.size; }
};

// `labels` has the grouped axes in the input's order.
void plan_group_nest(const ReduceOperands& operands, const ReduceNeeds& needs, const Layout& labels,
                     const Layout& out, GroupNest& nest);

}  // namespace tenfold::plan
