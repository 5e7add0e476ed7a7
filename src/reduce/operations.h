// One row for each reduction: all that the rest of the library knows about it.
#pragma once

#include <cstdint>

#include "engine/kernels.h"
#include "reduce/kernels/kernels.h"
#include "tenfold/reduce.h"

namespace tenfold::ops {

// Which types a reduction takes and gives.
enum class Family : std::uint8_t {
  kTotal,    // sum, prod: integers widen to 64 bits
  kSquares,  // likewise, and complex gives real
  kMean,     // integers give float64
  kNorm,     // likewise, and complex gives real
  kSpread,   // likewise
  kSoftMax,  // likewise, but complex is refused
  kExtreme,  // the input's type
  kArg,      // an index
  kCount,    // int64
  kTruth,    // bool
};

// Whether it computes a new number, for which a `dtype` makes sense.
constexpr bool computes_a_number(Family family) {
  return family != Family::kExtreme && family != Family::kArg && family != Family::kCount &&
         family != Family::kTruth;
}

// An element that changes nothing, to stand in for one that is left out.
enum class Neutral : std::uint8_t { kZero, kOne, kLowest, kHighest, kNone };

// The options that only some reductions take.
enum Takes : std::uint8_t {
  kTakesNothing = 0,
  kTakesInitial = 1,
  kTakesExact = 2,
  kTakesWeights = 4,
};

struct OpInfo {
  const char* name;
  cpu::Reducer reducer;
  Family family;
  Neutral neutral;
  unsigned takes;
  bool skips_nan = false;
};

// Null for a value that is not an Op.
const OpInfo* info_of(Op op);

// The options that `op` takes, with the others at their defaults. Among several reductions, `dtype`
// is for those that compute a number.
ReduceOptions options_for(const OpInfo& op, const ReduceOptions& options);

// Refuses an operation that does not exist, an option that none takes, and a senseless value.
Status check_options(const char* name, std::span<const Op> ops, const ReduceOptions& options);
// Likewise for a list of operations, which must be of a length that a plan can hold.
Status check_shared_options(const char* name, std::span<const Op> ops,
                            const ReduceOptions& options);

}  // namespace tenfold::ops
