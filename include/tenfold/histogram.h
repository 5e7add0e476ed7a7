// Counts of the elements that fall into bins. plan.h says how plans are used.
#pragma once

#include <cstdint>

#include "tenfold/axes.h"
#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

// The most that one histogram may have, on all its axes together.
inline constexpr std::int64_t kMaxBins = std::int64_t{1} << 28;

// A bin includes its lower edge, and the last one its upper edge too. NaN is in none. Elements and
// edges are compared exactly, unless one is a 64-bit integer and the other is not of its sign: then
// both are taken as float64.
struct Bins {
  // Equal ones from `low` to `high`. Edge i is low + i * ((high - low) / count), and for elements
  // of float32 or a narrower float it is then rounded to float32.
  std::int64_t count = 0;
  double low = 0;
  double high = 0;
  // In place of those: one axis of real numbers, which a run refuses if they fall or are NaN.
  const Layout* edges = nullptr;
};

struct HistogramOptions {
  // As in ReduceOptions. A bin then holds the total of its weights, which may be negative.
  const Layout* weights = nullptr;
  const Layout* where = nullptr;
  bool invert_where = false;
};

// `other` is the y of a histogram in two dimensions.
struct HistogramArgs {
  Input in = {};
  Output out = {};
  Input edges = {};
  Input weights = {};
  Input where = {};
  Input other = {};
  Input other_edges = {};
};

// Beyond 16 MiB, its workspace is in proportion to the bins.
class HistogramPlan : public Plan<HistogramArgs, 2 * kPlanBytes> {};

// One histogram for each slice: the axes that are not in `axes`, and then the bins. Counts are
// int64. Totals of floating weights have their type, and those of integers 64 bits.
TENFOLD_API Result<Layout> histogram_result(const Layout& in, const Bins& bins,
                                            const Axes& axes = Axes::all(),
                                            const HistogramOptions& options = {}) noexcept;
// For each of the three plans, `out` has any strides, and any real type of the result's kind or a
// later one.
TENFOLD_API Result<HistogramPlan> plan_histogram(const Layout& in, const Layout& out,
                                                 const Bins& bins, const Axes& axes = Axes::all(),
                                                 const HistogramOptions& options = {}) noexcept;

// Of all the points (x, y). The two have one shape, and the result has the bins of x first.
TENFOLD_API Result<Layout> histogram2d_result(const Layout& x, const Layout& y, const Bins& x_bins,
                                              const Bins& y_bins,
                                              const HistogramOptions& options = {}) noexcept;
TENFOLD_API Result<HistogramPlan> plan_histogram2d(const Layout& x, const Layout& y,
                                                   const Layout& out, const Bins& x_bins,
                                                   const Bins& y_bins,
                                                   const HistogramOptions& options = {}) noexcept;

// How often each integer from 0 to length - 1 occurs. Greater ones are not counted. A negative one
// ends the run in kInvalidArgument, with the output unchanged. Totals of weights are float64.
TENFOLD_API Result<Layout> bincount_result(const Layout& in, std::int64_t length,
                                           const HistogramOptions& options = {}) noexcept;
TENFOLD_API Result<HistogramPlan> plan_bincount(const Layout& in, const Layout& out,
                                                std::int64_t length,
                                                const HistogramOptions& options = {}) noexcept;

}  // namespace tenfold
