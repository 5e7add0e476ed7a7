// Reductions over data that arrives in pieces, with partial results that merge.
//
// Pieces agree in type, rank and kept extents, and may differ along the reduced axes. An
// accumulator holds up to a few hundred bytes for each output, so these functions allocate. One
// that fails leaves the accumulator as it was. An accumulator is not for several threads at once.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/plan.h"
#include "tenfold/c/reduce.h"

typedef struct tenfold_accumulator tenfold_accumulator;

// These four make one, for the caller to destroy. After a failure `*accumulator` is null.

// As in tenfold_plan_stats, but `accumulate`, `where`, `weights` and `mean` are refused.
TENFOLD_C_API tenfold_status tenfold_accumulator_create(tenfold_accumulator** accumulator,
                                                        const tenfold_op* ops, int32_t op_count,
                                                        const int64_t* axes, int32_t axis_count,
                                                        const tenfold_reduce_options* options);
// As in tenfold_plan_group_reduce, but `weights` is refused.
TENFOLD_C_API tenfold_status tenfold_accumulator_create_grouped(
    tenfold_accumulator** accumulator, tenfold_op op, int64_t num_groups, const int64_t* axes,
    int32_t axis_count, const tenfold_group_options* options);
TENFOLD_C_API tenfold_status tenfold_accumulator_copy(tenfold_accumulator** accumulator,
                                                      const tenfold_accumulator* source);
// Refuses damaged bytes, and those of another version of tenfold.
TENFOLD_C_API tenfold_status tenfold_accumulator_deserialize(tenfold_accumulator** accumulator,
                                                             const void* buffer, size_t bytes);

// Does nothing to a null pointer.
TENFOLD_C_API void tenfold_accumulator_destroy(tenfold_accumulator* accumulator);

typedef struct tenfold_update_options {
  size_t size;
  // As in tenfold_reduce_options, with their data. Either every piece has weights or none has.
  const tenfold_view* where;
  const tenfold_view* weights;
  // The index of the piece's first element, as the arg forms count: flat over the reduced axes. The
  // piece's elements are consecutive in that count, unless there is a `whole_shape`. Without the
  // flag, `offset` must be 0, and the piece follows the one before.
  int64_t offset;
  int32_t has_offset;
  // As in tenfold_args.
  int32_t threads;
  const tenfold_executor* executor;
  // Null, or with an offset, an extent for each of the piece's axes: the piece is a block of an
  // array of that shape, and may be cut along any axes.
  const int64_t* whole_shape;
  // For an accumulator with groups, and for no other.
  const tenfold_view* labels;
  // As in tenfold_reduce_options, for this piece's `where`.
  int32_t invert_where;
  int32_t reserved;
} tenfold_update_options;

TENFOLD_C_API tenfold_status tenfold_accumulator_update(tenfold_accumulator* accumulator,
                                                        const tenfold_view* piece,
                                                        const tenfold_update_options* options);

// Takes in the pieces of `other`, which has the same operations, axes and options. If it was never
// given an offset, they start at 0 if they all fit before this one's first, and else follow its
// last. The arg forms refuse to follow pieces that have gaps between them.
TENFOLD_C_API tenfold_status tenfold_accumulator_merge(tenfold_accumulator* accumulator,
                                                       const tenfold_accumulator* other);

// The type and shape of the result of ops[which], as a dense view with null data. It needs at least
// one piece, which may be empty.
TENFOLD_C_API tenfold_status tenfold_accumulator_result(const tenfold_accumulator* accumulator,
                                                        int32_t which, tenfold_view* out);

// Writes that result so far; more pieces may follow. `out` has its type and shape, and any strides.
TENFOLD_C_API tenfold_status tenfold_accumulator_result_into(const tenfold_accumulator* accumulator,
                                                             int32_t which,
                                                             const tenfold_view* out);

// Writes the state to `buffer`, for transport, and its size to `*bytes`. A null buffer with no
// capacity asks for the size alone. A short one is TENFOLD_SHORT_WORKSPACE, and gives the size too.
TENFOLD_C_API tenfold_status tenfold_accumulator_serialize(const tenfold_accumulator* accumulator,
                                                           void* buffer, size_t capacity,
                                                           size_t* bytes);
