// What the planners know about each reduction, and which options it takes.
#pragma once

#include <cstdint>

#include "engine/kernels.h"
#include "reduce/kernels/kernels.h"
#include "tenfold/reduce.h"

namespace tenfold::ops {

// These three are the last columns of tenfold/reduction_list.h, which explains their values.
enum class Gives : std::uint8_t {
  kTotal,
  kSquares,
  kMean,
  kNorm,
  kVariance,
  kLogarithm,
  kExtreme,
  kIndex,
  kCount,
  kTruth,
};
enum class Neutral : std::uint8_t { kZero, kOne, kLowest, kHighest, kNone };
enum Property : std::uint16_t {
  kPlain = 0,
  kInitial = 1 << 0,
  kExact = 1 << 1,
  kWeights = 1 << 2,
  kOrd = 1 << 3,
  kSkipsNan = 1 << 4,
  kSubtracts = 1 << 5,
  kDates = 1 << 6,
  kDurations = 1 << 7,
  kAddsUp = 1 << 8,
  kReapplies = 1 << 9,
  kDdof = 1 << 10,
  // These two are not written in the list. They follow from the rest of a row.
  kLastAndFill = 1 << 11,
  kGivenMean = 1 << 12,
};

struct OpInfo {
  const char* name;
  cpu::Reducer reducer;
  Gives gives;
  Neutral neutral;
  unsigned properties = kPlain;

  [[nodiscard]] constexpr bool has(Property property) const { return (properties & property) != 0; }

  // Whether the result is a new number, for which a `dtype` makes sense.
  [[nodiscard]] bool computes_a_number() const {
    return gives != Gives::kExtreme && gives != Gives::kIndex && gives != Gives::kCount &&
           gives != Gives::kTruth;
  }
  // Whether the result may depend on how many elements there are. It cannot if it follows from the
  // results for pieces alone, or from some of the elements.
  [[nodiscard]] bool may_use_count() const {
    return !has(kAddsUp) && !has(kReapplies) && gives != Gives::kExtreme && gives != Gives::kIndex;
  }
  // Whether it has no result for an empty axis.
  [[nodiscard]] bool needs_an_element(const ReduceOptions& options) const {
    return gives == Gives::kIndex || (gives == Gives::kExtreme && !options.initial);
  }
  // Whether it is an extreme that could have had a value to start from, and was given none.
  [[nodiscard]] bool lacks_initial(const ReduceOptions& options) const {
    return gives == Gives::kExtreme && has(kInitial) && !options.initial;
  }
};

// The states of these kernels include their own count of elements.
constexpr bool is_variance(cpu::Reducer reducer) {
  return reducer == cpu::Reducer::kVar || reducer == cpu::Reducer::kStd;
}

// Null for a value that is not an Op.
const OpInfo* info_of(Op op);

// For a function that builds on a reduction, and whose errors have its own name.
inline OpInfo renamed(Op op, const char* name) {
  OpInfo info = *info_of(op);
  info.name = name;
  return info;
}

// The options that `op` takes, with the others at their defaults. Among several reductions, `dtype`
// is for those that compute a number.
ReduceOptions options_for(const OpInfo& op, const ReduceOptions& options);

// Refuses an operation that does not exist, an option that none takes, and a senseless value.
Status check_options(const char* name, std::span<const Op> ops, const ReduceOptions& options);
// Likewise for a list of operations, which must be of a length that a plan can hold.
Status check_shared_options(const char* name, std::span<const Op> ops,
                            const ReduceOptions& options);

}  // namespace tenfold::ops
