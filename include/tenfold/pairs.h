// Statistics of two arrays together, in one read. plan.h says how plans are used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tenfold/axes.h"
#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

enum class PairOp : std::uint8_t {
  kCovariance,
  kCorrelation,  // Pearson's, never outside [-1, 1]
  kLinearFit,    // the least-squares line of y on x
};

// Python's name for it, such as "covariance". Null for a value that is none of the above.
[[nodiscard]] TENFOLD_API const char* name_of(PairOp op) noexcept;

// x and y broadcast together, and a pair with a NaN is left out. A result that does not exist, such
// as the correlation with a constant, is NaN.
struct PairOptions {
  // A covariance divides by the number of pairs less this.
  double ddof = 1;
  bool keepdims = false;
  // As in ReduceOptions.
  const Layout* where = nullptr;
  bool invert_where = false;
};

inline constexpr std::size_t kPairStateBytes = 120;

struct PairArgs {
  Input x = {};
  Input y = {};
  Output out = {};
  Input where = {};
  // For pairs that come in pieces. `later` gets a state for each result, in row-major order.
  // `earlier` holds any number of such sets, end to end, whose pairs count as well.
  std::span<const std::byte> earlier = {};
  std::span<std::byte> later = {};
};

class PairPlan : public Plan<PairArgs> {};

// The operands' common type, but float64 for integers and bools. kLinearFit has one more axis in
// front, with the slopes and then the intercepts.
TENFOLD_API Result<Layout> pair_result(PairOp op, const Layout& x, const Layout& y,
                                       const Axes& axes = Axes::all(),
                                       const PairOptions& options = {}) noexcept;

// `out` has that shape, with any strides and any real floating type.
TENFOLD_API Result<PairPlan> plan_pair(PairOp op, const Layout& x, const Layout& y,
                                       const Layout& out, const Axes& axes = Axes::all(),
                                       const PairOptions& options = {}) noexcept;

}  // namespace tenfold
