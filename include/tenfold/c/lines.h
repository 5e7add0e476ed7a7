// Moving windows, scans, histograms and pair statistics. plan.h says how results, plans and runs
// fit together. In all the options, `where` and `invert_where` are as for a reduction.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/indexing.h"
#include "tenfold/c/plan.h"
#include "tenfold/c/reduce.h"

typedef int32_t tenfold_window_op;
enum {
  TENFOLD_MOVE_SUM = 0,
  TENFOLD_MOVE_MEAN = 1,
  TENFOLD_MOVE_VAR = 2,
  TENFOLD_MOVE_STD = 3,
  TENFOLD_MOVE_MIN = 4,
  TENFOLD_MOVE_MAX = 5,
  TENFOLD_MOVE_MEDIAN = 6
};

typedef struct tenfold_window_options {
  size_t size;
  // A window with fewer elements gives NaN. 0 stands for `window`.
  int64_t min_count;
  double ddof;
  // The window of result i ends with element i + (window - 1) / 2, and not with element i.
  int32_t center;
  int32_t invert_where;
  const tenfold_view* where;
} tenfold_window_options;

// NaN is left out. The result has the input's shape and type, but float64 for integers and bools.
// `out` may have any real floating type.
TENFOLD_C_API tenfold_status tenfold_window_result(tenfold_window_op op, const tenfold_view* in,
                                                   int64_t window, int64_t axis,
                                                   const tenfold_window_options* options,
                                                   tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_window(tenfold_plan* plan, tenfold_window_op op,
                                                 const tenfold_view* in, const tenfold_view* out,
                                                 int64_t window, int64_t axis,
                                                 const tenfold_window_options* options);

typedef int32_t tenfold_scan_op;
enum { TENFOLD_CUMSUM = 0, TENFOLD_CUMPROD = 1, TENFOLD_CUMMIN = 2, TENFOLD_CUMMAX = 3 };

typedef struct tenfold_scan_options {
  size_t size;
  // The result's type, for sums and products. Otherwise those of integers have 64 bits.
  tenfold_dtype dtype;
  int32_t skip_nan;
  const tenfold_view* where;
  int32_t invert_where;
  int32_t reserved;
} tenfold_scan_options;

// `axis` may be TENFOLD_FLATTEN. An element that is left out repeats the result before it.
TENFOLD_C_API tenfold_status tenfold_scan_result(tenfold_scan_op op, const tenfold_view* in,
                                                 int64_t axis, const tenfold_scan_options* options,
                                                 tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_scan(tenfold_plan* plan, tenfold_scan_op op,
                                               const tenfold_view* in, const tenfold_view* out,
                                               int64_t axis, const tenfold_scan_options* options);

typedef int32_t tenfold_pair_op;
enum { TENFOLD_COVARIANCE = 0, TENFOLD_CORRELATION = 1, TENFOLD_LINEAR_FIT = 2 };

typedef struct tenfold_pair_options {
  size_t size;
  // A covariance divides by the number of pairs less `ddof`, or without the flag less 1.
  int32_t has_ddof;
  int32_t keepdims;
  double ddof;
  const tenfold_view* where;
  int32_t invert_where;
  int32_t reserved;
} tenfold_pair_options;

// `in` is x and `other` is y. They broadcast together, and a pair with a NaN is left out. The
// result of TENFOLD_LINEAR_FIT has one more axis in front, with the slopes and then the intercepts.
TENFOLD_C_API tenfold_status tenfold_pair_result(tenfold_pair_op op, const tenfold_view* in,
                                                 const tenfold_view* other, const int64_t* axes,
                                                 int32_t axis_count,
                                                 const tenfold_pair_options* options,
                                                 tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_pair(tenfold_plan* plan, tenfold_pair_op op,
                                               const tenfold_view* in, const tenfold_view* other,
                                               const tenfold_view* out, const int64_t* axes,
                                               int32_t axis_count,
                                               const tenfold_pair_options* options);

// The most that one histogram may have, on all its axes together.
#define TENFOLD_MAX_BINS 268435456

// Either `count` equal bins from `low` to `high`, or `edges` that never fall. A bin includes its
// lower edge, and the last one its upper edge too. A run takes the edges in `edges`, and those of
// `other` in `other_edges`.
typedef struct tenfold_bins {
  size_t size;
  int64_t count;
  double low;
  double high;
  const tenfold_view* edges;
} tenfold_bins;

typedef struct tenfold_histogram_options {
  size_t size;
  // As for a reduction. A bin then holds the total of its weights.
  const tenfold_view* weights;
  const tenfold_view* where;
  int32_t invert_where;
  int32_t reserved;
} tenfold_histogram_options;

// One histogram for each slice: the axes that are not listed, and then the bins. Counts are int64.
TENFOLD_C_API tenfold_status tenfold_histogram_result(const tenfold_view* in,
                                                      const tenfold_bins* bins, const int64_t* axes,
                                                      int32_t axis_count,
                                                      const tenfold_histogram_options* options,
                                                      tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_histogram(tenfold_plan* plan, const tenfold_view* in,
                                                    const tenfold_view* out,
                                                    const tenfold_bins* bins, const int64_t* axes,
                                                    int32_t axis_count,
                                                    const tenfold_histogram_options* options);

// Of all the points (`in`, `other`). The two have one shape.
TENFOLD_C_API tenfold_status tenfold_histogram2d_result(
    const tenfold_view* in, const tenfold_view* other, const tenfold_bins* bins,
    const tenfold_bins* other_bins, const tenfold_histogram_options* options, tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_histogram2d(tenfold_plan* plan, const tenfold_view* in,
                                                      const tenfold_view* other,
                                                      const tenfold_view* out,
                                                      const tenfold_bins* bins,
                                                      const tenfold_bins* other_bins,
                                                      const tenfold_histogram_options* options);

// How often each integer from 0 to length - 1 occurs. Greater ones are not counted. A negative one
// ends the run in TENFOLD_INVALID_ARGUMENT, with the output unchanged.
TENFOLD_C_API tenfold_status tenfold_bincount_result(const tenfold_view* in, int64_t length,
                                                     const tenfold_histogram_options* options,
                                                     tenfold_view* out);
TENFOLD_C_API tenfold_status tenfold_plan_bincount(tenfold_plan* plan, const tenfold_view* in,
                                                   const tenfold_view* out, int64_t length,
                                                   const tenfold_histogram_options* options);
