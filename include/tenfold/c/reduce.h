// Reductions over any set of axes. plan.h says how results, plans and runs fit together.
//
// `axes` lists `axis_count` axes. Negative ones count from the end, and a count of 0 reduces
// nothing. Unless a function says otherwise, `out` has the result's shape, with any strides and any
// type that the result converts to. For the arg forms that is int32 or int64.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/plan.h"
#include "tenfold/reduction_list.h"

// In place of an `axis_count`. `axes` is then not read.
enum { TENFOLD_ALL_AXES = -1 };

// TENFOLD_SUM, TENFOLD_ARGMAX, TENFOLD_NANMEAN and so on: one for each row of reduction_list.h.
typedef int32_t tenfold_op;
#define TENFOLD_ENUMERATOR(number, c_name, ...) c_name = (number),
enum { TENFOLD_REDUCTIONS(TENFOLD_ENUMERATOR, TENFOLD_ENUMERATOR) };
#undef TENFOLD_ENUMERATOR

// The Python function's name, such as "sum_squares"; null for a value that is not a tenfold_op.
TENFOLD_C_API const char* tenfold_op_name(tenfold_op op);

// 0 stands for TENFOLD_ORD_L2.
typedef int32_t tenfold_norm_order;
enum { TENFOLD_ORD_L1 = 1, TENFOLD_ORD_L2 = 2, TENFOLD_ORD_INF = 3 };

// ---- One reduction ------------------------------------------------------------------------------

typedef struct tenfold_reduce_options {
  size_t size;
  // Reduced axes stay in the result, with extent 1.
  int32_t keepdims;
  // Adds the result to what the output holds.
  int32_t accumulate;
  // The arg forms give the last of equal candidates.
  int32_t last;
  // Sums and means are the exact result, rounded once. Not together with `weights`. Those of
  // float32 and complex64 always are, unless they have weights or groups.
  int32_t exact;
  tenfold_norm_order ord;
  // The result's type, as NumPy's `dtype=`; by default the output's. Accumulation stays wide.
  tenfold_dtype dtype;
  // A variance divides by the count, or the total weight, less this.
  double ddof;
  // One more value for sum, prod, min or max to start from.
  tenfold_scalar initial;
  // The integer that an arg form gives where NaN or `where` leaves no element. Without it, the run
  // ends in TENFOLD_EMPTY_SLICE.
  tenfold_scalar fill_value;
  // Bools or integers that broadcast to the input; zero leaves an element out. min and max then
  // need `initial`.
  const tenfold_view* where;
  // For means and variances: real frequencies, of the input's rank and broadcast to it, or with the
  // extents of the reduced axes, in the order listed. A weight of zero leaves its element out.
  const tenfold_view* weights;
  // For variances: what to measure deviations from, broadcast to the input. Not with `weights`.
  const tenfold_view* mean;
  // `where` marks what is left out instead, as the mask of a masked array does.
  int32_t invert_where;
  // For std and nanstd of int64 without weights, such as durations: the result is int64, the exact
  // one truncated. It is the lowest int64 where it would be NaN or would not fit.
  int32_t truncate;
} tenfold_reduce_options;

TENFOLD_C_API tenfold_status tenfold_reduce_result(tenfold_op op, const tenfold_view* in,
                                                   const int64_t* axes, int32_t axis_count,
                                                   const tenfold_reduce_options* options,
                                                   tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_reduce(tenfold_plan* plan, tenfold_op op,
                                                 const tenfold_view* in, const tenfold_view* out,
                                                 const int64_t* axes, int32_t axis_count,
                                                 const tenfold_reduce_options* options);

// The gradient of a broadcast: sums over the axes along which `out` would broadcast to `in`.
// `keepdims` is ignored.
TENFOLD_C_API tenfold_status tenfold_sum_to_shape_result(const tenfold_view* in,
                                                         const int64_t* shape, int32_t rank,
                                                         const tenfold_reduce_options* options,
                                                         tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_sum_to_shape(tenfold_plan* plan, const tenfold_view* in,
                                                       const tenfold_view* out,
                                                       const tenfold_reduce_options* options);

// ---- Several reductions for one read ------------------------------------------------------------

enum { TENFOLD_MAX_STATS = 32 };

// `out` is an array with a view for each operation, and each result has the bits of its own plan.
// An option goes to the operations that take it, and is an error if none does; `dtype` leaves
// extremes, indices, counts and truths alone. With `where`, min and max need no `initial`, but
// without one a slice that keeps no element is TENFOLD_EMPTY_SLICE.
TENFOLD_C_API tenfold_status tenfold_stats_results(const tenfold_op* ops, int32_t op_count,
                                                   const tenfold_view* in, const int64_t* axes,
                                                   int32_t axis_count,
                                                   const tenfold_reduce_options* options,
                                                   tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_stats(tenfold_plan* plan, const tenfold_op* ops,
                                                int32_t op_count, const tenfold_view* in,
                                                const tenfold_view* out, const int64_t* axes,
                                                int32_t axis_count,
                                                const tenfold_reduce_options* options);

// ---- The sum of a broadcast product -------------------------------------------------------------

// As in tenfold_reduce_options, with the broadcast shape for the input's.
typedef struct tenfold_sum_product_options {
  size_t size;
  int32_t keepdims;
  int32_t accumulate;
  // Uses the complex conjugate of `other`.
  int32_t conjugate;
  tenfold_dtype dtype;
  const tenfold_view* where;
  int32_t invert_where;
  int32_t reserved;
} tenfold_sum_product_options;

// Sums in * other, with no temporary. `axes` count in the shape that the two broadcast to.
TENFOLD_C_API tenfold_status tenfold_sum_product_result(const tenfold_view* in,
                                                        const tenfold_view* other,
                                                        const int64_t* axes, int32_t axis_count,
                                                        const tenfold_sum_product_options* options,
                                                        tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_sum_product(tenfold_plan* plan, const tenfold_view* in,
                                                      const tenfold_view* other,
                                                      const tenfold_view* out, const int64_t* axes,
                                                      int32_t axis_count,
                                                      const tenfold_sum_product_options* options);

// ---- Quantized reductions -----------------------------------------------------------------------

typedef struct tenfold_quantized_options {
  size_t size;
  // These two are as in tenfold_reduce_options.
  int32_t keepdims;
  int32_t last;
  // By default the input's. The arg forms ignore them. A value must be 0 unless its flag is set.
  int32_t has_out_zero_point;
  int32_t out_zero_point;
  int32_t has_out_scale;
  double out_scale;
} tenfold_quantized_options;

// `in` holds int8 or uint8 codes, each of which stands for scale * (code - zero_point). The result
// is the code round(value / out_scale) + out_zero_point: rounded once, with ties to even, and then
// saturated. Scales are positive and finite, and a zero point is a code of its array's type.
//
// `op` is TENFOLD_SUM, _MEAN, _PROD, _SUM_SQUARES, _MIN, _MAX, _ARGMIN or _ARGMAX. The result has
// the input's type, or int64 for the arg forms; `out` may also have the other 8-bit type, or int32.
TENFOLD_C_API tenfold_status tenfold_quantized_reduce_result(
    tenfold_op op, const tenfold_view* in, const int64_t* axes, int32_t axis_count,
    const tenfold_quantized_options* options, tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_quantized_reduce(
    tenfold_plan* plan, tenfold_op op, const tenfold_view* in, double scale, int32_t zero_point,
    const tenfold_view* out, const int64_t* axes, int32_t axis_count,
    const tenfold_quantized_options* options);

// ---- A reduction for each label -----------------------------------------------------------------

// As in tenfold_reduce_options, but for `fill_value`.
typedef struct tenfold_group_options {
  size_t size;
  int32_t last;
  int32_t exact;
  tenfold_norm_order ord;
  tenfold_dtype dtype;
  double ddof;
  // What a group with no member gives, and in the nanarg forms a group of NaN. Without it, the
  // former gives the reduction's identity, or else NaN, or else TENFOLD_EMPTY_SLICE.
  tenfold_scalar fill_value;
  const tenfold_view* weights;
  // As for a plain reduction. An output that it leaves with no element, where that would be an
  // error, is as if its group had no member.
  const tenfold_view* where;
  int32_t invert_where;
  int32_t truncate;
} tenfold_group_options;

// `indices` holds an integer label for each position along `axes`, in the order listed. A negative
// label is in no group, and one of `num_groups` or more is TENFOLD_INDEX_OUT_OF_RANGE, which leaves
// the output as it was. In the result, one axis of `num_groups` stands where the lowest of `axes`
// stood. The arg forms give an index into the input's axis, or a flat row-major one over several.
TENFOLD_C_API tenfold_status tenfold_group_reduce_result(tenfold_op op, const tenfold_view* in,
                                                         const tenfold_view* indices,
                                                         int64_t num_groups, const int64_t* axes,
                                                         int32_t axis_count,
                                                         const tenfold_group_options* options,
                                                         tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_group_reduce(tenfold_plan* plan, tenfold_op op,
                                                       const tenfold_view* in,
                                                       const tenfold_view* indices,
                                                       const tenfold_view* out, int64_t num_groups,
                                                       const int64_t* axes, int32_t axis_count,
                                                       const tenfold_group_options* options);
