// Medians, quantiles and top-k. plan.h says how results, plans and runs fit together.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/indexing.h"
#include "tenfold/c/plan.h"
#include "tenfold/c/reduce.h"

// NumPy's methods. Those from TENFOLD_QUANTILE_INVERTED_CDF on choose an element, and the others
// interpolate.
typedef int32_t tenfold_quantile_method;
enum {
  TENFOLD_QUANTILE_LINEAR = 0,
  TENFOLD_QUANTILE_MIDPOINT = 1,
  TENFOLD_QUANTILE_AVERAGED_INVERTED_CDF = 2,
  TENFOLD_QUANTILE_INTERPOLATED_INVERTED_CDF = 3,
  TENFOLD_QUANTILE_HAZEN = 4,
  TENFOLD_QUANTILE_WEIBULL = 5,
  TENFOLD_QUANTILE_MEDIAN_UNBIASED = 6,
  TENFOLD_QUANTILE_NORMAL_UNBIASED = 7,
  TENFOLD_QUANTILE_INVERTED_CDF = 8,
  TENFOLD_QUANTILE_CLOSEST_OBSERVATION = 9,
  TENFOLD_QUANTILE_LOWER = 10,
  TENFOLD_QUANTILE_HIGHER = 11,
  TENFOLD_QUANTILE_NEAREST = 12
};

typedef struct tenfold_quantile_options {
  size_t size;
  tenfold_quantile_method method;
  // NaN is left out. Otherwise it makes its slice's results NaN.
  int32_t skip_nan;
  // Levels run from 0 to 100, and not to 1.
  int32_t percent;
  // Not for groups.
  int32_t keepdims;
  // The elements are int64 counts of a unit of time, of which the lowest stands for NaN. Results
  // are too: the exact ones, truncated toward zero.
  int32_t dates;
  // These three are as for a reduction. Weights need TENFOLD_QUANTILE_INVERTED_CDF, and are not for
  // dates. One that is negative or not finite is TENFOLD_INVALID_ARGUMENT, and without a fill value
  // so is a slice of zeros, unless it is a group.
  int32_t invert_where;
  const tenfold_view* where;
  const tenfold_view* weights;
  // What a slice with no element gives. Without it that is NaN, or for an integer result
  // TENFOLD_EMPTY_SLICE. A group that has members takes it only in place of that error.
  tenfold_scalar fill_value;
} tenfold_quantile_options;

// `levels` holds real numbers in any shape, and its axes come first in the result. A median has the
// one level 0.5. Results have the input's type, except that interpolated integers give float64. A
// level outside its range, or NaN, ends the run in TENFOLD_INVALID_ARGUMENT.
TENFOLD_C_API tenfold_status tenfold_quantile_result(const tenfold_view* in,
                                                     const tenfold_view* levels,
                                                     const int64_t* axes, int32_t axis_count,
                                                     const tenfold_quantile_options* options,
                                                     tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_quantile(tenfold_plan* plan, const tenfold_view* in,
                                                   const tenfold_view* levels,
                                                   const tenfold_view* out, const int64_t* axes,
                                                   int32_t axis_count,
                                                   const tenfold_quantile_options* options);

// The same for each group, with labels in `indices` as for tenfold_plan_group_reduce.
TENFOLD_C_API tenfold_status tenfold_group_quantile_result(
    const tenfold_view* in, const tenfold_view* levels, const tenfold_view* indices,
    int64_t num_groups, const int64_t* axes, int32_t axis_count,
    const tenfold_quantile_options* options, tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_group_quantile(
    tenfold_plan* plan, const tenfold_view* in, const tenfold_view* levels,
    const tenfold_view* indices, const tenfold_view* out, int64_t num_groups, const int64_t* axes,
    int32_t axis_count, const tenfold_quantile_options* options);

typedef struct tenfold_top_k_options {
  size_t size;
  int32_t smallest;
  // The same elements may come in any order. Otherwise the best comes first.
  int32_t unsorted;
  // As for quantiles. What `where` leaves out comes last of all.
  int32_t dates;
  int32_t invert_where;
  const tenfold_view* where;
  // A float's NaN counts as greater than all numbers, as in PyTorch.
  int32_t nan_is_greatest;
  int32_t reserved;
} tenfold_top_k_options;

// The `k` greatest or least elements along `axis`, which may be TENFOLD_FLATTEN. Equal ones come in
// the order of their indices, and NaN comes after all numbers. `out` has the input's type.
// `out_indices` has the shape of `out`, and is int64, or int32 if that holds them all.
TENFOLD_C_API tenfold_status tenfold_top_k_result(const tenfold_view* in, int64_t k, int64_t axis,
                                                  const tenfold_top_k_options* options,
                                                  tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_top_k(tenfold_plan* plan, const tenfold_view* in,
                                                const tenfold_view* out,
                                                const tenfold_view* out_indices, int64_t k,
                                                int64_t axis, const tenfold_top_k_options* options);
