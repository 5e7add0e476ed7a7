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

void tile_rows(bool native, std::int64_t outputs_inside, const ReduceTraits& traits,
               ReduceNest& nest) {
  const std::int64_t bytes = size_of(traits.input);
  nest.direct = native && nest.run.stride[0] == bytes && nest.run.extent >= traits.row_lanes;
  const std::int64_t most = std::min(kStateTileBytes / traits.state_bytes(), kMaxListed);
  const std::int64_t by_size = kTaskBytes / (std::min(nest.run.extent, nest.segment) * bytes);
  // Outputs that lie between the elements of a run share its cache lines.
  const std::int64_t sharing = nest.run.stride[0] > nest.kept_in.innermost().stride[0]
                                   ? std::min<std::int64_t>(outputs_inside, 32)
                                   : 1;
  const std::int64_t width = std::min(std::max(by_size, sharing), most);
  nest.tiling = cut(nest.outputs, nest.outputs, shareable(nest, width, sharing));
}

void tile_columns(bool native, const ReduceTraits& traits, ReduceNest& nest) {
  const std::int64_t bytes = size_of(traits.input);
  const Loop<1> kept = nest.kept_in.innermost();
  const std::int64_t rows = std::min(nest.run.extent, nest.segment);
  const bool contiguous = kept.stride[0] == bytes;
  std::int64_t most = round_down(kStateTileBytes / traits.state_bytes(), kTileOverhang);

  // A call has to cover a few hundred bytes to pay for itself.
  nest.direct = native && contiguous &&
                (nest.kept_in.rank() == 1 ||
                 (kept.extent >= traits.vector_lanes && kept.extent * rows * bytes >= 192));
  if (nest.direct) {
    const std::int64_t width = shareable(nest, std::min(most, 8192 / bytes), 512 / bytes);
    const std::int64_t runs =
        std::min(width / kept.extent, ceil_div(kTaskBytes / bytes, kept.extent * rows));
    nest.tiling = runs == 0 ? cut(nest.outputs, kept.extent, width, kTileOverhang)
                            : cut(nest.outputs, nest.outputs, runs * kept.extent);
    return;
  }

  // Where the run is the finer loop, pack all of a segment at once; otherwise long stretches of
  // rows.
  const bool run_is_finer =
      nest.run.stride[0] != 0 && std::abs(nest.run.stride[0]) < kept.stride[0];
  const std::int64_t height = run_is_finer ? rows : std::min(rows, kColumnBlockRows);
  const std::int64_t fitting = kPackBytes / (height * bytes);
  if (nest.kept_in.rank() > 1) most = std::min(most, kMaxListed);
  const std::int64_t width =
      fitting >= 64 ? round_down(fitting, 64) : std::max<std::int64_t>(round_down(fitting, 8), 8);
  nest.tiling = cut(nest.outputs, nest.outputs, shareable(nest, std::min(width, most), 64));
}

}  // namespace

void schedule_tiles(Encoding input, std::int64_t outputs_inside, const ReduceTraits& traits,
                    ReduceNest& nest) {
  const bool native = input.is_native(traits.input);
  // Narrow types take longer per byte, and each output costs about as much as a few elements.
  const std::int64_t cost = std::max<std::int64_t>(size_of(traits.input), 2);
  nest.parallel = nest.outputs * (nest.reduced + 2) >= kParallelBytes / cost;

  if (nest.form == Form::kRow) {
    tile_rows(native, outputs_inside, traits, nest);
  } else if (nest.form == Form::kColumn) {
    tile_columns(native, traits, nest);
  } else {
    nest.direct = native;
    nest.tiling = cut(nest.outputs, nest.outputs, nest.kept_in.innermost().extent);
  }

  if (nest.parts > 1 && nest.tiling.tiles < kPlentyOfTiles) {
    const std::int64_t bytes = nest.parts * nest.outputs * traits.state_bytes();
    if (bytes <= kMaxWorkspaceBytes) nest.workspace_bytes = bytes + kWorkspaceSlack;
  }
}

}  // namespace tenfold::plan
