// The whole C interface, but for c_dlpack.h and c/experimental_cuda.h. It is C99, and valid C++.
//
//   c/status.h       error codes and messages
//   c/view.h         element types, arrays and scalars
//   c/plan.h         plans, and how to run them
//   c/reduce.h       planning reductions: plain, several at once, quantized, by group
//   c/indexing.h     planning gathers, scatters, the gradient of take and embedding bags
//   c/order.h        planning medians, quantiles and top-k
//   c/lines.h        planning moving windows, scans, histograms and pair statistics
//   c/normalize.h    planning softmax, the norms and their gradients
//   c/pointwise.h    planning element-by-element arithmetic and copies
//   c/accumulator.h  reductions over data that arrives in pieces
//   c/runtime.h      the version, the default thread count and the instruction sets
//
// These rules hold throughout.
//
// Errors    Every function that can fail returns a tenfold_status. None throws or aborts. A null
//           pointer or an unknown enumerator is an error, unless its comment gives it a meaning.
// Pointers  All are borrowed for the length of the call only.
// Flags     A flag is an int32_t, and any value but 0 sets it.
// Options   Zero is every field's default, and a null pointer stands for all the defaults. An
//           option that the operation does not take is an error.
// Sizes     A struct that starts with `size` may gain fields at its end. Set `size` to the size of
//           the struct, and let the initializer zero what you do not name:
//
//             tenfold_reduce_options options = {.size = sizeof options, .keepdims = 1};
//
//           A newer library gives its new fields their defaults. An older one accepts fields that
//           it does not know, `reserved` among them, if they are zero, and else returns
//           TENFOLD_UNSUPPORTED. Nothing else changes: no value, offset or signature.
#pragma once

#include "tenfold/c/accumulator.h"
#include "tenfold/c/indexing.h"
#include "tenfold/c/lines.h"
#include "tenfold/c/normalize.h"
#include "tenfold/c/order.h"
#include "tenfold/c/plan.h"
#include "tenfold/c/pointwise.h"
#include "tenfold/c/reduce.h"
#include "tenfold/c/runtime.h"
#include "tenfold/c/status.h"
#include "tenfold/c/view.h"
