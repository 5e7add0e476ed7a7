// Broadcasts two arrays, multiplies them and sums over some axes, with no temporary.
//
// Values widen before they are multiplied. As in reduce.h, neither planning nor running allocates
// or throws.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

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

class TENFOLD_API SumProductPlan : detail::PlanStorage<> {
 public:
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;

  Status run(const SumProductArgs& args, std::span<std::byte> workspace,
             const Executor& executor = PoolExecutor()) const noexcept;

 private:
  friend struct detail::PlanAccess;
};

// `axes` count in the broadcast shape. The type is that of a sum of the promoted type.
TENFOLD_API Result<Layout> sum_product_result(const Layout& a, const Layout& b, const Axes& axes,
                                              const SumProductOptions& options = {}) noexcept;

TENFOLD_API Result<SumProductPlan> plan_sum_product(const Layout& a, const Layout& b,
                                                    const Layout& out, const Axes& axes,
                                                    const SumProductOptions& options = {}) noexcept;

}  // namespace tenfold
