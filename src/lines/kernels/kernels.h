// What the kernels of windows, scans and pairs share. They follow many tracks at once, a track to a
// lane, so that no instruction set's width has a say in the order of arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pack/kernels.h"

namespace tenfold::cpu {

// What a policy is told. Each reads only the fields that concern it.
struct FoldOptions {
  // A tile may have further planes, this many bytes apart: a second operand, and then the rests of
  // 64-bit integers.
  std::int64_t plane = 0;
  double min_count = 0;
  double ddof = 0;
  bool divides = false;   // a mean, and not a sum
  bool roots = false;     // a standard deviation, and not a variance
  bool greatest = false;  // a maximum, and not a minimum
  bool is_unsigned = false;
  bool skips_nan = false;
};

// Memory that is moved next: `runs` of `bytes`, which lie `pitch` apart.
struct NextMoved {
  const std::byte* base = nullptr;
  std::int64_t first = 0;  // which may lie outside the array
  std::int64_t runs = 0;
  std::int64_t bytes = 0;
  std::int64_t pitch = 0;
};

// The first rows of a laid tile.
struct Laid {
  std::byte* data;
  std::int64_t group_pitch;
  std::int64_t groups;
  std::int64_t rows;
  // Only windows look at this. Their tiles may be parts of arrays, whose rows lie further apart.
  std::int64_t row_pitch = 0;
  // A kernel fetches these as it goes, so that memory and arithmetic work at the same time.
  NextMoved upcoming[2] = {};
};

// A partial result for each track. Each slot is an array of lanes, padded to whole groups.
struct TrackStates {
  std::byte* data = nullptr;
  std::int64_t slot_pitch = 0;
};

struct Fold {
  std::int64_t slots;
  std::int64_t lane_bytes;

  // Takes the rows into the states, or if `is_fresh` into new ones.
  void (*absorb)(const FoldOptions& options, const Laid& in, bool is_fresh, TrackStates states);
  // `from` has `count` sets of `lanes` states, end to end. They merge into `into`, in order. If
  // there is a `before`, it gets what `into` was before each. One set may lie further on in `into`.
  void (*chain)(const FoldOptions& options, TrackStates into, TrackStates from, TrackStates before,
                std::int64_t lanes, std::int64_t count);

  [[nodiscard]] TrackStates from_lane(TrackStates states, std::int64_t lane) const {
    return {states.data + lane * lane_bytes, states.slot_pitch};
  }
};

// Replaces each element by the result for all up to it. `carried`, if there is one, stands for the
// pieces before this one, and `states` for this piece so far, as in `absorb`.
using ScanKernel = void (*)(const FoldOptions& options, const Laid& tile, bool is_fresh,
                            TrackStates states, TrackStates carried);
// Writes a laid tile of float64 with a row for each result of a track.
using FinishKernel = void (*)(const FoldOptions& options, TrackStates states, const Laid& results);

}  // namespace tenfold::cpu
