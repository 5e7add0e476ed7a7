// Turns the layouts of a grouped reduction into loops and a schedule.
//
// A tile is some neighbouring groups by some kept elements. Parts of the labels are reduced from
// scratch, and merge in order. Method, form, blocks and parts shape the arithmetic, so the kept
// loops outside the grouped axes have no say in them, unless axis 0 is grouped.
#pragma once

#include <cstdint>

#include "engine/cut.h"
#include "engine/plan_scratch.h"
#include "engine/tuning.h"
#include "index/plan.h"
#include "index/plan_sort.h"
#include "reduce/plan/operands.h"

namespace tenfold::plan {

inline constexpr std::int64_t kGroupStateBytes = 32 << 10;
inline constexpr std::int64_t kMaxTileGroups = 512;
inline constexpr std::int64_t kMaxListedKept = 256;
// A task's scratch slot, where it fills records and where it reduces sorted members.
inline constexpr std::int64_t kRecordsSlotBytes = 52 << 10;
inline constexpr std::int64_t kSortedSlotBytes = (80 << 10) + kColumnScratchBytes;

enum class GroupMethod : std::uint8_t {
  kSorted,   // one sort of all the labels, after which members go to the Row and Column kernels
  kBlocks,   // likewise a block at a time, in cache, for many labels in few groups
  kRecords,  // no sort: the Listed kernel takes each element to its group's record
};

struct GroupNeeds : ReduceNeeds {
  bool listed;  // there are Listed kernels
  bool costly;  // those take longer than sorting a block
  bool sizes;   // results depend on the groups' numbers of members
};

struct GroupNest {
  // The kept loops have this stride after those of the operands.
  static constexpr std::size_t kOut = kOperands;

  GroupMethod method;
  IndexMap labels;  // to the groups' numbers, or the offsets of their records
  PerOperand<bool> reads;
  PerOperand<Nest<1>> members;
  Nest<kOut + 1> kept;
  std::int64_t group_stride;  // of the output

  std::int64_t columns;  // kept elements inside the grouped axes
  bool by_columns;       // long groups go to the Column kernel too, and not to the Row kernel
  bool streaming;        // see cpu::Tile
  bool far;              // members, or records, are not in cache

  // A few tiles take all the members of some kept elements, and those lie close.
  bool fetches_slabs;

  // Tiles cut each stretch of `kept_cut.total` kept elements.
  Cut group_cut;
  Cut kept_cut;
  std::int64_t stretches;
  std::int64_t spare_lanes;  // states for a batch of short groups
  std::int64_t tile_bytes;   // of a tile's states
  bool parallel;

  Cut part_cut;  // of the labels
  Cut tile_cut;  // in blocks, a task takes one part of some tiles, and sorts it for itself
  std::int64_t block;
  SortPlan sort;
  std::int64_t record_bytes;
  bool counts_members;
  // Its records; or else its sorts', a size for each group, and the states of every tile.
  std::int64_t part_bytes;
  ScratchSlots slots;  // follow the parts

  [[nodiscard]] std::int64_t parts_bytes() const {
    return part_cut.count * part_bytes + kCacheLine;
  }
  [[nodiscard]] std::int64_t workspace_bytes() const { return parts_bytes() + slots.bytes(); }
  // Whether clearing the records, and finishing them, is worth sharing.
  [[nodiscard]] bool has_large_parts() const { return parts_bytes() >= kParallelBytes; }
  [[nodiscard]] std::int64_t tiles() const { return group_cut.count * kept_cut.count * stretches; }
  [[nodiscard]] std::int64_t lanes() const { return group_cut.size * kept_cut.size; }
};

// `labels` has the grouped axes in the input's order.
void plan_group_nest(const ReduceOperands& operands, const GroupNeeds& needs, const Layout& labels,
                     const Layout& out, GroupNest& nest);

}  // namespace tenfold::plan
