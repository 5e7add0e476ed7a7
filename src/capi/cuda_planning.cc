// The plans for a GPU.
#include "capi/options.h"
#include "capi/plan.h"
#include "tenfold/c/experimental_cuda.h"

namespace cuda = tenfold::experimental::cuda;
using tenfold::capi::Call;

tenfold_status tenfold_experimental_cuda_available(void) {
  return Call(__func__).finish(cuda::available());
}

tenfold_status tenfold_experimental_cuda_plan_reduce(tenfold_plan* plan, tenfold_op op,
                                                     const tenfold_view* in,
                                                     const tenfold_view* out, const int64_t* axes,
                                                     int32_t axis_count,
                                                     const tenfold_reduce_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return cuda::plan_reduce(call.op(op), call.layout("in", in), call.layout("out", out),
                             call.axes(axes, axis_count), call.options(options));
  });
}

tenfold_status tenfold_experimental_cuda_plan_take(tenfold_plan* plan, const tenfold_view* in,
                                                   const tenfold_view* indices,
                                                   const tenfold_view* out, int64_t axis,
                                                   const tenfold_take_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return cuda::plan_take(call.layout("in", in), call.layout("indices", indices),
                           call.layout("out", out), tenfold::capi::axis_of(axis),
                           options_of(call, options));
  });
}

tenfold_status tenfold_experimental_cuda_plan_pointwise(tenfold_plan* plan, tenfold_binary_op op,
                                                        const tenfold_view* in,
                                                        const tenfold_view* other,
                                                        const tenfold_view* out,
                                                        const tenfold_pointwise_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return cuda::plan_pointwise(binary_op_of(call, op), call.layout("in", in),
                                call.layout("other", other), call.layout("out", out),
                                options_of(call, options));
  });
}
