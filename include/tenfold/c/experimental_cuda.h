// Reductions, take and multiply on an NVIDIA GPU. Experimental: the kernels have been compiled and
// checked on the host, but never run on a GPU, and any release may change this interface.
//
// tenfold/experimental/cuda.h says what has a GPU form. Planning anything else, or running in a
// build without -DTENFOLD_CUDA=ON, gives TENFOLD_UNSUPPORTED.
#pragma once

#include <stdint.h>

#include "tenfold/c/indexing.h"
#include "tenfold/c/pointwise.h"
#include "tenfold/c/reduce.h"

struct CUstream_st;  // a cudaStream_t points to one

// TENFOLD_OK if this build has the back end, and the machine a driver and a GPU.
TENFOLD_C_API tenfold_status tenfold_experimental_cuda_available(void);

// As tenfold_plan_reduce, tenfold_plan_take and tenfold_plan_pointwise. They need no GPU.
TENFOLD_C_API tenfold_status tenfold_experimental_cuda_plan_reduce(
    tenfold_plan* plan, tenfold_op op, const tenfold_view* in, const tenfold_view* out,
    const int64_t* axes, int32_t axis_count, const tenfold_reduce_options* options);
TENFOLD_C_API tenfold_status tenfold_experimental_cuda_plan_take(
    tenfold_plan* plan, const tenfold_view* in, const tenfold_view* indices,
    const tenfold_view* out, int64_t axis, const tenfold_take_options* options);
TENFOLD_C_API tenfold_status tenfold_experimental_cuda_plan_pointwise(
    tenfold_plan* plan, tenfold_binary_op op, const tenfold_view* in, const tenfold_view* other,
    const tenfold_view* out, const tenfold_pointwise_options* options);

// Adds one of those plans to `stream`. Each view has DLPack's `device_type` for CUDA, which is 2.
// They and the workspace are in one GPU's memory, which must last until the stream has done the
// work. `threads` and `executor` stay 0. A take in TENFOLD_MODE_RAISE waits for the stream.
TENFOLD_C_API tenfold_status tenfold_experimental_cuda_run(const tenfold_plan* plan,
                                                           const tenfold_args* args,
                                                           struct CUstream_st* stream);
