#include "lines/plan_tracks.h"

#include <algorithm>

#include "pack/kernels.h"

namespace tenfold::plan {

using cpu::kTrackGroup;

TrackTiles::TrackTiles(const LineNest& nest, std::int64_t steps, std::int64_t grain,
                       std::int64_t element_bytes)
    : side_by_side(nest.lie_side_by_side() && nest.lines.innermost().extent >= kTrackGroup) {
  constexpr std::int64_t kTileBytes = 16 << 10;       // half of L1
  constexpr std::int64_t kMostTileBytes = 128 << 10;  // three fit L2
  constexpr std::int64_t kStreamedRowBytes = 1024;
  const std::int64_t widest = side_by_side ? std::min(kStreamedRowBytes / element_bytes,
                                                      round_up(nest.lines.size(), kTrackGroup))
                                           : kTrackGroup;
  const std::int64_t wanted = std::max<std::int64_t>(kTileBytes / (widest * element_bytes), 24);
  rows = std::min(std::max(round_down(wanted, grain), grain),
                  round_up(std::max<std::int64_t>(steps, 1), grain));
  width = std::min(widest, kMostTileBytes / (rows * element_bytes));
  width = std::max(width, kTileBytes / (rows * element_bytes));
  width = std::clamp(round_down(width, kTrackGroup), kTrackGroup, kMostTracksInTile);
}

void TrackTiles::fit(std::int64_t tracks, bool parallel) {
  constexpr std::int64_t kTilesToShare = 8;
  const std::int64_t narrowest = side_by_side ? 4 * kTrackGroup : kTrackGroup;
  const std::int64_t shared = std::max(ceil_div(tracks, kTilesToShare), narrowest);
  width = std::min(width, round_up(parallel ? std::min(shared, tracks) : tracks, kTrackGroup));
}

Cut TrackTiles::tasks(std::int64_t tracks, std::int64_t steps) const {
  const std::int64_t each = capped_product(width, std::max<std::int64_t>(steps, 1));
  return cut_every(tracks, width * std::max<std::int64_t>(kTrackTaskElements / each, 1));
}

std::int64_t capped_product(std::int64_t a, std::int64_t b) {
  constexpr std::int64_t kCap = std::int64_t{1} << 56;
  return b != 0 && a > kCap / b ? kCap : a * b;
}

}  // namespace tenfold::plan
