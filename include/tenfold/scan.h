// Running sums, products and extremes along an axis. plan.h says how plans are used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tenfold/export.h"
#include "tenfold/layout.h"
#include "tenfold/plan.h"
#include "tenfold/status.h"
#include "tenfold/view.h"

namespace tenfold {

enum class ScanOp : std::uint8_t { kSum, kProd, kMin, kMax };

// Python's name for it, such as "cumsum". Null for a value that is none of the above.
[[nodiscard]] TENFOLD_API const char* name_of(ScanOp op) noexcept;

// An element that is left out repeats the result before it. Until there has been an element, a sum
// is 0, a product 1, and an extreme the far end of the input's range, or NaN if only NaN has gone
// by.
struct ScanOptions {
  // The result's type, for sums and products. An integer one truncates floating elements first, and
  // so is not for `skip_nan`. bool is only for bools.
  std::optional<DType> dtype = {};
  // Otherwise NaN spreads to all later results.
  bool skip_nan = false;
  // As in ReduceOptions.
  const Layout* where = nullptr;
  bool invert_where = false;
};

// A line is the elements that differ only in their place along the axis.
inline constexpr std::size_t kScanStateBytes = 32;

struct ScanArgs {
  Input in = {};
  Output out = {};
  Input where = {};
  // For lines that come in pieces. `later` gets a state for each line, in row-major order, which
  // the run on the next piece takes as `earlier`. The two plans must have the same types.
  std::span<const std::byte> earlier = {};
  std::span<std::byte> later = {};
};

class ScanPlan : public Plan<ScanArgs> {};

// The input's shape. With no axis the input counts as flat, in row-major order, and so is the
// result. Sums and products of integers and bools have 64 bits, and wrap.
TENFOLD_API Result<Layout> scan_result(ScanOp op, const Layout& in,
                                       std::optional<std::int64_t> axis = std::nullopt,
                                       const ScanOptions& options = {}) noexcept;

// `out` has that shape, with any strides. Its type is `options.dtype` if that is set, and else any
// of the result's kind or a later one.
TENFOLD_API Result<ScanPlan> plan_scan(ScanOp op, const Layout& in, const Layout& out,
                                       std::optional<std::int64_t> axis = std::nullopt,
                                       const ScanOptions& options = {}) noexcept;

}  // namespace tenfold
