#include "reduce/plan/tiling.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "engine/tuning.h"

namespace tenfold::plan {
namespace {

constexpr std::int64_t kMostPartsBytes = kMaxWorkspaceBytes / 4 * 3;
// Tiles of rows grow to read this much if there are few threads. It was tuned on CPUs with AVX-512,
// which need longer streams than Zen 3 does.
constexpr std::int64_t kLongestTileBytes = 1 << 20;
// The most outputs that a tile of rows is widened to because they share cache lines.
constexpr std::int64_t kMostInterleavedRows = 32;
// Of each row of a tile of columns: the states decide between the first two, and more threads may
// narrow a tile to the third. A job with too few tasks is cut as far as the fourth.
constexpr std::int64_t kShortColumnRowBytes = 8 << 10;
constexpr std::int64_t kLongColumnRowBytes = 16 << 10;
constexpr std::int64_t kNarrowedColumnRowBytes = 1024;
constexpr std::int64_t kLeastColumnRowBytes = 512;
constexpr std::int64_t kL1Bytes = 32 << 10;
// Tiles of columns are a multiple of this if they can be, and take in a shorter remainder.
constexpr std::int64_t kWidestVector = 64;
// A mask's rows stream well only from a page on, which is worth states that outgrow L1. On Zen 3 a
// float32 sum takes a fifth less time with these than with a quarter as many, and with no mask a
// seventh less than with half as many.
constexpr std::int64_t kLongTileColumns = 4096;
// For the states of any columns that are read in place.
constexpr std::int64_t kColumnStateBytes = 200 << 10;

constexpr std::int64_t kPackingBytes = kPackAreaBytes + kListAreaBytes;

bool wants_long_tiles(const ReduceNeeds& needs) {
  const bool is_one_float32_sum =
      needs.plain && needs.spill_bytes > 0 && needs.charged_bytes() <= 32;
  return needs.gates_mask || is_one_float32_sum;
}

std::int64_t lanes_in(std::int64_t bytes, const ReduceNeeds& needs) {
  return (bytes - needs.slots * kSlotPaddingBytes) / needs.charged_bytes();
}

Tiling tiles_of(std::int64_t outputs, std::int64_t group, std::int64_t width,
                std::int64_t least = 1) {
  std::int64_t per_group = ceil_div(group, width);
  if (per_group > 1 && group - (per_group - 1) * width < least) --per_group;
  return {group, width, per_group, outputs == group ? per_group : outputs / group * per_group};
}

// Narrows the tiles of a job that is worth sharing but would be too few tasks.
std::int64_t shareable(const ReduceNest& nest, std::int64_t width, std::int64_t least) {
  constexpr std::int64_t kTasks = 8;
  if (!nest.parallel || nest.parts >= kTasks) return width;
  return std::min(width, round_up(ceil_div(nest.lanes(), kTasks / nest.parts), least));
}

void plan_scratch(const ReduceNeeds& needs, ReduceNest& nest) {
  ScratchPlan& scratch = nest.scratch;
  std::int64_t room = kScratchBytes - kPackingBytes;
  if (nest.reads_columns_in_place()) room = kColumnStateBytes;
  scratch.merges_parts = needs.ordered && nest.parts > 1;
  if (scratch.merges_parts) room /= 2;
  scratch.lanes = lanes_in(room, needs);
  const bool alone = !needs.reads[kMask] && !needs.reads[kOther];
  scratch.listed = alone ? kMaxListed : kMaxListed / std::int64_t{kOperands};
}

void plan_slots(const ReduceNeeds& needs, ReduceNest& nest) {
  ScratchPlan& scratch = nest.scratch;
  const bool in_place = nest.reads_columns_in_place();
  // The last tile may take in a remainder.
  const std::int64_t widest = std::max(nest.tiling.width + kWidestVector, nest.widest_tile);
  const std::int64_t lanes = std::min(nest.outputs, widest) * nest.folded.lanes * nest.ways;
  scratch.states_bytes =
      round_up(lanes * needs.state_bytes + needs.slots * kSlotPaddingBytes, kCacheLine);
  scratch.listed_at = (scratch.merges_parts ? 2 : 1) * scratch.states_bytes;
  scratch.packed_at = scratch.listed_at + (in_place || nest.kept.rank() <= 1 ? 0 : kListAreaBytes);
  scratch.columns_at = scratch.packed_at + (in_place && needs.plain ? 0 : kPackAreaBytes);
  const bool has_columns = nest.form != Form::kRow || nest.folded.lanes > 1;

  std::int64_t tasks = 1;
  if (nest.parallel) {
    const std::int64_t narrowed =
        nest.narrowest_tile > 0 ? ceil_div(nest.outputs, nest.narrowest_tile) : 0;
    tasks = std::max(nest.tiling.tiles, narrowed) * (nest.parts_bytes > 0 ? nest.parts : 1);
  }
  scratch.slots = scratch_slots(scratch.columns_at + (has_columns ? kColumnScratchBytes : 0), tasks,
                                kMaxWorkspaceBytes - nest.parts_bytes);
}

// Rows are read four at a time, from the four quarters of a tile.
void tile_rows(std::int64_t outputs_inside, std::int64_t bytes, ReduceNest& nest) {
  const std::int64_t row_bytes =
      std::min(nest.run.extent, nest.segment) * nest.piece.extent * bytes;
  const std::int64_t most = round_down(std::min(nest.scratch.lanes, nest.scratch.listed), 4);
  const std::int64_t by_size =
      row_bytes >= kTaskBytes ? 1 : round_up(2 * kTaskBytes / row_bytes, 4);
  // Outputs that lie between the elements of a run share its cache lines.
  const bool interleaved = nest.run.stride[kInput] > nest.kept.innermost().stride[kInput];
  const std::int64_t sharing = interleaved ? std::min(outputs_inside, kMostInterleavedRows) : 1;
  const std::int64_t width = std::min(std::max(by_size, sharing), most);
  nest.tiling = tiles_of(nest.lanes(), nest.lanes(),
                         shareable(nest, width, std::max<std::int64_t>(sharing, 4)));
  // Longer streams draw more from memory, but not enough to pay for states that outgrow L1.
  if (nest.direct && nest.folded.lanes == 1)
    nest.widest_tile = std::min(most, round_up(ceil_div(kLongestTileBytes, row_bytes), 4));
}

void tile_direct_columns(std::int64_t bytes, const ReduceNeeds& needs, ReduceNest& nest) {
  const std::int64_t columns = nest.kept.innermost().extent;
  const std::int64_t rows = std::min(nest.run.extent, nest.segment);
  const std::int64_t grain = nest.scratch.lanes >= 4 * kWidestVector ? kWidestVector : 8;
  // States may outgrow L1 only to let each row stream for two pages.
  const std::int64_t wanted =
      wants_long_tiles(needs)
          ? std::max(kLongTileColumns, kLongColumnRowBytes / bytes)
          : std::clamp(kL1Bytes / needs.charged_bytes(), kShortColumnRowBytes / bytes,
                       kLongColumnRowBytes / bytes);
  const std::int64_t most = round_down(std::min(nest.scratch.lanes - grain, wanted), grain);
  const std::int64_t width = shareable(nest, most, kLeastColumnRowBytes / bytes);
  const std::int64_t runs = std::min(width / columns, ceil_div(kTaskBytes / bytes, columns * rows));
  nest.tiling = runs == 0 ? tiles_of(nest.lanes(), columns, width, grain)
                          : tiles_of(nest.lanes(), nest.lanes(), runs * columns);
  if (grain == kWidestVector && nest.folded.lanes == 1)
    nest.narrowest_tile = kNarrowedColumnRowBytes / bytes;
}

void tile_packed_columns(std::int64_t bytes, const ReduceNeeds& needs, ReduceNest& nest) {
  const std::int64_t rows = std::min(nest.run.extent, nest.segment);
  std::int64_t width =
      kPackBytes / (rows * bytes + std::min<std::int64_t>(needs.charged_bytes(), 64));
  width = std::min(std::max<std::int64_t>(width, 8), nest.scratch.lanes);
  if (nest.kept.rank() > 1) width = std::min(width, nest.scratch.listed);
  width = round_down(width, width >= kWidestVector ? kWidestVector : 8);
  nest.tiling = tiles_of(nest.lanes(), nest.lanes(), shareable(nest, width, kWidestVector));
}

}  // namespace

std::int64_t narrow_lanes(const ReduceNeeds& needs) {
  return lanes_in((kScratchBytes - kPackingBytes) / 2, needs);
}

Tiling tiling_for(const ReduceNest& nest, std::int64_t threads, std::int64_t tiles_each) {
  const std::int64_t parts = nest.parts_bytes > 0 ? nest.parts : 1;
  if (nest.narrowest_tile > 0 && nest.tiling.tiles * parts < 2 * threads && threads > 1) {
    const std::int64_t columns = nest.kept.innermost().extent;
    const std::int64_t width = std::max(
        nest.narrowest_tile, round_down(nest.outputs * parts / (2 * threads), kWidestVector));
    if (width < std::min(nest.tiling.width, columns))
      return tiles_of(nest.outputs, columns, width, kWidestVector);
  }
  if (nest.widest_tile == 0 || nest.tiling.tiles <= tiles_each) return nest.tiling;
  const std::int64_t width =
      std::min(nest.widest_tile, round_down(nest.outputs / (threads * tiles_each), 4));
  return width > nest.tiling.width ? tiles_of(nest.outputs, nest.outputs, width) : nest.tiling;
}

void schedule_tiles(std::int64_t outputs_inside, std::int64_t width, const ReduceNeeds& needs,
                    ReduceNest& nest) {
  // Narrow types take longer per byte, and each output costs about as much as a few elements.
  const std::int64_t cost = std::max<std::int64_t>(width, needs.plain ? 2 : 4);
  // A plain total of a few long rows is the quickest job of its size, and threads would have its
  // parts to merge, so it must be twice as large to be shared.
  const bool quickest = nest.form == Form::kRow && nest.direct && needs.plain &&
                        needs.charged_bytes() <= (needs.spill_bytes > 0 ? 32 : 16) &&
                        nest.parts > 1 && width >= 4;
  nest.parallel = nest.outputs * (nest.reduced + 2) >= (quickest ? 2 : 1) * kParallelBytes / cost;

  plan_scratch(needs, nest);
  nest.widest_tile = nest.narrowest_tile = 0;
  if (nest.form == Form::kRow) {
    tile_rows(outputs_inside, width, nest);
  } else if (nest.form == Form::kNarrow) {
    nest.tiling = tiles_of(nest.lanes(), nest.lanes(), nest.columns);
  } else if (nest.direct) {
    tile_direct_columns(width, needs, nest);
  } else {
    tile_packed_columns(width, needs, nest);
  }
  if (const FoldedLoops& folded = nest.folded; folded.lanes > 1) {
    const std::int64_t lanes =
        std::clamp(nest.tiling.width, folded.block, FoldedLoops::kMostInTile);
    nest.tiling =
        tiles_of(nest.outputs, nest.outputs, round_down(lanes, folded.block) / folded.lanes);
  }

  if (nest.parts > 1 && nest.tiling.tiles < kPlentyOfTiles) {
    // Vectors read past the last state.
    const std::int64_t bytes = nest.parts * nest.outputs * needs.state_bytes + kSlotPaddingBytes;
    if (bytes <= kMostPartsBytes) nest.parts_bytes = bytes;
  }
  nest.parts_outermost = nest.parts > 1 && nest.kept.rank() > 0 &&
                         nest.steps[0].stride[kInput] > nest.kept[0].stride[kInput];
  plan_slots(needs, nest);
}

}  // namespace tenfold::plan
