// Reductions, take and multiply on an NVIDIA GPU. Experimental: the kernels have been compiled and
// checked on the host, but never run on a GPU, and any release may change this interface.
//
// Planning takes what it takes for the CPU, needs no GPU, and returns kUnsupported for whatever has
// no GPU form. Running needs a build with -DTENFOLD_CUDA=ON. Neither step allocates or throws.
//
// The operands and the workspace are all in one GPU's memory, and `stream` is that GPU's. A run
// adds its work to the stream and returns, so they must last until the stream has got that far.
// An operand is a bare pointer, or a view with Device::Type::kCuda.
#pragma once

#include <cstdint>
#include <optional>

#include "tenfold/pointwise.h"
#include "tenfold/reduce.h"
#include "tenfold/take.h"

struct CUstream_st;

namespace tenfold::experimental::cuda {

using Stream = CUstream_st*;  // cudaStream_t

// Its workspace is at most 16 MiB.
class ReducePlan : public Plan<ReduceArgs, kPlanBytes, Status, Stream> {};

// IndexMode::kRaise first waits for the stream and checks the indices, so it cannot be captured in
// a graph. After kIndexOutOfRange the output is unchanged.
class TakePlan : public Plan<TakeArgs, kPlanBytes, Status, Stream> {};

class PointwisePlan : public Plan<PointwiseArgs, kPlanBytes, Status, Stream> {};

// Success if this build has the back end, and the machine a driver and a GPU.
TENFOLD_API Status available() noexcept;

// Calls `work(argument)`, which must not throw, while that GPU is the thread's current one: to
// allocate there, say. Unlike a pair of calls to cudaSetDevice, this creates no context on a GPU
// that was current only by default. Plans do the same by themselves.
TENFOLD_API Status with_current_gpu(int device, void (*work)(void*), void* argument) noexcept;

// Call the planners by their qualified names: the CPU's take the same arguments.

// From Op::kSum to Op::kNorm, with the options `keepdims`, `last`, `ord` and `dtype`. The output is
// of the kind that reduce_result gives (integer, real or complex); for min and max, of its type.
TENFOLD_API Result<ReducePlan> plan_reduce(Op op, const Layout& in, const Layout& out,
                                           const Axes& axes,
                                           const ReduceOptions& options = {}) noexcept;

// With integer indices, and without `fill_element`.
TENFOLD_API Result<TakePlan> plan_take(const Layout& in, const Layout& indices, const Layout& out,
                                       std::optional<std::int64_t> axis,
                                       const TakeOptions& options = {}) noexcept;

// BinaryOp::kMultiply, into the type that pointwise_result gives.
TENFOLD_API Result<PointwisePlan> plan_pointwise(BinaryOp op, const Layout& a, const Layout& b,
                                                 const Layout& out,
                                                 const PointwiseOptions& options = {}) noexcept;

}  // namespace tenfold::experimental::cuda
