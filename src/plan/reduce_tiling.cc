#include "plan/reduce_tiling.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "plan/tuning.h"

namespace tenfold::plan {
namespace {

constexpr std::int64_t kMaxWorkspaceBytes = 4 << 20;
constexpr std::int64_t kWorkspaceSlack = 1 << 10;  // vectors read past the last state
constexpr std::int64_t kPlentyOfTiles = 1024;

Tiling cut(std::int64_t outputs, std::int64_t group, std::int64_t width, std::int64_t least = 1) {
  std::int64_t per_group = ceil_div(group, width);
  if (per_group > 1 && group - (per_group - 1) * width < least) --per_group;
  return {group, width, per_group, outputs == group ? per_group : outputs / group * per_group};
}

// Narrows the tiles of a job that is worth sharing but would be too few tasks.
std::int64_t shareable(const ReduceNest& nest, std::int64_t width, std::int64_t least) {
  constexpr std::int64_t kTasks = 8;
  if (!nest.parallel || nest.parts >= kTasks) return width;
  return std::min(width, round_up(ceil_div(nest.outputs, kTasks / nest.parts), least));
}

// Rows are read four at a time, from the four quarters of a tile.
void tile_rows(std::int64_t outputs_inside, const ReduceTraits& traits, ReduceNest& nest) {
  const std::int64_t row_bytes =
      std::min(nest.run.extent, nest.segment) * nest.piece.extent * size_of(traits.input);
  const std::int64_t most = std::min(nest.state_tile_bytes() / traits.state_bytes(), kMaxListed);
  const std::int64_t by_size =
      row_bytes >= kTaskBytes ? 1 : round_up(2 * kTaskBytes / row_bytes, 4);
  // Outputs that lie between the elements of a run share its cache lines.
  const bool interleaved = nest.run.stride[0] > nest.kept_in.innermost().stride[0];
  const std::int64_t sharing = interleaved ? std::min<std::int64_t>(outputs_inside, 32) : 1;
  const std::int64_t width = std::min(std::max(by_size, sharing), most);
  nest.tiling =
      cut(nest.outputs, nest.outputs, shareable(nest, width, std::max<std::int64_t>(sharing, 4)));
}

void tile_columns(const ReduceTraits& traits, ReduceNest& nest) {
  const std::int64_t bytes = size_of(traits.input);
  const std::int64_t columns = nest.kept_in.innermost().extent;
  const std::int64_t rows = std::min(nest.run.extent, nest.segment);
  std::int64_t most = round_down(nest.state_tile_bytes() / traits.state_bytes(), kTileOverhang);
  if (nest.direct) {
    const std::int64_t width = shareable(nest, std::min(most, 16384 / bytes), 512 / bytes);
    const std::int64_t runs =
        std::min(width / columns, ceil_div(kTaskBytes / bytes, columns * rows));
    nest.tiling = runs == 0 ? cut(nest.outputs, columns, width, kTileOverhang)
                            : cut(nest.outputs, nest.outputs, runs * columns);
    return;
  }
  if (nest.kept_in.rank() > 1) most = std::min(most, kMaxListed);
  const std::int64_t fitting =
      std::max<std::int64_t>(kPackBytes / (rows * bytes + traits.state_bytes()), 8);
  const std::int64_t width = std::min(most, round_down(fitting, fitting >= 64 ? 64 : 8));
  nest.tiling = cut(nest.outputs, nest.outputs, shareable(nest, width, 64));
}

}  // namespace

void schedule_tiles(std::int64_t outputs_inside, const ReduceTraits& traits, ReduceNest& nest) {
  // Narrow types take longer per byte, and each output costs about as much as a few elements.
  const std::int64_t cost = std::max<std::int64_t>(size_of(traits.input), 2);
  nest.parallel = nest.outputs * (nest.reduced + 2) >= kParallelBytes / cost;

  if (nest.form == Form::kRow) {
    tile_rows(outputs_inside, traits, nest);
  } else if (nest.form == Form::kColumn) {
    tile_columns(traits, nest);
  } else {
    nest.tiling = cut(nest.outputs, nest.outputs, nest.kept_in.innermost().extent);
  }

  if (nest.parts > 1 && nest.tiling.tiles < kPlentyOfTiles) {
    const std::int64_t bytes = nest.parts * nest.outputs * traits.state_bytes();
    if (bytes <= kMaxWorkspaceBytes) nest.workspace_bytes = bytes + kWorkspaceSlack;
  }
}

}  // namespace tenfold::plan
