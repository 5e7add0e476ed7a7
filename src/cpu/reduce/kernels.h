// The untyped face of the reduction kernels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/positions.h"
#include "core/reduce_traits.h"
#include "tenfold/dtype.h"

namespace tenfold::cpu {

enum class Reducer : std::uint8_t {
  kSum,
  kMean,
  kTruncatedMean,
  kProd,
  kMin,
  kMax,
  kArgMin,
  kArgMax,
  kSumSquares,
  kNorm1,
  kNorm2,
  kNormInf,
};

// Partial results: one array per slot of the state, `pitch` bytes apart.
struct States {
  std::byte* data;
  std::int64_t pitch;
};

// `start`, `merge` and `finish` work in whole vectors, so their buffers need this many spare lanes.
inline constexpr std::int64_t kSpareLanes = 64;
// A Row kernel reads this far back from a row's end, even if the row is shorter.
inline constexpr std::int64_t kRowLookBackBytes = 128;

// The memory that the next tile will come from. Fetching it while this tile is reduced keeps
// the bus busy.
struct Upcoming {
  const std::byte* base;
  std::int64_t offset;
  std::int64_t bytes_per_column;
};

// Rows of `length` contiguous elements.
struct Tile {
  const std::byte* data;
  Positions rows;  // for a Column kernel: evenly spaced, and at most kMaxColumnRows
  std::int64_t length;
  // The arg forms label the i-th reduced element `key + i * key_step`; the lowest label wins a tie.
  std::int64_t key;
  std::int64_t key_step;
  bool first;  // the states hold nothing yet
  // For a Column kernel: the rows stream from memory, and are best read four far apart at a time.
  // This changes the order of arithmetic.
  bool streaming = false;
  Upcoming upcoming = {};
};

struct ReduceKernels {
  ReduceTraits traits;
  DType result;

  // Sets states to the identity, or to `initial` (one element of the result type) if not null.
  void (*start)(States states, std::int64_t count, const void* initial);
  // State i absorbs row i.
  void (*row)(const Tile& tile, States states);
  // State j absorbs element j of every row.
  void (*column)(const Tile& tile, States states);
  // `from` may overlap `into` if it lies after it. Its labels are first moved by `key_shift`.
  void (*merge)(States into, States from, std::int64_t count, std::int64_t key_shift);
  // `reduced` is the number of elements behind each state.
  void (*finish)(States states, std::int64_t count, std::int64_t reduced, std::byte* results);
};

}  // namespace tenfold::cpu
