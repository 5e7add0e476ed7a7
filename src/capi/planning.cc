// Each operation's result and plan.
#include "capi/call.h"
#include "capi/options.h"
#include "capi/plan.h"

using namespace tenfold;
using capi::axis_of;
using capi::Call;

namespace {

// For a result that no option changes yet.
template <class Options>
void check_options(Call& call, const Options* options) {
  static_cast<void>(options_of(call, options));
}

}  // namespace

tenfold_status tenfold_reduce_result(tenfold_op op, const tenfold_view* in, const int64_t* axes,
                                     int32_t axis_count, const tenfold_reduce_options* options,
                                     tenfold_view* out) {
  Call call(__func__);
  return call.finish(reduce_result(call.op(op), call.layout("in", in), call.axes(axes, axis_count),
                                   call.options(options)),
                     out);
}

tenfold_status tenfold_plan_reduce(tenfold_plan* plan, tenfold_op op, const tenfold_view* in,
                                   const tenfold_view* out, const int64_t* axes, int32_t axis_count,
                                   const tenfold_reduce_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_reduce(call.op(op), call.layout("in", in), call.layout("out", out),
                       call.axes(axes, axis_count), call.options(options));
  });
}

tenfold_status tenfold_sum_to_shape_result(const tenfold_view* in, const int64_t* shape,
                                           int32_t rank, const tenfold_reduce_options* options,
                                           tenfold_view* out) {
  Call call(__func__);
  if (!call.require_list("shape", shape, "rank", rank, TENFOLD_MAX_RANK)) return call.status();
  const Dims extents(shape, static_cast<std::size_t>(rank));
  return call.finish(sum_to_shape_result(call.layout("in", in), extents, call.options(options)),
                     out);
}

tenfold_status tenfold_plan_sum_to_shape(tenfold_plan* plan, const tenfold_view* in,
                                         const tenfold_view* out,
                                         const tenfold_reduce_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_sum_to_shape(call.layout("in", in), call.layout("out", out), call.options(options));
  });
}

tenfold_status tenfold_stats_results(const tenfold_op* ops, int32_t op_count,
                                     const tenfold_view* in, const int64_t* axes,
                                     int32_t axis_count, const tenfold_reduce_options* options,
                                     tenfold_view* out) {
  Call call(__func__);
  const Ops listed = call.ops(ops, op_count);
  call.require("out", out);
  std::array<Layout, kMaxStats> room;
  const std::span results(room.data(), listed.size());
  call.finish(stats_results(listed, call.layout("in", in), call.axes(axes, axis_count),
                            call.options(options), results));
  if (call.ok()) std::ranges::transform(results, out, capi::result_view);
  return call.status();
}

tenfold_status tenfold_plan_stats(tenfold_plan* plan, const tenfold_op* ops, int32_t op_count,
                                  const tenfold_view* in, const tenfold_view* out,
                                  const int64_t* axes, int32_t axis_count,
                                  const tenfold_reduce_options* options) {
  Call call(__func__);
  const Ops listed = call.ops(ops, op_count);
  std::array<Layout, kMaxStats> outs;
  for (std::size_t i = 0; i < listed.size() && call.ok(); ++i)
    outs[i] = call.layout("out", out + i);
  return fill(call, plan, [&] {
    return plan_stats(listed, call.layout("in", in), {outs.data(), listed.size()},
                      call.axes(axes, axis_count), call.options(options));
  });
}

tenfold_status tenfold_sum_product_result(const tenfold_view* in, const tenfold_view* other,
                                          const int64_t* axes, int32_t axis_count,
                                          const tenfold_sum_product_options* options,
                                          tenfold_view* out) {
  Call call(__func__);
  return call.finish(sum_product_result(call.layout("in", in), call.layout("other", other),
                                        call.axes(axes, axis_count), options_of(call, options)),
                     out);
}

tenfold_status tenfold_plan_sum_product(tenfold_plan* plan, const tenfold_view* in,
                                        const tenfold_view* other, const tenfold_view* out,
                                        const int64_t* axes, int32_t axis_count,
                                        const tenfold_sum_product_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_sum_product(call.layout("in", in), call.layout("other", other),
                            call.layout("out", out), call.axes(axes, axis_count),
                            options_of(call, options));
  });
}

tenfold_status tenfold_quantized_reduce_result(tenfold_op op, const tenfold_view* in,
                                               const int64_t* axes, int32_t axis_count,
                                               const tenfold_quantized_options* options,
                                               tenfold_view* out) {
  Call call(__func__);
  return call.finish(
      quantized_reduce_result(call.op(op), call.layout("in", in), call.axes(axes, axis_count),
                              options_of(call, options)),
      out);
}

tenfold_status tenfold_plan_quantized_reduce(tenfold_plan* plan, tenfold_op op,
                                             const tenfold_view* in, double scale,
                                             int32_t zero_point, const tenfold_view* out,
                                             const int64_t* axes, int32_t axis_count,
                                             const tenfold_quantized_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_quantized_reduce(call.op(op), call.layout("in", in), {scale, zero_point},
                                 call.layout("out", out), call.axes(axes, axis_count),
                                 options_of(call, options));
  });
}

tenfold_status tenfold_group_reduce_result(tenfold_op op, const tenfold_view* in,
                                           const tenfold_view* indices, int64_t num_groups,
                                           const int64_t* axes, int32_t axis_count,
                                           const tenfold_group_options* options,
                                           tenfold_view* out) {
  Call call(__func__);
  return call.finish(
      group_reduce_result(call.op(op), call.layout("in", in), call.layout("indices", indices),
                          num_groups, call.axes(axes, axis_count), options_of(call, options)),
      out);
}

tenfold_status tenfold_plan_group_reduce(tenfold_plan* plan, tenfold_op op, const tenfold_view* in,
                                         const tenfold_view* indices, const tenfold_view* out,
                                         int64_t num_groups, const int64_t* axes,
                                         int32_t axis_count, const tenfold_group_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_group_reduce(call.op(op), call.layout("in", in), call.layout("indices", indices),
                             call.layout("out", out), num_groups, call.axes(axes, axis_count),
                             options_of(call, options));
  });
}

tenfold_status tenfold_take_result(const tenfold_view* in, const tenfold_view* indices,
                                   int64_t axis, const tenfold_take_options* options,
                                   tenfold_view* out) {
  Call call(__func__);
  check_options(call, options);
  return call.finish(
      take_result(call.layout("in", in), call.layout("indices", indices), axis_of(axis)), out);
}

tenfold_status tenfold_plan_take(tenfold_plan* plan, const tenfold_view* in,
                                 const tenfold_view* indices, const tenfold_view* out, int64_t axis,
                                 const tenfold_take_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_take(call.layout("in", in), call.layout("indices", indices),
                     call.layout("out", out), axis_of(axis), options_of(call, options));
  });
}

tenfold_status tenfold_take_along_axis_result(const tenfold_view* in, const tenfold_view* indices,
                                              int64_t axis, const tenfold_take_options* options,
                                              tenfold_view* out) {
  Call call(__func__);
  check_options(call, options);
  return call.finish(
      take_along_axis_result(call.layout("in", in), call.layout("indices", indices), axis_of(axis)),
      out);
}

tenfold_status tenfold_plan_take_along_axis(tenfold_plan* plan, const tenfold_view* in,
                                            const tenfold_view* indices, const tenfold_view* out,
                                            int64_t axis, const tenfold_take_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_take_along_axis(call.layout("in", in), call.layout("indices", indices),
                                call.layout("out", out), axis_of(axis), options_of(call, options));
  });
}

tenfold_status tenfold_gather_nd_result(const tenfold_view* in, const tenfold_view* indices,
                                        int64_t batch_dims, const tenfold_take_options* options,
                                        tenfold_view* out) {
  Call call(__func__);
  check_options(call, options);
  return call.finish(
      gather_nd_result(call.layout("in", in), call.layout("indices", indices), batch_dims), out);
}

tenfold_status tenfold_plan_gather_nd(tenfold_plan* plan, const tenfold_view* in,
                                      const tenfold_view* indices, const tenfold_view* out,
                                      int64_t batch_dims, const tenfold_take_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_gather_nd(call.layout("in", in), call.layout("indices", indices),
                          call.layout("out", out), batch_dims, options_of(call, options));
  });
}

tenfold_status tenfold_plan_scatter_reduce(tenfold_plan* plan, tenfold_scatter_op op,
                                           const tenfold_view* in, const tenfold_view* indices,
                                           const tenfold_view* out, int64_t axis,
                                           const tenfold_scatter_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_scatter_reduce(scatter_op_of(call, op), call.layout("out", out),
                               call.layout("indices", indices), call.layout("in", in),
                               axis_of(axis), options_of(call, options));
  });
}

tenfold_status tenfold_plan_scatter_along_axis(tenfold_plan* plan, tenfold_scatter_op op,
                                               const tenfold_view* in, const tenfold_view* indices,
                                               const tenfold_view* out, int64_t axis,
                                               const tenfold_scatter_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_scatter_along_axis(scatter_op_of(call, op), call.layout("out", out),
                                   call.layout("indices", indices), call.layout("in", in),
                                   axis_of(axis), options_of(call, options));
  });
}

tenfold_status tenfold_plan_scatter_nd(tenfold_plan* plan, tenfold_scatter_op op,
                                       const tenfold_view* in, const tenfold_view* indices,
                                       const tenfold_view* out,
                                       const tenfold_scatter_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_scatter_nd(scatter_op_of(call, op), call.layout("out", out),
                           call.layout("indices", indices), call.layout("in", in),
                           options_of(call, options));
  });
}

tenfold_status tenfold_take_gradient_result(const tenfold_view* in, const tenfold_view* indices,
                                            int64_t extent, int64_t axis,
                                            const tenfold_take_gradient_options* options,
                                            tenfold_view* out) {
  Call call(__func__);
  check_options(call, options);
  return call.finish(
      take_gradient_result(call.layout("in", in), call.layout("indices", indices), extent, axis),
      out);
}

tenfold_status tenfold_plan_take_gradient(tenfold_plan* plan, const tenfold_view* in,
                                          const tenfold_view* indices, const tenfold_view* out,
                                          int64_t axis,
                                          const tenfold_take_gradient_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_take_gradient(call.layout("in", in), call.layout("indices", indices),
                              call.layout("out", out), axis, options_of(call, options));
  });
}

tenfold_status tenfold_sparse_take_gradient_result(const tenfold_view* in,
                                                   const tenfold_view* indices, int64_t extent,
                                                   int64_t axis,
                                                   const tenfold_take_gradient_options* options,
                                                   tenfold_view* rows, tenfold_view* out) {
  Call call(__func__);
  check_options(call, options);
  call.require("rows", rows);
  call.require("out", out);
  const Result<SparseLayouts> result = sparse_take_gradient_result(
      call.layout("in", in), call.layout("indices", indices), extent, axis);
  if (call.finish(result.error()) != TENFOLD_OK) return call.status();
  *rows = capi::result_view(result->rows);
  *out = capi::result_view(result->values);
  return TENFOLD_OK;
}

tenfold_status tenfold_plan_sparse_take_gradient(tenfold_plan* plan, const tenfold_view* in,
                                                 const tenfold_view* indices,
                                                 const tenfold_view* rows, const tenfold_view* out,
                                                 int64_t extent, int64_t axis,
                                                 const tenfold_take_gradient_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_sparse_take_gradient(call.layout("in", in), call.layout("indices", indices),
                                     {call.layout("rows", rows), call.layout("out", out)}, extent,
                                     axis, options_of(call, options));
  });
}

tenfold_status tenfold_embedding_bag_result(tenfold_op op, const tenfold_view* in,
                                            const tenfold_view* indices,
                                            const tenfold_embedding_bag_options* options,
                                            tenfold_view* out) {
  Call call(__func__);
  return call.finish(
      embedding_bag_result(call.op(op), call.layout("in", in), call.layout("indices", indices),
                           options_of(call, options)),
      out);
}

tenfold_status tenfold_plan_embedding_bag(tenfold_plan* plan, tenfold_op op, const tenfold_view* in,
                                          const tenfold_view* indices, const tenfold_view* out,
                                          const tenfold_embedding_bag_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_embedding_bag(call.op(op), call.layout("in", in), call.layout("indices", indices),
                              call.layout("out", out), options_of(call, options));
  });
}

tenfold_status tenfold_pointwise_result(tenfold_binary_op op, const tenfold_view* in,
                                        const tenfold_view* other,
                                        const tenfold_pointwise_options* options,
                                        tenfold_view* out) {
  Call call(__func__);
  check_options(call, options);
  return call.finish(
      pointwise_result(binary_op_of(call, op), call.layout("in", in), call.layout("other", other)),
      out);
}

tenfold_status tenfold_plan_pointwise(tenfold_plan* plan, tenfold_binary_op op,
                                      const tenfold_view* in, const tenfold_view* other,
                                      const tenfold_view* out,
                                      const tenfold_pointwise_options* options) {
  Call call(__func__);
  return fill(call, plan, [&] {
    return plan_pointwise(binary_op_of(call, op), call.layout("in", in),
                          call.layout("other", other), call.layout("out", out),
                          options_of(call, options));
  });
}
