// Element-by-element arithmetic, with NumPy's broadcasting and type promotion, and copies.
// plan.h says how results, plans and runs fit together.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/plan.h"

// No value is also a tenfold_op or a tenfold_scatter_op, so that one cannot be passed by mistake.
typedef int32_t tenfold_binary_op;
enum {
  TENFOLD_MULTIPLY = 200,
  TENFOLD_ADD = 201,
  TENFOLD_SUBTRACT = 202,  // in - other; not of two bools
  TENFOLD_DIVIDE = 203     // in / other; integers give float64
};

typedef struct tenfold_pointwise_options {
  size_t size;
  // For TENFOLD_MULTIPLY: uses the complex conjugate of `other`.
  int32_t conjugate;
  int32_t reserved;
} tenfold_pointwise_options;

// Both inputs broadcast to the shape of `out`, whose type is of the result's kind or a higher one
// (bool, unsigned, signed, floating, complex). `out` may be exactly `in` or `other`.
TENFOLD_C_API tenfold_status tenfold_pointwise_result(tenfold_binary_op op, const tenfold_view* in,
                                                      const tenfold_view* other,
                                                      const tenfold_pointwise_options* options,
                                                      tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_pointwise(tenfold_plan* plan, tenfold_binary_op op,
                                                    const tenfold_view* in,
                                                    const tenfold_view* other,
                                                    const tenfold_view* out,
                                                    const tenfold_pointwise_options* options);

// The result has the input's shape and elements. `out` has any strides, and a type of the input's
// kind or a higher one. Opaque elements go only to opaque ones of the same size.
TENFOLD_C_API tenfold_status tenfold_copy_result(const tenfold_view* in, tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_copy(tenfold_plan* plan, const tenfold_view* in,
                                               const tenfold_view* out);
