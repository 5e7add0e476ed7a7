// Each operation's result and plan.
#include <new>
#include <type_traits>

#include "capi/options.h"
#include "capi/plan.h"

using namespace tenfold;

namespace {

// A view, with the name of its parameter for errors.
struct NamedView {
  const char* name;
  const tenfold_view* view;
};
#define NAMED(view) (NamedView{#view, view})

struct AxisList {
  const std::int64_t* axes;
  std::int32_t count;
};

// A call that is passed on to a function of C++. Its arguments are `given` in that function's
// order, and each is read as the type that it wants.
class Request : public capi::Call {
 public:
  using Call::Call;

  template <class Answer, class... Wanted, class... Given>
  Answer ask(Answer (*function)(Wanted...) noexcept, const Given&... given) {
    return function(read_as<std::remove_cvref_t<Wanted>>(given)...);
  }

  // Writes the layout that `function` returns to `out`, if all goes well.
  template <class Function, class... Given>
  tenfold_status describe(tenfold_view* out, Function function, const Given&... given) {
    const Result<Layout> result = ask(function, given...);
    require("out", out);
    if (finish(result.error()) == TENFOLD_OK) *out = capi::result_view(*result);
    return status();
  }

  // Makes `plan` hold what `planner` returns, or nothing after an error.
  template <class Planner, class... Given>
  tenfold_status fill(tenfold_plan* plan, Planner planner, const Given&... given) {
    if (plan == nullptr) return fail(TENFOLD_INVALID_ARGUMENT, "plan is null");
    using Planned = decltype(ask(planner, given...));
    const Planned& planned = *new (&plan->held.emplace<Planned>()) Planned(ask(planner, given...));
    plan->workspace_bytes = finish(planned.error()) == TENFOLD_OK ? planned->workspace_bytes() : 0;
    if (!ok()) plan->held.emplace<std::monostate>();
    return status();
  }

  // For a result that no option changes yet.
  template <class Options>
  Request& checking(const Options* options) {
    options_of(*this, options);
    return *this;
  }

 private:
  template <class Wanted, class Given>
  Wanted read_as(const Given& given) {
    if constexpr (std::is_same_v<Wanted, Layout>) {
      return layout(given.name, given.view);
    } else if constexpr (std::is_same_v<Wanted, Axes>) {
      return axes(given.axes, given.count);
    } else if constexpr (std::is_same_v<Wanted, std::optional<std::int64_t>>) {
      return given == TENFOLD_FLATTEN ? kFlatten : Wanted(given);
    } else if constexpr (std::is_enum_v<Wanted>) {
      return enumerator<Wanted>("op", given);
    } else if constexpr (std::is_same_v<Wanted, Bins>) {
      require("bins", given);
      return converted(*this, read("bins", given));
    } else if constexpr (std::is_pointer_v<Given>) {
      return options_of(*this, given);
    } else {
      return given;
    }
  }
};

}  // namespace

tenfold_status tenfold_reduce_result(tenfold_op op, const tenfold_view* in, const int64_t* axes,
                                     int32_t axis_count, const tenfold_reduce_options* options,
                                     tenfold_view* out) {
  return Request(__func__).describe(out, reduce_result, op, NAMED(in), AxisList{axes, axis_count},
                                    options);
}

tenfold_status tenfold_plan_reduce(tenfold_plan* plan, tenfold_op op, const tenfold_view* in,
                                   const tenfold_view* out, const int64_t* axes, int32_t axis_count,
                                   const tenfold_reduce_options* options) {
  return Request(__func__).fill(plan, plan_reduce, op, NAMED(in), NAMED(out),
                                AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_sum_to_shape_result(const tenfold_view* in, const int64_t* shape,
                                           int32_t rank, const tenfold_reduce_options* options,
                                           tenfold_view* out) {
  Request call(__func__);
  if (!call.require_list("shape", shape, "rank", rank, TENFOLD_MAX_RANK)) return call.status();
  const Dims extents(shape, static_cast<std::size_t>(rank));
  return call.describe(out, sum_to_shape_result, NAMED(in), extents, options);
}

tenfold_status tenfold_plan_sum_to_shape(tenfold_plan* plan, const tenfold_view* in,
                                         const tenfold_view* out,
                                         const tenfold_reduce_options* options) {
  return Request(__func__).fill(plan, plan_sum_to_shape, NAMED(in), NAMED(out), options);
}

tenfold_status tenfold_stats_results(const tenfold_op* ops, int32_t op_count,
                                     const tenfold_view* in, const int64_t* axes,
                                     int32_t axis_count, const tenfold_reduce_options* options,
                                     tenfold_view* out) {
  Request call(__func__);
  const Ops listed = call.ops(ops, op_count);
  call.require("out", out);
  std::array<Layout, kMaxStats> room;
  const std::span results(room.data(), listed.size());
  call.finish(
      call.ask(stats_results, listed, NAMED(in), AxisList{axes, axis_count}, options, results));
  if (call.ok()) std::ranges::transform(results, out, capi::result_view);
  return call.status();
}

tenfold_status tenfold_plan_stats(tenfold_plan* plan, const tenfold_op* ops, int32_t op_count,
                                  const tenfold_view* in, const tenfold_view* out,
                                  const int64_t* axes, int32_t axis_count,
                                  const tenfold_reduce_options* options) {
  Request call(__func__);
  const Ops listed = call.ops(ops, op_count);
  std::array<Layout, kMaxStats> room;
  const std::span outs(room.data(), listed.size());
  for (std::size_t i = 0; i < outs.size() && call.ok(); ++i) outs[i] = call.layout("out", out + i);
  return call.fill(plan, plan_stats, listed, NAMED(in), outs, AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_sum_product_result(const tenfold_view* in, const tenfold_view* other,
                                          const int64_t* axes, int32_t axis_count,
                                          const tenfold_sum_product_options* options,
                                          tenfold_view* out) {
  return Request(__func__).describe(out, sum_product_result, NAMED(in), NAMED(other),
                                    AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_plan_sum_product(tenfold_plan* plan, const tenfold_view* in,
                                        const tenfold_view* other, const tenfold_view* out,
                                        const int64_t* axes, int32_t axis_count,
                                        const tenfold_sum_product_options* options) {
  return Request(__func__).fill(plan, plan_sum_product, NAMED(in), NAMED(other), NAMED(out),
                                AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_quantized_reduce_result(tenfold_op op, const tenfold_view* in,
                                               const int64_t* axes, int32_t axis_count,
                                               const tenfold_quantized_options* options,
                                               tenfold_view* out) {
  return Request(__func__).describe(out, quantized_reduce_result, op, NAMED(in),
                                    AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_plan_quantized_reduce(tenfold_plan* plan, tenfold_op op,
                                             const tenfold_view* in, double scale,
                                             int32_t zero_point, const tenfold_view* out,
                                             const int64_t* axes, int32_t axis_count,
                                             const tenfold_quantized_options* options) {
  return Request(__func__).fill(plan, plan_quantized_reduce, op, NAMED(in),
                                Quantization{scale, zero_point}, NAMED(out),
                                AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_group_reduce_result(tenfold_op op, const tenfold_view* in,
                                           const tenfold_view* indices, int64_t num_groups,
                                           const int64_t* axes, int32_t axis_count,
                                           const tenfold_group_options* options,
                                           tenfold_view* out) {
  return Request(__func__).describe(out, group_reduce_result, op, NAMED(in), NAMED(indices),
                                    num_groups, AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_plan_group_reduce(tenfold_plan* plan, tenfold_op op, const tenfold_view* in,
                                         const tenfold_view* indices, const tenfold_view* out,
                                         int64_t num_groups, const int64_t* axes,
                                         int32_t axis_count, const tenfold_group_options* options) {
  return Request(__func__).fill(plan, plan_group_reduce, op, NAMED(in), NAMED(indices), NAMED(out),
                                num_groups, AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_take_result(const tenfold_view* in, const tenfold_view* indices,
                                   int64_t axis, const tenfold_take_options* options,
                                   tenfold_view* out) {
  return Request(__func__).checking(options).describe(out, take_result, NAMED(in), NAMED(indices),
                                                      axis);
}

tenfold_status tenfold_plan_take(tenfold_plan* plan, const tenfold_view* in,
                                 const tenfold_view* indices, const tenfold_view* out, int64_t axis,
                                 const tenfold_take_options* options) {
  return Request(__func__).fill(plan, plan_take, NAMED(in), NAMED(indices), NAMED(out), axis,
                                options);
}

tenfold_status tenfold_take_along_axis_result(const tenfold_view* in, const tenfold_view* indices,
                                              int64_t axis, const tenfold_take_options* options,
                                              tenfold_view* out) {
  return Request(__func__).checking(options).describe(out, take_along_axis_result, NAMED(in),
                                                      NAMED(indices), axis);
}

tenfold_status tenfold_plan_take_along_axis(tenfold_plan* plan, const tenfold_view* in,
                                            const tenfold_view* indices, const tenfold_view* out,
                                            int64_t axis, const tenfold_take_options* options) {
  return Request(__func__).fill(plan, plan_take_along_axis, NAMED(in), NAMED(indices), NAMED(out),
                                axis, options);
}

tenfold_status tenfold_gather_nd_result(const tenfold_view* in, const tenfold_view* indices,
                                        int64_t batch_dims, const tenfold_take_options* options,
                                        tenfold_view* out) {
  return Request(__func__).checking(options).describe(out, gather_nd_result, NAMED(in),
                                                      NAMED(indices), batch_dims);
}

tenfold_status tenfold_plan_gather_nd(tenfold_plan* plan, const tenfold_view* in,
                                      const tenfold_view* indices, const tenfold_view* out,
                                      int64_t batch_dims, const tenfold_take_options* options) {
  return Request(__func__).fill(plan, plan_gather_nd, NAMED(in), NAMED(indices), NAMED(out),
                                batch_dims, options);
}

tenfold_status tenfold_plan_scatter_reduce(tenfold_plan* plan, tenfold_scatter_op op,
                                           const tenfold_view* in, const tenfold_view* indices,
                                           const tenfold_view* out, int64_t axis,
                                           const tenfold_scatter_options* options) {
  return Request(__func__).fill(plan, plan_scatter_reduce, op, NAMED(out), NAMED(indices),
                                NAMED(in), axis, options);
}

tenfold_status tenfold_plan_scatter_along_axis(tenfold_plan* plan, tenfold_scatter_op op,
                                               const tenfold_view* in, const tenfold_view* indices,
                                               const tenfold_view* out, int64_t axis,
                                               const tenfold_scatter_options* options) {
  return Request(__func__).fill(plan, plan_scatter_along_axis, op, NAMED(out), NAMED(indices),
                                NAMED(in), axis, options);
}

tenfold_status tenfold_plan_scatter_nd(tenfold_plan* plan, tenfold_scatter_op op,
                                       const tenfold_view* in, const tenfold_view* indices,
                                       const tenfold_view* out,
                                       const tenfold_scatter_options* options) {
  return Request(__func__).fill(plan, plan_scatter_nd, op, NAMED(out), NAMED(indices), NAMED(in),
                                options);
}

tenfold_status tenfold_take_gradient_result(const tenfold_view* in, const tenfold_view* indices,
                                            int64_t extent, int64_t axis,
                                            const tenfold_take_gradient_options* options,
                                            tenfold_view* out) {
  return Request(__func__).checking(options).describe(out, take_gradient_result, NAMED(in),
                                                      NAMED(indices), extent, axis);
}

tenfold_status tenfold_plan_take_gradient(tenfold_plan* plan, const tenfold_view* in,
                                          const tenfold_view* indices, const tenfold_view* out,
                                          int64_t axis,
                                          const tenfold_take_gradient_options* options) {
  return Request(__func__).fill(plan, plan_take_gradient, NAMED(in), NAMED(indices), NAMED(out),
                                axis, options);
}

tenfold_status tenfold_sparse_take_gradient_result(const tenfold_view* in,
                                                   const tenfold_view* indices, int64_t extent,
                                                   int64_t axis,
                                                   const tenfold_take_gradient_options* options,
                                                   tenfold_view* rows, tenfold_view* out) {
  Request call(__func__);
  call.checking(options).require("rows", rows);
  call.require("out", out);
  const auto result =
      call.ask(sparse_take_gradient_result, NAMED(in), NAMED(indices), extent, axis);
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
  Request call(__func__);
  const SparseLayouts outs = {call.layout("rows", rows), call.layout("out", out)};
  return call.fill(plan, plan_sparse_take_gradient, NAMED(in), NAMED(indices), outs, extent, axis,
                   options);
}

tenfold_status tenfold_embedding_bag_result(tenfold_op op, const tenfold_view* in,
                                            const tenfold_view* indices,
                                            const tenfold_embedding_bag_options* options,
                                            tenfold_view* out) {
  return Request(__func__).describe(out, embedding_bag_result, op, NAMED(in), NAMED(indices),
                                    options);
}

tenfold_status tenfold_plan_embedding_bag(tenfold_plan* plan, tenfold_op op, const tenfold_view* in,
                                          const tenfold_view* indices, const tenfold_view* out,
                                          const tenfold_embedding_bag_options* options) {
  return Request(__func__).fill(plan, plan_embedding_bag, op, NAMED(in), NAMED(indices), NAMED(out),
                                options);
}

tenfold_status tenfold_quantile_result(const tenfold_view* in, const tenfold_view* levels,
                                       const int64_t* axes, int32_t axis_count,
                                       const tenfold_quantile_options* options, tenfold_view* out) {
  return Request(__func__).describe(out, quantile_result, NAMED(in), NAMED(levels),
                                    AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_plan_quantile(tenfold_plan* plan, const tenfold_view* in,
                                     const tenfold_view* levels, const tenfold_view* out,
                                     const int64_t* axes, int32_t axis_count,
                                     const tenfold_quantile_options* options) {
  return Request(__func__).fill(plan, plan_quantile, NAMED(in), NAMED(levels), NAMED(out),
                                AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_group_quantile_result(const tenfold_view* in, const tenfold_view* levels,
                                             const tenfold_view* indices, int64_t num_groups,
                                             const int64_t* axes, int32_t axis_count,
                                             const tenfold_quantile_options* options,
                                             tenfold_view* out) {
  return Request(__func__).describe(out, group_quantile_result, NAMED(in), NAMED(levels),
                                    NAMED(indices), num_groups, AxisList{axes, axis_count},
                                    options);
}

tenfold_status tenfold_plan_group_quantile(tenfold_plan* plan, const tenfold_view* in,
                                           const tenfold_view* levels, const tenfold_view* indices,
                                           const tenfold_view* out, int64_t num_groups,
                                           const int64_t* axes, int32_t axis_count,
                                           const tenfold_quantile_options* options) {
  return Request(__func__).fill(plan, plan_group_quantile, NAMED(in), NAMED(levels), NAMED(indices),
                                NAMED(out), num_groups, AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_top_k_result(const tenfold_view* in, int64_t k, int64_t axis,
                                    const tenfold_top_k_options* options, tenfold_view* out) {
  return Request(__func__).describe(out, top_k_result, NAMED(in), k, axis, options);
}

tenfold_status tenfold_plan_top_k(tenfold_plan* plan, const tenfold_view* in,
                                  const tenfold_view* out, const tenfold_view* out_indices,
                                  int64_t k, int64_t axis, const tenfold_top_k_options* options) {
  return Request(__func__).fill(plan, plan_top_k, NAMED(in), NAMED(out), NAMED(out_indices), k,
                                axis, options);
}

tenfold_status tenfold_window_result(tenfold_window_op op, const tenfold_view* in, int64_t window,
                                     int64_t axis, const tenfold_window_options* options,
                                     tenfold_view* out) {
  return Request(__func__).describe(out, window_result, op, NAMED(in), window, axis, options);
}

tenfold_status tenfold_plan_window(tenfold_plan* plan, tenfold_window_op op, const tenfold_view* in,
                                   const tenfold_view* out, int64_t window, int64_t axis,
                                   const tenfold_window_options* options) {
  return Request(__func__).fill(plan, plan_window, op, NAMED(in), NAMED(out), window, axis,
                                options);
}

tenfold_status tenfold_scan_result(tenfold_scan_op op, const tenfold_view* in, int64_t axis,
                                   const tenfold_scan_options* options, tenfold_view* out) {
  return Request(__func__).describe(out, scan_result, op, NAMED(in), axis, options);
}

tenfold_status tenfold_plan_scan(tenfold_plan* plan, tenfold_scan_op op, const tenfold_view* in,
                                 const tenfold_view* out, int64_t axis,
                                 const tenfold_scan_options* options) {
  return Request(__func__).fill(plan, plan_scan, op, NAMED(in), NAMED(out), axis, options);
}

tenfold_status tenfold_normalize_result(tenfold_normalize_op op, const tenfold_view* in,
                                        int64_t axis, const tenfold_normalize_options* options,
                                        tenfold_view* out) {
  return Request(__func__).describe(out, normalize_result, op, NAMED(in), axis, options);
}

tenfold_status tenfold_plan_normalize(tenfold_plan* plan, tenfold_normalize_op op,
                                      const tenfold_view* in, const tenfold_view* out, int64_t axis,
                                      const tenfold_normalize_options* options) {
  return Request(__func__).fill(plan, plan_normalize, op, NAMED(in), NAMED(out), axis, options);
}

tenfold_status tenfold_plan_normalize_gradient(tenfold_plan* plan, tenfold_normalize_op op,
                                               const tenfold_view* in, const tenfold_view* other,
                                               const tenfold_view* out, int64_t axis,
                                               const tenfold_normalize_gradient_options* options) {
  return Request(__func__).fill(plan, plan_normalize_gradient, op, NAMED(in), NAMED(other),
                                NAMED(out), axis, options);
}

tenfold_status tenfold_copy_result(const tenfold_view* in, tenfold_view* out) {
  return Request(__func__).describe(out, copy_result, NAMED(in));
}

tenfold_status tenfold_plan_copy(tenfold_plan* plan, const tenfold_view* in,
                                 const tenfold_view* out) {
  return Request(__func__).fill(plan, plan_copy, NAMED(in), NAMED(out));
}

tenfold_status tenfold_pair_result(tenfold_pair_op op, const tenfold_view* in,
                                   const tenfold_view* other, const int64_t* axes,
                                   int32_t axis_count, const tenfold_pair_options* options,
                                   tenfold_view* out) {
  return Request(__func__).describe(out, pair_result, op, NAMED(in), NAMED(other),
                                    AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_plan_pair(tenfold_plan* plan, tenfold_pair_op op, const tenfold_view* in,
                                 const tenfold_view* other, const tenfold_view* out,
                                 const int64_t* axes, int32_t axis_count,
                                 const tenfold_pair_options* options) {
  return Request(__func__).fill(plan, plan_pair, op, NAMED(in), NAMED(other), NAMED(out),
                                AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_histogram_result(const tenfold_view* in, const tenfold_bins* bins,
                                        const int64_t* axes, int32_t axis_count,
                                        const tenfold_histogram_options* options,
                                        tenfold_view* out) {
  return Request(__func__).describe(out, histogram_result, NAMED(in), bins,
                                    AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_plan_histogram(tenfold_plan* plan, const tenfold_view* in,
                                      const tenfold_view* out, const tenfold_bins* bins,
                                      const int64_t* axes, int32_t axis_count,
                                      const tenfold_histogram_options* options) {
  return Request(__func__).fill(plan, plan_histogram, NAMED(in), NAMED(out), bins,
                                AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_histogram2d_result(const tenfold_view* in, const tenfold_view* other,
                                          const tenfold_bins* bins, const tenfold_bins* other_bins,
                                          const tenfold_histogram_options* options,
                                          tenfold_view* out) {
  return Request(__func__).describe(out, histogram2d_result, NAMED(in), NAMED(other), bins,
                                    other_bins, options);
}

tenfold_status tenfold_plan_histogram2d(tenfold_plan* plan, const tenfold_view* in,
                                        const tenfold_view* other, const tenfold_view* out,
                                        const tenfold_bins* bins, const tenfold_bins* other_bins,
                                        const tenfold_histogram_options* options) {
  return Request(__func__).fill(plan, plan_histogram2d, NAMED(in), NAMED(other), NAMED(out), bins,
                                other_bins, options);
}

tenfold_status tenfold_bincount_result(const tenfold_view* in, int64_t length,
                                       const tenfold_histogram_options* options,
                                       tenfold_view* out) {
  return Request(__func__).describe(out, bincount_result, NAMED(in), length, options);
}

tenfold_status tenfold_plan_bincount(tenfold_plan* plan, const tenfold_view* in,
                                     const tenfold_view* out, int64_t length,
                                     const tenfold_histogram_options* options) {
  return Request(__func__).fill(plan, plan_bincount, NAMED(in), NAMED(out), length, options);
}

tenfold_status tenfold_pointwise_result(tenfold_binary_op op, const tenfold_view* in,
                                        const tenfold_view* other,
                                        const tenfold_pointwise_options* options,
                                        tenfold_view* out) {
  return Request(__func__).checking(options).describe(out, pointwise_result, op, NAMED(in),
                                                      NAMED(other));
}

tenfold_status tenfold_plan_pointwise(tenfold_plan* plan, tenfold_binary_op op,
                                      const tenfold_view* in, const tenfold_view* other,
                                      const tenfold_view* out,
                                      const tenfold_pointwise_options* options) {
  return Request(__func__).fill(plan, plan_pointwise, op, NAMED(in), NAMED(other), NAMED(out),
                                options);
}

tenfold_status tenfold_experimental_cuda_available(void) {
  return Request(__func__).finish(capi::gpu::available());
}

tenfold_status tenfold_experimental_cuda_plan_reduce(tenfold_plan* plan, tenfold_op op,
                                                     const tenfold_view* in,
                                                     const tenfold_view* out, const int64_t* axes,
                                                     int32_t axis_count,
                                                     const tenfold_reduce_options* options) {
  return Request(__func__).fill(plan, capi::gpu::plan_reduce, op, NAMED(in), NAMED(out),
                                AxisList{axes, axis_count}, options);
}

tenfold_status tenfold_experimental_cuda_plan_take(tenfold_plan* plan, const tenfold_view* in,
                                                   const tenfold_view* indices,
                                                   const tenfold_view* out, int64_t axis,
                                                   const tenfold_take_options* options) {
  return Request(__func__).fill(plan, capi::gpu::plan_take, NAMED(in), NAMED(indices), NAMED(out),
                                axis, options);
}

tenfold_status tenfold_experimental_cuda_plan_pointwise(tenfold_plan* plan, tenfold_binary_op op,
                                                        const tenfold_view* in,
                                                        const tenfold_view* other,
                                                        const tenfold_view* out,
                                                        const tenfold_pointwise_options* options) {
  return Request(__func__).fill(plan, capi::gpu::plan_pointwise, op, NAMED(in), NAMED(other),
                                NAMED(out), options);
}
