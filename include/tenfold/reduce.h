// Reductions over any set of axes. plan.h says how plans are used.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tenfold/axes.h"
#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/reduction_list.h"
#include "tenfold/scalar.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

// Op::kSum, Op::kArgMax, Op::kNanMean and so on: one for each row of reduction_list.h.
#define TENFOLD_ENUMERATOR(number, c_name, cpp_name, ...) cpp_name = (number),
enum class Op : std::uint8_t { TENFOLD_REDUCTIONS(TENFOLD_ENUMERATOR, TENFOLD_ENUMERATOR) };
#undef TENFOLD_ENUMERATOR

// Every Op, in the order of their numbers.
#define TENFOLD_ELEMENT(number, c_name, cpp_name, ...) Op::cpp_name,
inline constexpr std::array kEveryOp = {TENFOLD_REDUCTIONS(TENFOLD_ELEMENT, TENFOLD_ELEMENT)};
#undef TENFOLD_ELEMENT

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
  // Sums and means are the exact result, rounded once. Not together with `weights`. Those of
  // float32 and complex64 always are, unless they have weights or groups.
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
