// Broadcasts two arrays, multiplies them and sums over some axes, with no temporary.
//
// Values widen before they are multiplied.
#pragma once

#include <optional>

#include "tenfold/reduce.h"

namespace tenfold {

// As in ReduceOptions, with the broadcast shape for the input's.
struct SumProductOptions {
  bool keepdims = false;
  bool accumulate = false;
  // Uses the complex conjugate of `b`.
  bool conjugate = false;
  std::optional<DType> dtype = std::nullopt;
  const Layout* where = nullptr;
  bool invert_where = false;
};

struct SumProductArgs {
  Input a = {};
  Input b = {};
  Output out = {};
  Input where = {};
};

class SumProductPlan : public Plan<SumProductArgs> {};

// `axes` count in the broadcast shape. The type is that of a sum of the promoted type.
TENFOLD_API Result<Layout> sum_product_result(const Layout& a, const Layout& b, const Axes& axes,
                                              const SumProductOptions& options = {}) noexcept;

TENFOLD_API Result<SumProductPlan> plan_sum_product(const Layout& a, const Layout& b,
                                                    const Layout& out, const Axes& axes,
                                                    const SumProductOptions& options = {}) noexcept;

}  // namespace tenfold
