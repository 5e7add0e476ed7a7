// How lines are shared out as tracks. A track is a line, or a stretch of one, that has a lane to
// itself. Those of the same stretch of all lines come first, and then those of the next.
#pragma once

#include "engine/cut.h"
#include "lines/plan.h"

namespace tenfold::plan {

inline constexpr std::int64_t kMostTracksInTile = 256;
// The elements that make a task worth handing out: about ten microseconds on Zen 5.
inline constexpr std::int64_t kTrackTaskElements = 24 << 10;

// A tile has `width` tracks, and is followed `rows` steps at a time.
struct TrackTiles {
  TrackTiles() = default;
  // For tracks of `steps`, whose rows come in multiples of `grain`.
  TrackTiles(const LineNest& nest, std::int64_t steps, std::int64_t grain,
             std::int64_t element_bytes);

  // Makes tiles narrower if there would be too few to share.
  void fit(std::int64_t tracks, bool parallel);
  // Into whole tiles.
  [[nodiscard]] Cut tasks(std::int64_t tracks, std::int64_t steps) const;

  std::int64_t width;
  std::int64_t rows;
  bool side_by_side;
};

// a * b, or a number so large that it makes no difference.
std::int64_t capped_product(std::int64_t a, std::int64_t b);

}  // namespace tenfold::plan
