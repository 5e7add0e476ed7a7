// The untyped face of the kernels that move tiles between any layout and a dense buffer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/positions.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu {

// Element (i, j) is `rows[i] + columns[j]` bytes from a base address.
struct Grid {
  Positions rows;
  Positions columns;
};

// Rows of contiguous elements.
struct Rows {
  const std::byte* data;
  Positions rows;
};

// Elements, and a byte for each that is zero if it is to be left out.
struct Screen {
  Rows elements;
  Rows keep;
  std::int64_t length;
};

// A laid tile has a lane for each of its tracks, in groups of this many. A group is dense: it has a
// row of lanes for each step along the tracks.
inline constexpr std::int64_t kTrackGroup = 16;

// Step i of track j is `steps[i] + tracks[j]` bytes from a base address, and goes in row i and lane
// `first_lane + j` of a laid tile.
struct TrackGrid {
  Positions steps;
  Positions tracks;
  std::int64_t first_lane;
  std::int64_t group_pitch;  // in bytes
  std::int64_t ahead = 0;    // from a track to what is moved after it; 0 to fetch nothing early
};

// Elements are 1, 2, 4, 8 or 16 bytes wide.
struct PackKernels {
  void (*gather)(const std::byte* base, const Grid& grid, std::int64_t width, std::byte* dense);
  void (*scatter)(const std::byte* dense, std::int64_t width, std::byte* base, const Grid& grid);
  void (*swap_bytes)(DType dtype, std::byte* data, std::int64_t count);
  // Rounds to nearest; twice only from a 64-bit integer to bfloat16. Integers wrap; a float
  // truncates and saturates into an integer, with NaN as 0. Complex converts only to complex.
  void (*convert)(DType from, const std::byte* in, DType to, std::byte* out, std::int64_t count);
  // Copies the elements that are kept, and `filler` for the others. `dense` may be the elements.
  void (*select)(const Screen& screen, std::int64_t width, const std::byte* filler,
                 std::byte* dense);
  // Writes a byte for each element, of 32-bit floats or wider: whether it is kept and free of NaN.
  // With null `keep.data` all are kept. `dense` may be those bytes.
  void (*mark_numbers)(const Screen& screen, DType dtype, std::byte* dense);
  // Writes whether each of these bytes is zero. `dense` may be the bytes.
  void (*invert)(const Rows& bytes, std::int64_t length, std::byte* dense);
  void (*lay)(const std::byte* base, const TrackGrid& grid, std::int64_t width, std::byte* laid);
  void (*unlay)(const std::byte* laid, std::int64_t width, std::byte* base, const TrackGrid& grid);
  // Replaces 64-bit integers by the nearest float64, and writes what that leaves over to `rests`.
  // `count` is a multiple of kTrackGroup.
  void (*split_integers)(bool is_signed, std::byte* data, std::byte* rests, std::int64_t count);
};

}  // namespace tenfold::cpu
