// Element-by-element arithmetic with NumPy's broadcasting and type promotion.
#pragma once

#include <cstdint>

#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

enum class BinaryOp : std::uint8_t {
  kMultiply = 0,
  kAdd = 1,
  kSubtract = 2,  // not of two bools
  kDivide = 3,    // true division: integers give float64
};

struct PointwiseOptions {
  // For kMultiply: uses the complex conjugate of `b`.
  bool conjugate = false;
};

struct PointwiseArgs {
  Input a = {};
  Input b = {};
  Output out = {};  // may be exactly `a` or `b`
};

class PointwisePlan : public Plan<PointwiseArgs> {};

// The broadcast shape and the result's type, laid out dense and row-major.
TENFOLD_API Result<Layout> pointwise_result(BinaryOp op, const Layout& a, const Layout& b) noexcept;

// Both inputs broadcast to the shape of `out`, whose type is of the result's kind or a
// higher one (bool, unsigned, signed, floating, complex).
TENFOLD_API Result<PointwisePlan> plan_pointwise(BinaryOp op, const Layout& a, const Layout& b,
                                                 const Layout& out,
                                                 const PointwiseOptions& options = {}) noexcept;

}  // namespace tenfold
