// The kernels that find the bins of elements, and count them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tenfold/dtype.h"

namespace tenfold::cpu {

// A list of bin numbers is followed by room for this many more.
inline constexpr std::int64_t kBinPadding = 16;
// A run of equal bins would wait for one counter, so small tables come in copies that take turns.
inline constexpr std::int64_t kTableCopies = 4;

// An element's position is (element - first edge) * scale, in the elements' type. It never falls as
// elements rise, so the positions of the edges tell how far it can be trusted.
struct BinSearch {
  DType working;  // float32, float64, int64 or uint64
  std::int64_t bins;
  // The least element of each bin, and then the greatest of the last.
  const std::byte* edges;
  double scale;

  // Then each edge lies at its own number, to within `doubt`. If that is negative, a position's
  // whole part is always the bin.
  bool is_even;
  double doubt;

  // Otherwise a position, rounded, names a cell, which has the first bin that it may be in as an
  // integer of the elements' width. A binary search of `steps` goes on from there.
  const std::byte* cells;  // null for just one
  int steps;
};

struct Tally {
  const std::int32_t* bins;
  const std::byte* weights;  // of the table's type, or null for ones
  std::int64_t length;       // of a line
  std::int64_t lines;
  DType counter;  // uint32 without weights, or one of 64 bits
  std::byte* tables;
  std::int64_t line_pitch;
  std::int64_t copy_pitch;  // 0 for a single copy
};

// What is in no bin gets the number of bins. The first two also do a `tally` of one line into
// uint32, if they are given one, which keeps the vector units and the scalar ones busy at the same
// time.
struct BinKernels {
  void (*find)(const BinSearch& search, const std::byte* elements, std::int64_t count,
               std::int32_t* found, const Tally* tally);
  // For int32, int64 or uint64 elements that are bin numbers already. A negative one gets one more
  // than the number of bins, and the result says whether there was any.
  bool (*clip)(DType dtype, std::int64_t bins, const std::byte* elements, std::int64_t count,
               std::int32_t* found, const Tally* tally);
  // Makes `rows` the numbers of the bins in a grid.
  void (*combine)(std::int32_t* rows, std::int64_t height, const std::int32_t* columns,
                  std::int64_t width, std::int64_t count);
  void (*tally)(const Tally& tally);
  void (*add)(DType counter, const std::byte* more, std::byte* to, std::int64_t count);
};

}  // namespace tenfold::cpu
