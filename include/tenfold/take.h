// Gathers. They share their options, their arguments and their kind of plan.
//
//   take             out[i..., j..., k...] = in[i..., indices[j...], k...]
//   take_along_axis  out[i..., j, k...]    = in[i..., indices[i..., j, k...], k...]
//   gather_nd        out[b..., j..., k...] = in[b..., indices[b..., j..., :], k...]
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tenfold/export.h"
#include "tenfold/index_mode.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/scalar.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

// In place of an axis: index the input as if it were flattened in row-major order.
inline constexpr std::nullopt_t kFlatten = std::nullopt;

struct TakeOptions {
  IndexMode mode = IndexMode::kRaise;
  // For kFill; all bits zero by default.
  std::optional<Scalar> fill_value = std::nullopt;
  // Indices may also be real floats, which are truncated toward zero. NaN is kIndexOutOfRange in
  // every mode, as is an infinity in kWrap.
  bool float_indices = false;
  // The output holds nothing worth keeping after a bad index, which spares reading them all first.
  bool disposable_out = false;
};

struct TakeArgs {
  Input in = {};
  Input indices = {};
  Output out = {};
  // In place of fill_value, which opaque types cannot use: the bytes of one element.
  std::span<const std::byte> fill_element = {};
};

// After kIndexOutOfRange the output is unchanged, unless it is disposable.
class TakePlan : public Plan<TakeArgs> {};

// The result's shape, laid out dense and row-major, with the input's type and byte order.
TENFOLD_API Result<Layout> take_result(const Layout& in, const Layout& indices,
                                       std::optional<std::int64_t> axis) noexcept;

// `indices` has any integer type. `out` has the result's shape, type and byte order.
TENFOLD_API Result<TakePlan> plan_take(const Layout& in, const Layout& indices, const Layout& out,
                                       std::optional<std::int64_t> axis,
                                       const TakeOptions& options = {}) noexcept;

// `indices` has the input's rank, and the two broadcast together along the other axes.
TENFOLD_API Result<Layout> take_along_axis_result(const Layout& in, const Layout& indices,
                                                  std::optional<std::int64_t> axis) noexcept;
TENFOLD_API Result<TakePlan> plan_take_along_axis(const Layout& in, const Layout& indices,
                                                  const Layout& out,
                                                  std::optional<std::int64_t> axis,
                                                  const TakeOptions& options = {}) noexcept;

// The last axis of `indices` holds coordinates, for the input's axes after the first `batch_dims`.
// Those the two have in common. The mode applies to each coordinate.
TENFOLD_API Result<Layout> gather_nd_result(const Layout& in, const Layout& indices,
                                            std::int64_t batch_dims) noexcept;
TENFOLD_API Result<TakePlan> plan_gather_nd(const Layout& in, const Layout& indices,
                                            const Layout& out, std::int64_t batch_dims,
                                            const TakeOptions& options = {}) noexcept;

}  // namespace tenfold
