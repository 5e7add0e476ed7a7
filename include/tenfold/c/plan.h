// Every operation is planned once, from layouts, and then run on data as often as needed:
//
//   tenfold_X_result(..., &out)    gives the result's type and shape, if you need to ask;
//   tenfold_plan_X(plan, ...)      checks the layouts and options, and fills the plan;
//   tenfold_run(plan, &args)       computes.
//
// A tenfold_X_result writes a dense view with null data, and only if it succeeds. A tenfold_plan_X
// replaces what the plan held; after a failure the plan is empty. None of the three allocates, but
// that the built-in pool does when it starts a thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/status.h"
#include "tenfold/c/view.h"

// Room for one planned operation of any kind: about 30 KiB. Many threads may run a plan at once,
// each with a workspace of its own, as long as none fills or destroys it.
typedef struct tenfold_plan tenfold_plan;

// Allocates an empty plan. After a failure `*plan` is null.
TENFOLD_C_API tenfold_status tenfold_plan_create(tenfold_plan** plan);

// Does nothing to a null pointer.
TENFOLD_C_API void tenfold_plan_destroy(tenfold_plan* plan);

// The scratch memory that a run needs, whatever the threads; 0 for a null or empty plan. It is at
// most 16 MiB, except that scatters, gradients, groups, quantiles, top-k, windows and
// histograms may need it in proportion to the indices, the levels, the result, the window or the
// bins.
TENFOLD_C_API size_t tenfold_plan_workspace_bytes(const tenfold_plan* plan);

// One piece of a run. It needs up to 48 KiB of stack, and never calls `run`.
typedef void (*tenfold_task)(void* task_context, int64_t index);

// An engine's own threads. They change the speed and never the bits. Small work stays inline.
typedef struct tenfold_executor {
  size_t size;
  // How many tasks may run at once; at least 1.
  int32_t concurrency;
  // Passed on to `run`.
  void* context;
  // Calls task(task_context, i) once for each i in [0, count), in any order and on any threads, and
  // returns when all have finished. Neighbouring tasks touch neighbouring memory. It must not throw
  // or longjmp.
  void (*run)(void* context, int64_t count, tenfold_task task, void* task_context);
  // Null, or asked often during long work, from any thread that takes part. Once it is not 0, it
  // must stay so until the call returns TENFOLD_CANCELLED, with its outputs unspecified. A scatter
  // either leaves its target unchanged or finishes. With no other field but `context`, the
  // built-in pool runs the tasks.
  int32_t (*cancelled)(void* context);
} tenfold_executor;

// What a plan runs on. Each operand goes in the field that it was named for in tenfold_plan_X or
// in its options, and has the layout that it had there. The other operands stay null.
typedef struct tenfold_args {
  size_t size;

  const tenfold_view* in;
  const tenfold_view* other;
  const tenfold_view* indices;
  const tenfold_view* offsets;
  const tenfold_view* where;
  const tenfold_view* weights;
  const tenfold_view* mean;

  // Outputs must not overlap themselves, each other or an input.
  const tenfold_view* out;
  // For tenfold_plan_stats: how many views `out` points to. Otherwise 0 or 1.
  int32_t out_count;
  // For tenfold_plan_sparse_take_gradient, which needs both.
  const tenfold_view* rows;
  int64_t* row_count;

  // For gathers in TENFOLD_MODE_FILL: one element, in place of the option `fill_value`, which
  // opaque types cannot use.
  const void* fill_element;
  size_t fill_element_bytes;

  // At least tenfold_plan_workspace_bytes, at any alignment, and apart from the operands. Nothing
  // is kept there between runs, so plans that take turns can share it.
  void* workspace;
  size_t workspace_bytes;

  // The most threads to use from the built-in pool, counting the caller. 1 is the caller alone, and
  // 0 stands for tenfold_get_num_threads().
  int32_t threads;
  // In place of the pool; `threads` must then be 0.
  const tenfold_executor* executor;

  // An input of quantiles, and the second output of top-k.
  const tenfold_view* levels;
  const tenfold_view* out_indices;

  // For histograms whose bins have edges.
  const tenfold_view* edges;
  const tenfold_view* other_edges;

  // An input of TENFOLD_LAYER_NORM, and the further outputs of a norm's gradient.
  const tenfold_view* bias;
  const tenfold_view* weights_gradient;
  const tenfold_view* bias_gradient;
} tenfold_args;

// Bad arguments, indices, offsets and labels leave the output unchanged. So does the
// TENFOLD_OVERFLOW of a scatter's min or max whose winner the target cannot hold. After
// TENFOLD_EMPTY_SLICE it is unspecified.
TENFOLD_C_API tenfold_status tenfold_run(const tenfold_plan* plan, const tenfold_args* args);
