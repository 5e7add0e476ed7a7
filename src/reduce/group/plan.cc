#include "reduce/group/plan.h"

#include <algorithm>
#include <bit>

#include "index/plan_parts.h"

namespace tenfold::plan {
namespace {

// These shape the arithmetic.
constexpr std::int64_t kLeastColumns = 8;          // for long groups to go to the Column kernel
constexpr std::int64_t kStreamingRowBytes = 1024;  // of one member's columns
constexpr std::int64_t kFewestListedRows = 16;     // in one call of the Column kernel
constexpr std::int64_t kLongestRowRun = 4096;      // in one call of the Row kernel
constexpr std::int64_t kBlockBytes = 256 << 10;    // of input, which should stay in L2
constexpr std::int64_t kLongestBlock = 16384;      // unless the groups need more
constexpr std::int64_t kMembersPerBlock = 64;      // of each group, to repay a call and a merge
constexpr std::int64_t kMostGroupsInBlocks = 4096;
constexpr std::int64_t kMostColumnsInBlocks = 2048;
constexpr std::int64_t kBlocksPerPart = 4;
constexpr std::int64_t kMaxParts = 64;
constexpr std::int64_t kMostKeptInRecords = 4;
// Every element is a merge, and a narrow variance stays within its bound for only so many.
constexpr std::int64_t kLongestPartOfRecords = 1 << 27;

constexpr std::int64_t kSlabsPerSort = 32;  // to repay sorting a block once more

void list_loops(const ReduceOperands& operands, const ReduceNeeds& needs, const Layout& out,
                GroupNest& nest) {
  const std::size_t first = operands.first_reduced();
  nest.reads = needs.reads;
  nest.stored = operands.encoding;
  nest.key_step = operands.last ? -1 : 1;
  nest.group_stride = out.strides()[first];
  std::int64_t finest = 0;  // of the grouped axes' strides
  for (std::size_t axis = 0, out_axis = 0; axis < operands.rank; ++axis) {
    const std::int64_t extent = operands.shape[axis];
    Loop<GroupNest::kOut + 1> loop = {extent, {}};
    for (std::size_t k = 0; k < kOperands; ++k) {
      if (needs.reads[k]) loop.stride[k] = operands.strides[axis][k];
    }
    const std::int64_t in = loop.stride[kInput];
    if (operands.reduces(axis)) {
      for (std::size_t k = 0; k < kOperands; ++k) {
        nest.members[k].push_merging({extent, {loop.stride[k]}});
      }
      if (in != 0 && (finest == 0 || std::abs(in) < finest)) finest = std::abs(in);
      if (axis == first) ++out_axis;
    } else {
      loop.stride[GroupNest::kOut] = out.strides()[out_axis++];
      nest.kept.push(loop);
    }
  }
  nest.evenly_spaced =
      std::ranges::all_of(nest.members, [](const Nest<1>& loops) { return loops.rank() <= 1; });
  nest.kept.sort_by(kInput);
  nest.columns = 1;
  // A single member has no arithmetic to shape, so every kept loop may count as inside it.
  const bool is_single = nest.members[kInput].size() == 1;
  for (const auto& [extent, stride] : nest.kept) {
    if (is_single || std::abs(stride[kInput]) < finest) nest.columns *= extent;
  }
  nest.kept.merge();
}

// `states` is the size of a record without its group's size, which must have no say in the bits.
void plan_ranges(const GroupNeeds& needs, std::int64_t states, std::int64_t width,
                 GroupNest& nest) {
  // Measured on Zen 3: smaller tables are quick enough from L3.
  constexpr std::int64_t kLeastTableBytes = 16 << 20;
  constexpr int kMostBits = 19;  // a place has 16 bits, and counts words
  const std::int64_t groups = nest.group_cut.total;
  const std::int64_t count = nest.labels.count;
  if (groups * states < kLeastTableBytes || count < std::max(groups / 2, GroupRanges::kChunk) ||
      groups * (states + 8) > GroupRanges::kMost << kMostBits || nest.kept.size() > 1 ||
      !nest.evenly_spaced || needs.keyed || needs.reads[kMask] || needs.reads[kOther])
    return;
  const std::int64_t table = groups * nest.record_bytes;
  const auto bits_for = [&](std::int64_t ranges) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>((table - 1) / ranges)));
  };
  // About 128 ranges, each within half of L2, as far as there may be so many.
  const int bits = std::max(std::min(bits_for(192), 18), bits_for(GroupRanges::kMost));
  nest.ranges = {ceil_div(table, std::int64_t{1} << bits), bits, cut(count, GroupRanges::kChunk),
                 GroupRanges::kStartsBytes + GroupRanges::kChunk * (2 + width)};
}

// Returns false if sorting is better.
bool plan_records(const GroupNeeds& needs, std::int64_t groups, std::int64_t width,
                  GroupNest& nest) {
  const std::int64_t count = nest.labels.count;
  const std::int64_t kept = nest.kept.size();
  if (kept > kMostKeptInRecords || (needs.costly && groups <= kMostGroupsInBlocks)) return false;
  // Whether records hold sizes follows from the fill value, which must not change other bits.
  const std::int64_t states = round_up(kept * needs.state_bytes, 8);
  // A sort takes 16 bytes for each label.
  if (groups > std::max(32 * count, kCachedBytes) / states) return false;
  const std::int64_t parts = count_tables(count, 8 + kept * width, groups, states);
  if (count / parts > kLongestPartOfRecords) return false;

  nest.method = GroupMethod::kRecords;
  nest.record_bytes = states + (needs.sizes ? 8 : 0);
  nest.counts_members = needs.sizes;
  nest.labels.chosen[0].stride[0] = nest.record_bytes;
  nest.part_cut = cut(count, ceil_div(count, parts));
  nest.part_bytes = round_up(groups * nest.record_bytes, kCacheLine);
  nest.far = groups * states > kCachedBytes;
  nest.kept_cut = cut(kept, kept);
  nest.stretches = 1;
  const std::int64_t room = kGroupStateBytes / 2 - needs.slots * kSlotPaddingBytes;
  nest.group_cut = cut(groups, std::min(room / needs.state_bytes / kept, kMaxTileGroups));
  plan_ranges(needs, states, width, nest);
  return true;
}

void cut_parts(std::int64_t groups, std::int64_t width, GroupNest& nest) {
  const std::int64_t count = nest.labels.count;
  if (groups > kMostGroupsInBlocks || nest.columns > kMostColumnsInBlocks) return;
  const std::int64_t block = std::max(std::min(kBlockBytes / (nest.columns * width), kLongestBlock),
                                      kMembersPerBlock * groups);
  if (count < 2 * kBlocksPerPart * block) return;
  nest.method = GroupMethod::kBlocks;
  nest.block = block;
  const std::int64_t blocks = ceil_div(count, block);
  // Each part has its own room to sort in, so their number grows with the root of the work.
  const auto root = std::int64_t{1} << std::bit_width(static_cast<std::uint64_t>(blocks)) / 2;
  const std::int64_t parts = std::min({root, blocks / kBlocksPerPart, kMaxParts});
  nest.part_cut = cut(count, ceil_div(count, parts));
}

void cut_tiles(const ReduceNeeds& needs, std::int64_t groups, std::int64_t width, GroupNest& nest) {
  const std::int64_t room = kGroupStateBytes - 2 * needs.slots * kSlotPaddingBytes;
  nest.spare_lanes = std::min(room / needs.state_bytes / 4, kMaxListedKept);
  const std::int64_t lanes = room / needs.state_bytes - nest.spare_lanes;

  // Tiles stay within a long innermost loop, so that their columns need no list.
  const std::int64_t inner = nest.kept.innermost().extent;
  const bool within = nest.kept.rank() <= 1 || (nest.by_columns && inner >= 64);
  const std::int64_t stretch = within ? inner : nest.kept.size();
  nest.stretches = nest.kept.size() / stretch;
  std::int64_t most = within ? lanes : std::min(lanes, kMaxListedKept);
  if (!nest.by_columns) {
    // The groups take turns over the same slabs, which should stay in cache meanwhile.
    const std::int64_t slabs = kCachedBytes / 2 / (nest.columns * width) / (nest.block + 1);
    most = std::min({most, nest.spare_lanes, nest.columns * std::max<std::int64_t>(slabs, 8)});
  }
  const std::int64_t grain = most >= 64 ? 16 : 1;
  nest.kept_cut = cut(stretch, round_down(most, grain), grain);

  std::int64_t together = std::min(lanes / nest.kept_cut.size, kMaxTileGroups);
  if (nest.method == GroupMethod::kSorted &&
      (nest.by_columns || nest.kept_cut.count * nest.stretches < 64)) {
    const std::int64_t members = nest.block / groups + 1;
    together = std::min(together, 4 * kTaskBytes / (nest.kept_cut.size * width + 16) / members);
  }
  nest.group_cut = cut(groups, together);
  nest.tile_bytes =
      round_down(nest.lanes() * needs.state_bytes + needs.slots * kSlotPaddingBytes, kCacheLine);

  const std::int64_t apart = std::abs(nest.members[kInput].innermost().stride[0]);
  const bool close = nest.members[kInput].rank() == 1 && apart > 0 && apart <= kCacheLine;
  nest.fetches_slabs =
      close && nest.parallel && !nest.by_columns && nest.group_cut.count <= 8 &&
      nest.labels.count <= 2 * kCachedBytes / apart / ceil_div(nest.kept_cut.size, nest.columns);
}

ScratchSlots plan_slots(const GroupNest& nest) {
  if (nest.method == GroupMethod::kSorted) {
    return scratch_slots(kSortedSlotBytes, nest.parallel ? nest.tiles() : 1);
  }
  if (nest.method == GroupMethod::kBlocks) {
    return scratch_slots(kSortedSlotBytes, nest.part_cut.count * nest.tile_cut.count);
  }
  if (const GroupRanges& ranges = nest.ranges; ranges.count > 0) {
    const std::int64_t records = (std::int64_t{1} << ranges.bits) + nest.record_bytes;
    return scratch_slots(std::max(GroupRanges::kDealingBytes, kRecordsSlotBytes + records),
                         std::max(ranges.count, ranges.chunks.count));
  }
  constexpr std::int64_t kMostShares = 8;
  const std::int64_t walks = nest.part_cut.count * std::min(nest.group_cut.total, kMostShares);
  return scratch_slots(kRecordsSlotBytes,
                       std::max(nest.parallel ? walks : 1,
                                nest.has_large_parts() ? nest.part_cut.count * nest.tiles() : 1));
}

}  // namespace

void plan_group_nest(const ReduceOperands& operands, const GroupNeeds& needs, const Layout& labels,
                     const Layout& out, GroupNest& nest) {
  const std::int64_t groups = out.shape()[operands.first_reduced()];
  const std::int64_t width = size_of(operands.encoding[kInput].dtype);
  list_loops(operands, needs, out, nest);
  IndexMap& map = nest.labels;
  map.count = map.block = labels.size();
  if (map.count > 0) walk_row_major(labels, map.indices);
  map.flattened = false;
  map.chosen.push_always({groups, {1}});

  nest.method = GroupMethod::kSorted;
  nest.part_cut = cut(map.count, map.count);
  nest.block = map.count;
  nest.group_cut = nest.kept_cut = {0, 0, 0};
  nest.stretches = 0;
  nest.ranges = {};
  nest.parallel = false;
  if (out.size() > 0) {
    nest.by_columns = nest.columns >= kLeastColumns;
    nest.streaming = nest.columns * width >= kStreamingRowBytes;
    nest.parallel = map.count + groups >= kParallelBytes / (nest.kept.size() * width + 16);
    if (!needs.listed || !operands.reduces(0) || !plan_records(needs, groups, width, nest)) {
      cut_parts(groups, width, nest);
      cut_tiles(needs, groups, width, nest);
      nest.far = nest.block > kCachedBytes / (nest.columns * width);
    }
  }

  const bool in_blocks = nest.method == GroupMethod::kBlocks;
  if (nest.method != GroupMethod::kRecords) {
    nest.sort = plan_sort(nest.block, map.count, groups, !in_blocks);
    nest.part_bytes = nest.sort.workspace_bytes;
  }
  if (in_blocks) {
    const std::int64_t pieces = std::clamp<std::int64_t>(
        nest.kept.size() / nest.columns / kSlabsPerSort, 1, kMaxParts / nest.part_cut.count);
    nest.tile_cut = cut(nest.tiles(), ceil_div(nest.tiles(), pieces));
    nest.part_bytes = nest.tile_cut.count * nest.sort.workspace_bytes +
                      round_up(8 * groups, kCacheLine) + nest.tiles() * nest.tile_bytes;
  }
  nest.slots = plan_slots(nest);
}

Route plan_group_route(const Intake& intake, const GroupNest& nest) {
  using enum Access;
  const bool records = nest.method == GroupMethod::kRecords;
  Route route;
  plan_buffers(intake, records ? kPackedRecordBytes : kPackedMemberBytes,
               records ? kLongLabelTile : kPackedMemberBytes, route);
  // Weights that are the same for all columns are packed only a few times for each member.
  route.repeats = !records && intake.reads[kOther] && !intake.screens &&
                  nest.kept.innermost().stride[kOther] == 0;
  route.packs = intake.screens;
  const bool has_strided_columns =
      !records && nest.by_columns &&
      nest.kept.innermost().stride[kInput] != size_of(intake.traits.input);
  for (std::size_t k = 0; k < kOperands; ++k) {
    Access& access = route.access[k] = kUnread;
    if (!intake.reads[k]) continue;
    const bool is_native = nest.stored[k].is_native(intake.dtype(k));
    access = (records || k == kInput) && is_native ? kInPlace : kPacked;
    if (k == kInput && has_strided_columns) access = kPacked;
    if (k == kOther && route.repeats) access = kRepeated;
    if (access == kPacked) route.packs = true;
  }
  std::int64_t longest = std::min<std::int64_t>(kLongestRowRun, route.elements);
  if (nest.by_columns)
    longest = std::clamp(route.elements / nest.columns, kFewestListedRows, kMaxColumnRows);
  if (records) longest = nest.far ? kLongLabelTile : kShortLabelTile;
  route.longest = static_cast<std::int32_t>(longest);
  return route;
}

}  // namespace tenfold::plan
