// Turns the layouts of a grouped reduction into loops and a schedule.
//
// The members of a group are the positions along the grouped axes that have its label. A tile is
// some neighbouring groups by some kept elements. The labels are cut into parts, each of which is
// reduced from scratch, and the parts merge in order.
//
// The method, the form, the blocks and the parts shape the arithmetic. So the kept loops outside
// the grouped axes have no say in them, unless axis 0 is grouped.
#pragma once

#include <cstdint>

#include "engine/cut.h"
#include "engine/plan_scratch.h"
#include "engine/tuning.h"
#include "index/plan.h"
#include "index/plan_sort.h"
#include "reduce/plan/route.h"

namespace tenfold::plan {

// The most that a task has: of states, of groups, and of kept elements whose offsets are listed.
inline constexpr std::int64_t kGroupStateBytes = 32 << 10;
inline constexpr std::int64_t kMaxTileGroups = 512;
inline constexpr std::int64_t kMaxListedKept = 256;
// The room for sorted members, packed.
inline constexpr std::int64_t kPackedMemberBytes = 20 << 10;
// How many labels are taken to their records at once. A short tile leaves room in L1 for the
// records, and a long one lets distant records be fetched well ahead.
inline constexpr std::int64_t kShortLabelTile = 256;
inline constexpr std::int64_t kLongLabelTile = 1024;
// The room for those labels' elements, in the widest types of an input, a mask and weights.
inline constexpr std::int64_t kPackedRecordBytes = kLongLabelTile * (16 + 1 + 8);
// The size of a task's scratch slot if it fills records, and if it reduces sorted members.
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

// Records that outgrow the cache may be filled a range at a time, from elements that were first
// dealt into those ranges. A range has the records that start within 2^bits bytes of a whole table.
struct GroupRanges {
  static constexpr std::int64_t kMost = 1024;
  static constexpr std::int64_t kChunk = 1 << 15;  // elements that are dealt together
  static constexpr std::int64_t kStartsBytes = 2 * kMost + kCacheLine;
  static constexpr std::int64_t kDealingBytes = 4 * kChunk + (16 << 10);  // of a task's slot

  std::int64_t count;  // 0 if there are none
  int bits;
  Cut chunks;
  std::int64_t chunk_bytes;  // in the workspace, in place of the parts
};

struct GroupNest {
  // The kept loops have this stride after those of the operands.
  static constexpr std::size_t kOut = kOperands;

  GroupMethod method;
  IndexMap labels;  // to the groups' numbers, or the offsets of their records
  PerOperand<bool> reads;
  PerOperand<Encoding> stored;
  std::int64_t key_step;        // -1 if the last index wins a tie, and else 1
  PerOperand<Nest<1>> members;  // from a position among the labels to its offset
  bool evenly_spaced;           // none of those has more than one loop
  Nest<kOut + 1> kept;
  std::int64_t group_stride;  // of the output

  std::int64_t columns;  // kept elements inside the grouped axes
  bool by_columns;       // long groups go to the Column kernel too, and not to the Row kernel
  bool streaming;        // see cpu::Tile
  bool far;              // members, or records, are not in cache

  // A few tiles take all the members of some kept elements, and those members lie close together.
  // The first such tile then brings them all into cache, in order.
  bool fetches_slabs;

  // Tiles cut each stretch of `kept_cut.total` kept elements.
  Cut group_cut;
  Cut kept_cut;
  std::int64_t stretches;
  std::int64_t spare_lanes;  // states for a batch of short groups
  std::int64_t tile_bytes;   // of a tile's states
  bool parallel;

  Cut part_cut;        // of the labels
  Cut tile_cut;        // in blocks, a task takes one part of some tiles, and sorts it for itself
  std::int64_t block;  // labels that are sorted at once
  SortPlan sort;
  std::int64_t record_bytes;
  bool counts_members;  // each record ends with its group's size
  GroupRanges ranges;

  // What one part keeps in the workspace: either its records, or else room for its sorts, a size
  // for each group, and the states of every tile.
  std::int64_t part_bytes;
  ScratchSlots slots;  // follow the parts

  [[nodiscard]] std::int64_t parts_bytes() const {
    return std::max(part_cut.count * part_bytes, ranges.chunks.count * ranges.chunk_bytes) +
           kCacheLine;
  }
  [[nodiscard]] std::int64_t workspace_bytes() const { return parts_bytes() + slots.bytes(); }
  // Whether clearing the records, and finishing them, is worth sharing.
  [[nodiscard]] bool has_large_parts() const { return parts_bytes() >= kParallelBytes; }
  [[nodiscard]] std::int64_t tiles() const { return group_cut.count * kept_cut.count * stretches; }
  [[nodiscard]] std::int64_t lanes() const { return group_cut.size * kept_cut.size; }

  // Adds the loops over one group's outputs, in the order of their states.
  void list_outputs(Nest<1>& loops) const {
    for (const auto& [extent, stride] : kept) loops.push_merging({extent, {stride[kOut]}});
  }
};

// `labels` has the grouped axes in the input's order.
void plan_group_nest(const ReduceOperands& operands, const GroupNeeds& needs, const Layout& labels,
                     const Layout& out, GroupNest& nest);

// This is the best that the types and the kept loops allow. Members that turn out to lie apart are
// packed in any case. The nest has at least one tile.
Route plan_group_route(const Intake& intake, const GroupNest& nest);

}  // namespace tenfold::plan
