// The kernels of moving windows.
#pragma once

#include "lines/kernels/kernels.h"

namespace tenfold::cpu {

// A track goes by in pieces. While one piece enters the window, another as long leaves it. The
// window is then the rest of the one that leaves, a core that stays, and the start of the one that
// enters. If a piece is as long as the window there is no core, and what has entered leaves next.
struct Slide {
  std::int64_t piece;
  Laid leaving;  // the first piece to leave; null data if it holds no element
  Laid entering;
  TrackStates cores;  // none, or else there is only one piece
  Laid results;       // of the elements' type. A median that only fills its windows has null data.
  // A fold needs `piece` states for one group. A median keeps piece + 2 rows for every group, and
  // starts them anew if nothing is leaving.
  std::byte* scratch;
};

// Some consecutive results of a contiguous line, at least kTrackGroup of them. Their windows begin
// with `missing` members before the line's start, and then cover `present` ones from `in` on.
struct Doubling {
  std::int64_t window;
  const std::byte* in;
  std::int64_t missing;
  std::int64_t present;
  std::byte* out;
  std::int64_t results;
  std::byte* keys;  // with room for all that the windows cover, and for kDoublingPadding bytes
};
inline constexpr std::int64_t kDoublingPadding = 128;

struct WindowKernels {
  Fold fold;  // none for a median
  void (*slide)(const FoldOptions& options, const Slide& slide);
  void (*doubling)(const FoldOptions& options, const Doubling& doubling) = nullptr;
};

// For float32, for float64, and for float64 with the rests of integers.
struct WindowCatalogue {
  WindowKernels sums[3];
  WindowKernels variances[3];
  // For short windows that any NaN spoils.
  WindowKernels whole_sums[3];
  WindowKernels whole_integer_sum;  // in float64, of up to 32 bits
  WindowKernels whole_variance;
  WindowKernels extremes[2];
  // Extremes for which any NaN is too many, or only a window of nothing else.
  WindowKernels uncounted[2];
  WindowKernels medians[2];
  std::int64_t vector_bytes;
};

}  // namespace tenfold::cpu
