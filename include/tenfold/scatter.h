// The inverses of the gathers in take.h: each value is combined, in place, into the element of the
// target that the gather would have read it from.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/take.h"

namespace tenfold {

enum class ScatterOp : std::uint8_t {
  kSum = 0,  // floats add in float64, and round once
  kProd = 1,
  // These two compare true values. An integer that wins and does not fit the target is kOverflow.
  kMin = 2,
  kMax = 3,
  kAssign = 4,  // the last value in row-major order wins
};

struct ScatterOptions {
  // kFill drops the values of indices that are out of range.
  IndexMode mode = IndexMode::kRaise;
  // If false, an element that receives a value first forgets its own.
  bool include_self = true;
  // As in TakeOptions.
  bool float_indices = false;
};

struct ScatterArgs {
  Output target = {};
  Input indices = {};
  Input values = {};
};

// Its workspace is in proportion to the indices or the target at most. After any error the target
// is unchanged.
class ScatterPlan : public Plan<ScatterArgs> {};

// In all three, `values` broadcasts to the shape that the gather would give. Its type is of the
// target's kind or a lower one (bool, unsigned, signed, floating, complex).

// The inverse of take.
TENFOLD_API Result<ScatterPlan> plan_scatter_reduce(ScatterOp op, const Layout& target,
                                                    const Layout& indices, const Layout& values,
                                                    std::optional<std::int64_t> axis,
                                                    const ScatterOptions& options = {}) noexcept;

// The inverse of take_along_axis.
TENFOLD_API Result<ScatterPlan> plan_scatter_along_axis(
    ScatterOp op, const Layout& target, const Layout& indices, const Layout& values,
    std::optional<std::int64_t> axis, const ScatterOptions& options = {}) noexcept;

// The inverse of gather_nd without batch axes.
TENFOLD_API Result<ScatterPlan> plan_scatter_nd(ScatterOp op, const Layout& target,
                                                const Layout& indices, const Layout& values,
                                                const ScatterOptions& options = {}) noexcept;

}  // namespace tenfold
