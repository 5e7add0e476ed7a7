// Reductions of int8 and uint8 codes, each of which stands for scale * (code - zero_point).
//
// The result is the code round(value / out_scale) + out_zero_point: rounded once, with ties to
// even, and then saturated. That is exact for any scales, except that a product has float64's
// precision. As in reduce.h, neither planning nor running allocates or throws.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/reduce.h"

namespace tenfold {

struct Quantization {
  double scale = 1;             // positive and finite
  std::int32_t zero_point = 0;  // a code of the array's type
};

struct QuantizedOptions {
  // These two are as in ReduceOptions.
  bool keepdims = false;
  bool last = false;
  // By default the input's. The arg forms ignore them.
  std::optional<double> out_scale = std::nullopt;
  std::optional<std::int32_t> out_zero_point = std::nullopt;
};

// `op` is kSum, kMean, kProd, kSumSquares, kMin, kMax, kArgMin or kArgMax. The result has the
// input's type, or int64 for the arg forms. No code stands for NaN, so a mean needs an element.
TENFOLD_API Result<Layout> quantized_reduce_result(Op op, const Layout& in, const Axes& axes,
                                                   const QuantizedOptions& options = {}) noexcept;

// `out` has the result's shape and any strides. It holds int8 or uint8, whatever the input holds,
// or int32 or int64 for the arg forms.
TENFOLD_API Result<ReducePlan> plan_quantized_reduce(Op op, const Layout& in,
                                                     Quantization quantization, const Layout& out,
                                                     const Axes& axes,
                                                     const QuantizedOptions& options = {}) noexcept;

}  // namespace tenfold
