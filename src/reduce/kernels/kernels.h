// The untyped face of the reduction kernels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/positions.h"
#include "reduce/traits.h"
#include "tenfold/dtype.h"
#include "tenfold/reduction_list.h"

namespace tenfold::numerics {
struct Requantization;
}

namespace tenfold::cpu {

#define TENFOLD_OWN_KERNELS(number, c_name, cpp_name, ...) cpp_name,
#define TENFOLD_NO_KERNELS(...)
// What a set of kernels computes. These are variants that an option or a type calls for, or that
// serve other operations. After them, each OP row of the list of reductions has one of its name.
enum class Reducer : std::uint8_t {
  kTruncatedMean,
  kLongIntegerMean,  // of narrow integers, whose sum float64 may not hold
  kNorm1,
  kNormInf,
  kMinOfRange,  // these two share their states
  kMaxOfRange,
  kTruncatedStd,  // exact, of int64
  kCountZeros,    // of bools, with the states of their sum
  kExactSum,
  kExactMean,
  kCheckedSum,  // the same results in float32, but they may come from estimates: see are_certain
  kCheckedMean,
  kCountOfCheckedMean,  // how many elements its mask has let in
  kExactIntegerSum,     // into a floating result
  kQuantizedSum,        // a mean differs only in its scale
  kQuantizedSumSquares,
  kQuantizedProd,
  kQuantizedMin,
  kQuantizedMax,
  kVarAbout,  // a given mean
  kStdAbout,
  kVarAboutInteger,  // where the input and the mean are both integers
  kStdAboutInteger,
  kSumProduct,
  kSumProductConjugatePartner,
  kSumProductConjugateInput,
  TENFOLD_REDUCTIONS(TENFOLD_OWN_KERNELS, TENFOLD_NO_KERNELS)
};
#undef TENFOLD_OWN_KERNELS
#undef TENFOLD_NO_KERNELS

// Which elements a kernel lets in, and how much each counts.
enum class Gate : std::uint8_t {
  kOpen,
  kNumbers,  // all but NaN
  kMask,     // those whose partner, a bool, is true
  kWeights,  // each as much as its partner, a float64, says
  kWeightedNumbers,
};

// Partial results: one array per slot of the state, `pitch` bytes apart.
struct States {
  std::byte* data;
  std::int64_t pitch;
};

// `start`, `merge` and `finish` work in whole vectors, so each slot needs this much to spare.
inline constexpr std::int64_t kSpareBytes = 64;
// So many states are whole vectors, even of bytes.
inline constexpr std::int64_t kMostLanesInVector = 64;
// A Row kernel reads this far back from a row's end, even if the row is shorter.
inline constexpr std::int64_t kRowLookBackBytes = 128;

// The memory that the next tile will come from. Fetching it while this tile is reduced keeps
// the bus busy.
struct Upcoming {
  const std::byte* base;
  std::int64_t offset;
  std::int64_t bytes_per_column;
};

// A repeating partner's rows hold this many copies of their element, which fill a vector of
// float64. A mask may go with elements of any width, and so has a copy for every possible lane.
inline constexpr std::int64_t kRepeatedElements = 8;
constexpr std::int64_t repeated_elements(DType dtype) {
  return dtype == DType::kBool ? kMostLanesInVector : kRepeatedElements;
}

// A second operand, with an element for each of a tile's.
struct Partner {
  const std::byte* data;
  Positions rows;
  bool repeats;              // one element stands for its whole row
  bool inverted = false;     // a bool partner is true where an element is left out
  bool is_unsigned = false;  // a partner of 64-bit integers, which kernels read alike
};

// Rows of `length` contiguous elements. For a Row kernel they have at most kMaxRowBytes.
struct Tile {
  const std::byte* data;
  Positions rows;  // for a Column kernel: evenly spaced, and at most kMaxColumnRows
  std::int64_t length;
  // The arg forms label the i-th reduced element `key + i * key_step`; the lowest label wins a tie.
  std::int64_t key;
  std::int64_t key_step;
  bool first;  // the states hold nothing yet
  // For a Column kernel: the rows stream from memory, and are best read four far apart at a time.
  // This changes the order of arithmetic. For a Listed kernel: the states are not in cache.
  bool streaming = false;
  Upcoming upcoming = {};
  Partner partner = {};
  std::int64_t flip = 0;        // as in ReduceKernels
  std::int32_t zero_point = 0;  // of quantized codes
  // For a Row kernel on packed rows: the distance from `data` to what will be packed next.
  std::int64_t to_next_source = 0;
  // For a Column kernel: kColumnScratchBytes, aligned to a cache line.
  std::byte* scratch = nullptr;
  // The states will see no other elements, and their results are narrower than float64. An exact
  // sum may then drop what cannot change those.
  bool concludes = false;
  bool may_estimate = false;  // see ReduceKernels::are_certain
  double scale = 1;           // for a policy with kScales
};

// What results depend on, besides their states.
struct Finishing {
  std::int64_t reduced;     // the number of elements behind each state...
  const std::byte* counts;  // ...unless this has an int64 for each
  double ddof;
  bool needs_freedom;  // a variance is NaN, never infinite, when ddof uses up its count
  bool narrows;        // float64 results will be rounded again, so exact ones round to odd
  const numerics::Requantization* requantization = nullptr;  // for the quantized reducers
};

struct ReduceKernels {
  ReduceTraits traits;
  DType result;
  // Bits to invert in every element, so that one set of loops can serve several orders.
  std::int64_t flip;

  // Sets states to the identity, or to `initial` if not null: one element of the result type,
  // padded with zeros to 16 bytes.
  void (*start)(States states, std::int64_t count, const void* initial);
  // State i absorbs row i.
  void (*row)(const Tile& tile, States states);
  // State j absorbs element j of every row.
  void (*column)(const Tile& tile, States states);
  // The tile is one row, and its `rows` list some of its elements. The i-th of those is absorbed by
  // the state that lies `places[i]` bytes from the first. This kernel may be null.
  void (*listed)(const Tile& tile, const std::int64_t* places, States states);
  // `from` may overlap `into` if it lies after it. Its labels are first moved by `key_shift`.
  void (*merge)(States into, States from, std::int64_t count, std::int64_t key_shift);
  // Writes nothing past `count` results if that is a multiple of kMostLanesInVector. Only complex
  // results need to be aligned.
  void (*finish)(States states, std::int64_t count, const Finishing& how, std::byte* results);
  // Keyed kernels only: takes back what screened elements won. `kept` are the states of kArgMax on
  // bools that say which were not screened.
  void (*prefer_kept)(States states, States kept, std::int64_t count);
  // Null, or whether no further element can change these results, after `seen` elements each. For
  // keyed kernels that holds only if the further keys are greater.
  bool (*are_settled)(States states, std::int64_t count, std::int64_t seen);
  // Null, or whether these results are right although their tiles had `may_estimate`. If they are
  // not, the elements must be shown again without it.
  bool (*are_certain)(States states, std::int64_t count, const Finishing& how);
};

// Some blocks of `length` rows by `columns` contiguous elements, to be reduced down their columns.
// Rows of under 32 bytes follow one another without gaps. The results are dense, and of the input's
// type unless they are int64 indices.
struct BriefTile {
  const std::byte* data;
  Positions blocks;  // evenly spaced
  std::int64_t columns;
  std::int64_t length;
  std::int64_t stride;  // between rows
  std::int64_t flip;    // as in ReduceKernels
  const Finishing& how;
  std::byte* out;
};

// It goes from the elements to the results with no states, and gives the bits that the Column
// kernel would. On unusual data it may decline a tile, by returning false.
struct BriefKernel {
  bool (*reduce)(const BriefTile& tile);
  std::int64_t longest;  // the most elements for each output with which it is the quicker
};

struct ReduceCatalogue {
  // Null if that reduction has no kernels for that gate and type.
  const ReduceKernels* (*find)(Reducer, Gate, DType);
  const BriefKernel* (*find_brief)(Reducer, Gate, DType);  // likewise
};

}  // namespace tenfold::cpu
