// Reductions over any set of axes. plan.h says how plans are used.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/axes.h"
#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/scalar.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

enum class Op : std::uint8_t {
  kSum = 0,
  kProd = 1,
  kMean = 2,
  kMin = 3,
  kMax = 4,
  kArgMin = 5,  // over several axes: a flat row-major index over them
  kArgMax = 6,
  kSumSquares = 7,
  kNorm = 8,
  kVar = 9,
  kStd = 10,
  kLogSumExp = 11,
  kAny = 12,
  kAll = 13,
  kCountNonzero = 14,
  // These leave NaN out, and with it any complex number that has a NaN part.
  kNanCount = 15,  // counts what is not NaN
  kNanSum = 16,
  kNanProd = 17,
  kNanMean = 18,
  kNanMin = 19,
  kNanMax = 20,
  kNanArgMin = 21,
  kNanArgMax = 22,
  kNanVar = 23,
  kNanStd = 24,
};

// The Python function's name, such as "sum_squares"; null for a value that is not an Op.
[[nodiscard]] TENFOLD_API const char* name_of(Op op) noexcept;

enum class NormOrder : std::uint8_t { kL1 = 1, kL2 = 2, kInf = 3 };

struct ReduceOptions {
  // Reduced axes stay in the result, with extent 1.
  bool keepdims = false;
  // Adds the result to what the output holds.
  bool accumulate = false;
  // The arg forms give the last of equal candidates.
  bool last = false;
  NormOrder ord = NormOrder::kL2;
  // One more value for sum, prod, min or max to start from.
  std::optional<Scalar> initial = std::nullopt;
  // The result's type; by default the output's. Accumulation stays wide. As NumPy's `dtype=` does,
  // an integer type given here truncates floating elements first.
  std::optional<DType> dtype = std::nullopt;
  // A variance divides by the count, or the total weight, less this.
  double ddof = 0;
  // Sums and means are the exact result, rounded once. Not together with `weights`.
  bool exact = false;
  // The integer that an arg form gives where NaN or `where` leaves no element. Without it, the run
  // ends in kEmptySlice.
  std::optional<Scalar> fill_value = std::nullopt;

  // The layouts of further operands, borrowed only while planning. Their data goes in ReduceArgs.
  // Bools or integers that broadcast to the input; zero leaves an element out. min and max then
  // need `initial`.
  const Layout* where = nullptr;
  // For means and variances: real frequencies, of the input's rank and broadcast to it, or with the
  // extents of the reduced axes, in the order listed. A weight of zero leaves its element out.
  const Layout* weights = nullptr;
  // For variances: what to measure deviations from, broadcast to the input. Not with `weights`.
  const Layout* mean = nullptr;

  // `where` marks what is left out instead, as the mask of a masked array does.
  bool invert_where = false;
  // For std and nanstd of int64 without weights, such as durations: the result is int64, the exact
  // one truncated. It is the lowest int64 where it would be NaN or would not fit.
  bool truncate = false;
  // For a plan of a mean with `where` and no weights: a second output of the result's shape, for
  // how many elements each mean has. In bools, it says whether there are any.
  const Layout* counts = nullptr;
};

struct ReduceArgs {
  Input in = {};
  Output out = {};
  Input where = {};
  Input weights = {};
  Input mean = {};
  Output counts = {};
};

// Its workspace is at most 16 MiB.
class ReducePlan : public Plan<ReduceArgs> {};

// The result's shape and type, laid out dense and row-major.
TENFOLD_API Result<Layout> reduce_result(Op op, const Layout& in, const Axes& axes,
                                         const ReduceOptions& options = {}) noexcept;

// `out` has the result's shape, with any strides and any type that the result converts to.
TENFOLD_API Result<ReducePlan> plan_reduce(Op op, const Layout& in, const Layout& out,
                                           const Axes& axes,
                                           const ReduceOptions& options = {}) noexcept;

// The gradient of a broadcast: sums over the axes along which `out` would broadcast to `in`.
// `options.keepdims` is ignored.
TENFOLD_API Result<ReducePlan> plan_sum_to_shape(const Layout& in, const Layout& out,
                                                 const ReduceOptions& options = {}) noexcept;
TENFOLD_API Result<Layout> sum_to_shape_result(const Layout& in, Dims shape,
                                               const ReduceOptions& options = {}) noexcept;

}  // namespace tenfold
