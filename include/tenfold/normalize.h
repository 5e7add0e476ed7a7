// Softmax and the norms along one axis, and their gradients. plan.h says how plans are used.
//
// A line is the elements that differ only in their place along the axis. Its results depend on
// nothing else: not on the other lines, and not on the layout.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

enum class NormalizeOp : std::uint8_t {
  kSoftmax,
  kLogSoftmax,
  kLayerNorm,  // (x - mean) / sqrt(variance + eps) * weight + bias
  kRmsNorm,    // x / sqrt(mean of the squares + eps) * weight
};

// Python's name for it, such as "layer_norm". Null for a value that is none of the above.
[[nodiscard]] TENFOLD_API const char* name_of(NormalizeOp op) noexcept;

struct NormalizeOptions {
  // For the norms. Each is a single number, or has the length of the axis.
  const Layout* weight = nullptr;
  const Layout* bias = nullptr;
  // For the norms; 1e-5 if it is not set.
  std::optional<double> eps = {};
  // As in ReduceOptions. What it leaves out gives 0, or in kLogSoftmax minus infinity.
  const Layout* where = nullptr;
  bool invert_where = false;
};

struct NormalizeArgs {
  Input in = {};
  Output out = {};  // may be exactly `in`
  Input weight = {};
  Input bias = {};
  Input where = {};
};

class NormalizePlan : public Plan<NormalizeArgs> {};

// The input's shape and type, but float64 for integers and bools.
TENFOLD_API Result<Layout> normalize_result(NormalizeOp op, const Layout& in,
                                            std::int64_t axis = -1,
                                            const NormalizeOptions& options = {}) noexcept;

// `out` has that shape, with any strides and any real floating type.
TENFOLD_API Result<NormalizePlan> plan_normalize(NormalizeOp op, const Layout& in,
                                                 const Layout& out, std::int64_t axis = -1,
                                                 const NormalizeOptions& options = {}) noexcept;

struct NormalizeGradientOptions {
  // What the norm was given.
  const Layout* weight = nullptr;
  std::optional<double> eps = {};
  // Further outputs of a norm, with the length of the axis. The workspace is in proportion to them.
  const Layout* weight_gradient = nullptr;
  const Layout* bias_gradient = nullptr;
};

struct NormalizeGradientArgs {
  Input in = {};
  Input grad = {};
  Output out = {};
  Input weight = {};
  Output weight_gradient = {};
  Output bias_gradient = {};
};

class NormalizeGradientPlan : public Plan<NormalizeGradientArgs> {};

// `in` is the input of a norm, but the result of a softmax. `grad` is the gradient with respect to
// the result, and `out` gets that with respect to the input. The three have one shape, and any real
// floating types.
TENFOLD_API Result<NormalizeGradientPlan> plan_normalize_gradient(
    NormalizeOp op, const Layout& in, const Layout& grad, const Layout& out, std::int64_t axis = -1,
    const NormalizeGradientOptions& options = {}) noexcept;

}  // namespace tenfold
