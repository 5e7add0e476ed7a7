// Operations that follow indices. plan.h says how results, plans and runs fit together.
//
// `indices` has any integer type. A negative `axis` counts from the end. Types are of the kinds
// bool, unsigned, signed, floating and complex, from low to high.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/plan.h"
#include "tenfold/c/reduce.h"

// In place of a gather's or scatter's `axis`: index the array as if flattened in row-major order.
#define TENFOLD_FLATTEN INT64_MIN

// What an index means on an axis of length n.
typedef int32_t tenfold_index_mode;
enum {
  TENFOLD_MODE_RAISE = 0,  // [-n, n) is valid, negatives from the end; anything else is an error
  TENFOLD_MODE_CLIP = 1,   // clamped to [0, n)
  TENFOLD_MODE_WRAP = 2,   // modulo n
  TENFOLD_MODE_FILL = 3    // as TENFOLD_MODE_RAISE, but anything else gives the fill value
};

// ---- Gathers ------------------------------------------------------------------------------------
// `out` has the result's shape, with any strides, and the input's type and byte order.

typedef struct tenfold_take_options {
  size_t size;
  tenfold_index_mode mode;
  // Indices may also be real floats, which are truncated toward zero. NaN is out of range in every
  // mode, and an infinity cannot wrap.
  int32_t float_indices;
  // For TENFOLD_MODE_FILL; all bits zero by default.
  tenfold_scalar fill_value;
} tenfold_take_options;

// out[i..., j..., k...] = in[i..., indices[j...], k...]
TENFOLD_C_API tenfold_status tenfold_take_result(const tenfold_view* in,
                                                 const tenfold_view* indices, int64_t axis,
                                                 const tenfold_take_options* options,
                                                 tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_take(tenfold_plan* plan, const tenfold_view* in,
                                               const tenfold_view* indices, const tenfold_view* out,
                                               int64_t axis, const tenfold_take_options* options);

// out[i..., j, k...] = in[i..., indices[i..., j, k...], k...]
// `indices` has the input's rank, and the two broadcast together along the other axes.
TENFOLD_C_API tenfold_status tenfold_take_along_axis_result(const tenfold_view* in,
                                                            const tenfold_view* indices,
                                                            int64_t axis,
                                                            const tenfold_take_options* options,
                                                            tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_take_along_axis(tenfold_plan* plan,
                                                          const tenfold_view* in,
                                                          const tenfold_view* indices,
                                                          const tenfold_view* out, int64_t axis,
                                                          const tenfold_take_options* options);

// out[b..., j..., k...] = in[b..., indices[b..., j..., :], k...]
// The last axis of `indices` holds coordinates, for the input's axes after the first `batch_dims`.
// Those the two have in common. The mode applies to each coordinate.
TENFOLD_C_API tenfold_status tenfold_gather_nd_result(const tenfold_view* in,
                                                      const tenfold_view* indices,
                                                      int64_t batch_dims,
                                                      const tenfold_take_options* options,
                                                      tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_gather_nd(tenfold_plan* plan, const tenfold_view* in,
                                                    const tenfold_view* indices,
                                                    const tenfold_view* out, int64_t batch_dims,
                                                    const tenfold_take_options* options);

// ---- Scatters -----------------------------------------------------------------------------------
// Each value of `in` is combined, in place, into the element of `out` that the gather would have
// read it from. `in` broadcasts to that gather's shape, and is of the kind of `out` or a lower one.

// No value is also a tenfold_op, so that one cannot be passed by mistake.
typedef int32_t tenfold_scatter_op;
enum {
  TENFOLD_SCATTER_SUM = 100,
  TENFOLD_SCATTER_PROD = 101,
  TENFOLD_SCATTER_MIN = 102,
  TENFOLD_SCATTER_MAX = 103,
  TENFOLD_SCATTER_ASSIGN = 104  // the last value in row-major order wins
};

typedef struct tenfold_scatter_options {
  size_t size;
  // TENFOLD_MODE_FILL drops the values of indices that are out of range.
  tenfold_index_mode mode;
  // As in tenfold_take_options.
  int32_t float_indices;
  // An element that receives a value first forgets its own.
  int32_t exclude_self;
  int32_t reserved;
} tenfold_scatter_options;

// The inverse of take.
TENFOLD_C_API tenfold_status tenfold_plan_scatter_reduce(tenfold_plan* plan, tenfold_scatter_op op,
                                                         const tenfold_view* in,
                                                         const tenfold_view* indices,
                                                         const tenfold_view* out, int64_t axis,
                                                         const tenfold_scatter_options* options);

// The inverse of take_along_axis.
TENFOLD_C_API tenfold_status tenfold_plan_scatter_along_axis(
    tenfold_plan* plan, tenfold_scatter_op op, const tenfold_view* in, const tenfold_view* indices,
    const tenfold_view* out, int64_t axis, const tenfold_scatter_options* options);

// The inverse of gather_nd without batch axes.
TENFOLD_C_API tenfold_status tenfold_plan_scatter_nd(tenfold_plan* plan, tenfold_scatter_op op,
                                                     const tenfold_view* in,
                                                     const tenfold_view* indices,
                                                     const tenfold_view* out,
                                                     const tenfold_scatter_options* options);

// ---- The gradient of take -----------------------------------------------------------------------
// `in` is the gradient of take's result. Each of its slices is added to the row of the table that
// it was taken from. `axis` is the table's, and `extent` the table's length along it. `out` is of
// the kind of `in` or a higher one.

typedef struct tenfold_take_gradient_options {
  size_t size;
  // The mode of the take. With TENFOLD_MODE_FILL, an index that is out of range adds to no row.
  tenfold_index_mode mode;
  // As in tenfold_take_options.
  int32_t float_indices;
  // Adds the gradient to what the output holds. Not for the sparse form.
  int32_t accumulate;
  int32_t reserved;
} tenfold_take_gradient_options;

// `out` has the table's shape.
TENFOLD_C_API tenfold_status tenfold_take_gradient_result(
    const tenfold_view* in, const tenfold_view* indices, int64_t extent, int64_t axis,
    const tenfold_take_gradient_options* options, tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_take_gradient(
    tenfold_plan* plan, const tenfold_view* in, const tenfold_view* indices,
    const tenfold_view* out, int64_t axis, const tenfold_take_gradient_options* options);

// Only the rows that were taken. `rows` is 1-D, of int64 or, if `extent` allows, int32. It has room
// for as many as there can be: `extent`, or the number of indices if that is less. `out` has the
// table's shape, but is as long as `rows` along the axis. A run sets `*row_count`, writes that many
// of `rows`, ascending, and of the slices of `out`, and leaves the rest alone.
TENFOLD_C_API tenfold_status tenfold_sparse_take_gradient_result(
    const tenfold_view* in, const tenfold_view* indices, int64_t extent, int64_t axis,
    const tenfold_take_gradient_options* options, tenfold_view* rows, tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_sparse_take_gradient(
    tenfold_plan* plan, const tenfold_view* in, const tenfold_view* indices,
    const tenfold_view* rows, const tenfold_view* out, int64_t extent, int64_t axis,
    const tenfold_take_gradient_options* options);

// ---- Embedding bags -----------------------------------------------------------------------------

typedef struct tenfold_embedding_bag_options {
  size_t size;
  // Where each bag starts in 1-D indices: integers that begin at 0 and never decrease. The last bag
  // runs to the end. Without them the indices are 2-D, with a bag in each row.
  const tenfold_view* offsets;
  // A real factor for each index. A mean then divides by their total. Not with TENFOLD_MAX.
  const tenfold_view* weights;
  // As in tenfold_take_options. Offsets stay integers.
  int32_t float_indices;
  // This row is left out of every bag, and out of a mean's count. Negative counts from the end. It
  // must be 0 unless its flag is set.
  int32_t has_padding_index;
  int64_t padding_index;
} tenfold_embedding_bag_options;

// Reduces bags of the rows of the table `in`, which lie along its axis 0, with no temporary. `op`
// is TENFOLD_SUM, _MEAN or _MAX, and indices are as in TENFOLD_MODE_RAISE. The result has a row for
// each bag, of zeros if the bag is empty. `out` is of the result's kind or a higher one.
TENFOLD_C_API tenfold_status
tenfold_embedding_bag_result(tenfold_op op, const tenfold_view* in, const tenfold_view* indices,
                             const tenfold_embedding_bag_options* options, tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_embedding_bag(
    tenfold_plan* plan, tenfold_op op, const tenfold_view* in, const tenfold_view* indices,
    const tenfold_view* out, const tenfold_embedding_bag_options* options);
