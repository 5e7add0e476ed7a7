// One-line helpers: each plans, allocates its result, runs on the default pool and throws
// tenfold::Error on bad input. Engines use reduce.h, take.h and pointwise.h instead.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/array.h"
#include "tenfold/export.h"
#include "tenfold/pointwise.h"
#include "tenfold/reduce.h"
#include "tenfold/take.h"

namespace tenfold {

// `options.accumulate` is refused: a new result holds nothing to add to.
TENFOLD_API Array reduce(Op op, const View& in, const Axes& axes = Axes::all(),
                         const ReduceOptions& options = {});

#define TENFOLD_EAGER_REDUCTION(name, op)                           \
  inline Array name(const View& in, const Axes& axes = Axes::all(), \
                    const ReduceOptions& options = {}) {            \
    return reduce(Op::op, in, axes, options);                       \
  }
TENFOLD_EAGER_REDUCTION(sum, kSum)
TENFOLD_EAGER_REDUCTION(prod, kProd)
TENFOLD_EAGER_REDUCTION(mean, kMean)
TENFOLD_EAGER_REDUCTION(min, kMin)
TENFOLD_EAGER_REDUCTION(max, kMax)
TENFOLD_EAGER_REDUCTION(argmin, kArgMin)
TENFOLD_EAGER_REDUCTION(argmax, kArgMax)
TENFOLD_EAGER_REDUCTION(sum_squares, kSumSquares)
TENFOLD_EAGER_REDUCTION(norm, kNorm)
#undef TENFOLD_EAGER_REDUCTION

TENFOLD_API Array take(const View& in, const View& indices,
                       std::optional<std::int64_t> axis = kFlatten,
                       const TakeOptions& options = {});

TENFOLD_API Array multiply(const View& a, const View& b, const PointwiseOptions& options = {});

}  // namespace tenfold
