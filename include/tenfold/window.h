// Statistics of a window that moves along an axis. plan.h says how plans are used.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

enum class WindowOp : std::uint8_t { kSum, kMean, kVar, kStd, kMin, kMax, kMedian };

// Python's name for it, such as "move_mean". Null for a value that is none of the above.
[[nodiscard]] TENFOLD_API const char* name_of(WindowOp op) noexcept;

// NaN is left out of a window, and so is what would lie beyond the ends of the axis. No element
// outside a window has any effect on its result.
struct WindowOptions {
  // A window with fewer elements gives NaN. It is from 1 to `window`, and that by default.
  std::optional<std::int64_t> min_count = {};
  // For kVar and kStd. A window with no more elements than this gives NaN.
  double ddof = 0;
  // Result i is for the window that ends with element i, or with this flag for the one that ends
  // with element i + (window - 1) / 2.
  bool center = false;
  // As in ReduceOptions.
  const Layout* where = nullptr;
  bool invert_where = false;
};

struct WindowArgs {
  Input in = {};
  Output out = {};
  Input where = {};
};

// Beyond 16 MiB, its workspace is in proportion to the window.
class WindowPlan : public Plan<WindowArgs> {};

// The input's shape and type, but float64 for integers and bools.
TENFOLD_API Result<Layout> window_result(WindowOp op, const Layout& in, std::int64_t window,
                                         std::int64_t axis = -1,
                                         const WindowOptions& options = {}) noexcept;

// `out` has that shape, with any strides and any real floating type.
TENFOLD_API Result<WindowPlan> plan_window(WindowOp op, const Layout& in, const Layout& out,
                                           std::int64_t window, std::int64_t axis = -1,
                                           const WindowOptions& options = {}) noexcept;

}  // namespace tenfold
