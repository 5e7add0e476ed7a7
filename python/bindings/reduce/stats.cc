#include "tenfold/stats.h"

#include <memory>

#include "calls/running.h"
#include "memory_order.h"
#include "operations.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

// `name` is the function that the user called.
nb::list stats(const char* name, const nb::tuple& numbers, nb::handle a, nb::handle axis,
               nb::handle keepdims, nb::handle initial, nb::handle given_where, nb::handle threads,
               nb::handle dtype, nb::handle given_weights, nb::handle ddof, nb::handle exact,
               nb::handle ord, nb::handle last, nb::handle fill_value) {
  const std::vector<Op> ops = ops_from(numbers);
  const NumpyArray in = NumpyArray::input(name, a);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const OptionalArray weights(name, given_weights);
  ReduceOptions options = options_from(name, {.dtype = dtype,
                                              .keepdims = keepdims,
                                              .initial = initial,
                                              .exact = exact,
                                              .ddof = ddof,
                                              .last = last,
                                              .fill_value = fill_value,
                                              .ord = ord});
  options.where = where.layout();
  options.invert_where = where.inverted();
  options.weights = weights.layout();
  const PoolExecutor executor = executor_from(name, threads);

  std::vector<Layout> layouts(ops.size());
  check(name, stats_results(ops, in.layout(), axes, options, layouts));
  const Weights order = reduction_weights(in.layout(), axes, options.keepdims);
  std::vector<NumpyArray> arrays;
  std::vector<Output> outs;
  arrays.reserve(ops.size());
  outs.reserve(ops.size());
  std::int64_t traffic = bytes_of(in);
  for (Layout& layout : layouts) {
    const NumpyArray& array =
        arrays.emplace_back(NumpyArray::allocate(layout, descr_of(layout.dtype()), order.data()));
    layout = array.layout();
    outs.emplace_back(array.data());
    traffic += bytes_of(array);
  }

  // The plan is too large for a small stack, where make_unique would build it first.
  const std::unique_ptr<const Result<StatsPlan>> plan(
      new Result<StatsPlan>(plan_stats(ops, in.layout(), layouts, axes, options)));
  check(name,
        run(*plan, StatsArgs{in.data(), outs, where.input(), weights.input()}, executor, traffic));
  return results_of(arrays);
}

}  // namespace

void bind_stats(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("stats", stats, nb::arg(), nb::arg(), any, any, any, any, any, any, keyword("dtype"),
             keyword("weights"), keyword("ddof"), keyword("exact"), keyword("ord"), keyword("last"),
             keyword("fill_value"));
}

}  // namespace tenfold::python
