// Which types a reduction takes and gives, and in which it works.
#pragma once

#include <cstdint>

#include "reduce/operations.h"

namespace tenfold::ops {

// `options.dtype`, or else the type that NumPy would give.
DType result_type(const OpInfo& op, DType in, const ReduceOptions& options);

// `result` is the type that was asked for, or else the output's.
Status check_types(const OpInfo& op, DType in, DType result, DType out,
                   const ReduceOptions& options);

// A dense result of result_type(), if the types allow one.
Result<Layout> result_layout(const OpInfo& op, DType in, const ReduceOptions& options, Dims shape);

// The type that elements are converted to before they are reduced. `reduced` is the most elements
// behind an output.
DType working_type(const OpInfo& op, DType in, DType result, std::int64_t reduced,
                   const ReduceOptions& options);

// Whether a mean of narrow integers needs more than a division in float64.
bool is_long_integer_mean(DType working, DType result, std::int64_t reduced);

}  // namespace tenfold::ops
