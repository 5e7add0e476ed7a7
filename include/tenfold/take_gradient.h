// The gradient of take with respect to its input, the table: `grad` has the shape of take's result,
// and each of its slices is added to the row of the table that it was taken from.
//
// `axis` is the table's, and `size` the table's extent along it.
#pragma once

#include <cstdint>

#include "tenfold/take.h"

namespace tenfold {

struct TakeGradientOptions {
  // The mode of the take. With kFill, an index that is out of range adds to no row.
  IndexMode mode = IndexMode::kRaise;
  // Adds the gradient to what the output holds. Not for the sparse form.
  bool accumulate = false;
  // As in TakeOptions.
  bool float_indices = false;
};

struct TakeGradientArgs {
  Input grad = {};
  Input indices = {};
  Output out = {};
};

// After kIndexOutOfRange the output is unchanged.
class TakeGradientPlan : public Plan<TakeGradientArgs> {};

// The table's shape, laid out dense and row-major, with the type of `grad`.
TENFOLD_API Result<Layout> take_gradient_result(const Layout& grad, const Layout& indices,
                                                std::int64_t size, std::int64_t axis) noexcept;

// `out` has the table's shape, and a type of the kind of `grad` or a higher one.
TENFOLD_API Result<TakeGradientPlan> plan_take_gradient(
    const Layout& grad, const Layout& indices, const Layout& out, std::int64_t axis,
    const TakeGradientOptions& options = {}) noexcept;

struct SparseTakeGradientArgs {
  Input grad = {};
  Input indices = {};
  Output rows = {};
  Output values = {};
};

// Only the rows that were taken. Beyond sorting more digits, the cost does not depend on `size`.
// A run returns the number of distinct rows. It writes that many of `rows`, ascending, and of the
// slices of `values` along the axis, and leaves the rest alone.
class SparseTakeGradientPlan
    : public Plan<SparseTakeGradientArgs, kPlanBytes, Result<std::int64_t>> {};

struct SparseLayouts {
  Layout rows = {};    // 1-D, int64
  Layout values = {};  // the table's shape, but as long as `rows` along the axis
};

// With room for as many rows as there can be: `size`, or the number of indices if that is less.
TENFOLD_API Result<SparseLayouts> sparse_take_gradient_result(const Layout& grad,
                                                              const Layout& indices,
                                                              std::int64_t size,
                                                              std::int64_t axis) noexcept;

// `out` has the result's shapes, with any strides. Its rows are int64, or int32 if `size` allows,
// and its values have a type as in plan_take_gradient.
TENFOLD_API Result<SparseTakeGradientPlan> plan_sparse_take_gradient(
    const Layout& grad, const Layout& indices, const SparseLayouts& out, std::int64_t size,
    std::int64_t axis, const TakeGradientOptions& options = {}) noexcept;

}  // namespace tenfold
