// One-line helpers: each plans, allocates its result, runs on the default pool and throws
// tenfold::Error on bad input. Engines use the plans that these wrap instead.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tenfold/array.h"
#include "tenfold/export.h"
#include "tenfold/pointwise.h"
#include "tenfold/reduce.h"
#include "tenfold/stats.h"
#include "tenfold/sum_product.h"
#include "tenfold/take.h"

namespace tenfold {

// A reduction's further operands, as views: `{.where = mask}`. Their layouts take the place of
// those in ReduceOptions.
struct ReduceOperands {
  Input where = {};
  Input weights = {};
  Input mean = {};
};

// `options.accumulate` is refused: a new result holds nothing to add to.
TENFOLD_API Array reduce(Op op, const View& in, const Axes& axes = Axes::all(),
                         const ReduceOptions& options = {}, const ReduceOperands& operands = {});

#define TENFOLD_EAGER_REDUCTION(name, op)                                                     \
  inline Array name(const View& in, const Axes& axes = Axes::all(),                           \
                    const ReduceOptions& options = {}, const ReduceOperands& operands = {}) { \
    return reduce(Op::op, in, axes, options, operands);                                       \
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
TENFOLD_EAGER_REDUCTION(var, kVar)
TENFOLD_EAGER_REDUCTION(stddev, kStd)
TENFOLD_EAGER_REDUCTION(logsumexp, kLogSumExp)
TENFOLD_EAGER_REDUCTION(any, kAny)
TENFOLD_EAGER_REDUCTION(all, kAll)
TENFOLD_EAGER_REDUCTION(count_nonzero, kCountNonzero)
TENFOLD_EAGER_REDUCTION(nancount, kNanCount)
TENFOLD_EAGER_REDUCTION(nansum, kNanSum)
TENFOLD_EAGER_REDUCTION(nanprod, kNanProd)
TENFOLD_EAGER_REDUCTION(nanmean, kNanMean)
TENFOLD_EAGER_REDUCTION(nanmin, kNanMin)
TENFOLD_EAGER_REDUCTION(nanmax, kNanMax)
TENFOLD_EAGER_REDUCTION(nanargmin, kNanArgMin)
TENFOLD_EAGER_REDUCTION(nanargmax, kNanArgMax)
TENFOLD_EAGER_REDUCTION(nanvar, kNanVar)
TENFOLD_EAGER_REDUCTION(nanstd, kNanStd)
#undef TENFOLD_EAGER_REDUCTION

// One result for each of `ops`, in their order.
TENFOLD_API std::vector<Array> stats(Ops ops, const View& in, const Axes& axes = Axes::all(),
                                     const ReduceOptions& options = {},
                                     const ReduceOperands& operands = {});

TENFOLD_API std::pair<Array, Array> minmax(const View& in, const Axes& axes = Axes::all(),
                                           const ReduceOptions& options = {},
                                           const ReduceOperands& operands = {});

// `where` is a view, or nothing.
TENFOLD_API Array sum_product(const View& a, const View& b, const Axes& axes = Axes::all(),
                              const SumProductOptions& options = {}, const Input& where = {});

TENFOLD_API Array sum_to_shape(const View& in, Dims shape, const ReduceOptions& options = {},
                               const ReduceOperands& operands = {});

TENFOLD_API Array take(const View& in, const View& indices,
                       std::optional<std::int64_t> axis = kFlatten,
                       const TakeOptions& options = {});

TENFOLD_API Array multiply(const View& a, const View& b, const PointwiseOptions& options = {});

}  // namespace tenfold
