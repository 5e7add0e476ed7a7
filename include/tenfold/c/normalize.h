// Softmax and the norms along one axis, and their gradients. plan.h says how results, plans and
// runs fit together.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/plan.h"

typedef int32_t tenfold_normalize_op;
enum {
  TENFOLD_SOFTMAX = 0,
  TENFOLD_LOG_SOFTMAX = 1,
  TENFOLD_LAYER_NORM = 2,  // (x - mean) / sqrt(variance + eps) * weights + bias
  TENFOLD_RMS_NORM = 3     // x / sqrt(mean of the squares + eps) * weights
};

typedef struct tenfold_normalize_options {
  size_t size;
  // For the norms. Each is a single number, or has the length of the axis.
  const tenfold_view* weights;
  const tenfold_view* bias;
  // For the norms. Without the flag it is 1e-5.
  double eps;
  int32_t has_eps;
  // As for a reduction. What is left out gives 0, or in TENFOLD_LOG_SOFTMAX minus infinity.
  int32_t invert_where;
  const tenfold_view* where;
} tenfold_normalize_options;

// The result has the input's shape and type, but float64 for integers and bools. `out` may have any
// real floating type, and may be exactly `in`.
TENFOLD_C_API tenfold_status tenfold_normalize_result(tenfold_normalize_op op,
                                                      const tenfold_view* in, int64_t axis,
                                                      const tenfold_normalize_options* options,
                                                      tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_normalize(tenfold_plan* plan, tenfold_normalize_op op,
                                                    const tenfold_view* in, const tenfold_view* out,
                                                    int64_t axis,
                                                    const tenfold_normalize_options* options);

typedef struct tenfold_normalize_gradient_options {
  size_t size;
  // What the norm was given.
  const tenfold_view* weights;
  double eps;
  int32_t has_eps;
  int32_t reserved;
  // Further outputs of a norm, with the length of the axis.
  const tenfold_view* weights_gradient;
  const tenfold_view* bias_gradient;
} tenfold_normalize_gradient_options;

// `in` is the input of a norm, but the result of a softmax. `other` is the gradient with respect to
// the result, and `out` gets that with respect to the input. The three have one shape, and any real
// floating types.
TENFOLD_C_API tenfold_status tenfold_plan_normalize_gradient(
    tenfold_plan* plan, tenfold_normalize_op op, const tenfold_view* in, const tenfold_view* other,
    const tenfold_view* out, int64_t axis, const tenfold_normalize_gradient_options* options);
