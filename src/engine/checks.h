// The checks that every operation makes, and the wording of their errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/broadcast.h"
#include "core/errors.h"
#include "engine/kernels.h"
#include "engine/make_plan.h"
#include "engine/operands.h"
#include "tenfold/executor.h"
#include "tenfold/scalar.h"
#include "tenfold/view.h"

namespace tenfold::ops {

// `operation` and `role` name things in the caller's terms: "sum", "the input".
Status check_layout(const char* operation, const char* role, const Layout& layout);
Status check_numeric(const char* operation, const char* role, const Layout& layout);
Status check_weight_type(const char* operation, const Layout& weights);
Status check_output(const char* operation, const Layout& out, std::span<const std::int64_t> shape,
                    const char* role = "the output");
Status check_axis(const char* operation, std::int64_t axis, int rank);
// Also sets `both`.
Status check_broadcast(const char* operation, Dims a, Dims b, BroadcastShape& both);
// NumPy's "same_kind" rule. `from` and `to` say whose types they are.
Status check_cast(const char* operation, const char* from, DType from_type, const char* to,
                  DType to_type);

// Writes one element of type `dtype`, or refuses a value that the type cannot hold.
Status convert_scalar(const char* operation, const char* role, const cpu::Kernels& isa,
                      const Scalar& value, DType dtype, std::byte* element);

// Comes before any other verdict on a run, as one that was cut short proves nothing about the data.
inline Status unless_cancelled(const char* operation, const Executor& executor) {
  if (!executor.cancelled()) return {};
  return fail(StatusCode::kCancelled, operation, "%s", "the executor cancelled the call");
}

}  // namespace tenfold::ops
