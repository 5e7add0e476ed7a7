// Medians and other quantiles over any set of axes, plain or for each label. plan.h says how plans
// are used.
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

// NumPy's methods. Those from kInvertedCdf on choose an element, and the others interpolate.
enum class QuantileMethod : std::uint8_t {
  kLinear = 0,
  kMidpoint = 1,
  kAveragedInvertedCdf = 2,
  kInterpolatedInvertedCdf = 3,
  kHazen = 4,
  kWeibull = 5,
  kMedianUnbiased = 6,
  kNormalUnbiased = 7,
  kInvertedCdf = 8,
  kClosestObservation = 9,
  kLower = 10,
  kHigher = 11,
  kNearest = 12,
};

struct QuantileOptions {
  QuantileMethod method = QuantileMethod::kLinear;
  // NaN is left out. Otherwise it makes its slice's results NaN.
  bool skip_nan = false;
  // Levels run from 0 to 100, and not to 1.
  bool percent = false;
  // Reduced axes stay in the result, with extent 1. Not for groups.
  bool keepdims = false;
  // The elements are int64 counts of a unit of time, of which the lowest stands for NaN. Results
  // are too: the exact ones, truncated toward zero.
  bool dates = false;
  // What a slice with no element gives. Without it that is NaN, or for an integer result the run
  // ends in kEmptySlice. A group that has members takes it only in place of that error.
  std::optional<Scalar> fill_value = std::nullopt;

  // These three are as in ReduceOptions. Weights need kInvertedCdf, and are not for dates. One
  // that is negative or not finite ends the run in kInvalidArgument, and without a fill value so
  // does a slice of zeros, unless it is a group.
  const Layout* where = nullptr;
  bool invert_where = false;
  const Layout* weights = nullptr;
};

struct QuantileArgs {
  Input in = {};
  Input levels = {};
  Output out = {};
  Input where = {};
  Input weights = {};
  Input labels = {};  // for groups
};

// A level outside its range, or NaN, is kInvalidArgument. That and a bad label leave the output as
// it was. Beyond 16 MiB, the workspace is in proportion to the levels and the labels.
class QuantilePlan : public Plan<QuantileArgs, 8192> {};

// `levels` holds real numbers in any shape, and its axes come first in the result. A median has the
// one level 0.5. Results have the input's type, except that interpolated integers give float64.
TENFOLD_API Result<Layout> quantile_result(const Layout& in, const Layout& levels, const Axes& axes,
                                           const QuantileOptions& options = {}) noexcept;

// `out` has the result's shape, with any strides, and a type of the same kind or a higher one.
TENFOLD_API Result<QuantilePlan> plan_quantile(const Layout& in, const Layout& levels,
                                               const Layout& out, const Axes& axes,
                                               const QuantileOptions& options = {}) noexcept;

// The same for each group, with `labels` and `num_groups` as in group_reduce.h.
TENFOLD_API Result<Layout> group_quantile_result(const Layout& in, const Layout& levels,
                                                 const Layout& labels, std::int64_t num_groups,
                                                 const Axes& axes,
                                                 const QuantileOptions& options = {}) noexcept;
TENFOLD_API Result<QuantilePlan> plan_group_quantile(const Layout& in, const Layout& levels,
                                                     const Layout& labels, const Layout& out,
                                                     std::int64_t num_groups, const Axes& axes,
                                                     const QuantileOptions& options = {}) noexcept;

// A quantile lies this fraction of the way from the element of this rank to the next.
struct QuantilePlace {
  std::int64_t rank;  // among the sorted elements, from 0
  double fraction;    // below 1, and 0 for the last element
};

// For data that no one array holds. `count` is positive, and `level` is in [0, 1]. As in NumPy, the
// arithmetic has the level's precision.
[[nodiscard]] TENFOLD_API QuantilePlace quantile_place(QuantileMethod method, std::int64_t count,
                                                       double level) noexcept;
[[nodiscard]] TENFOLD_API QuantilePlace quantile_place(QuantileMethod method, std::int64_t count,
                                                       float level) noexcept;

}  // namespace tenfold
