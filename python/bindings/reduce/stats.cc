#include "tenfold/stats.h"

#include <memory>

#include "binding.h"
#include "calls/running.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

// `name` is the function that the user called.
nb::list stats(const char* name, const nb::tuple& numbers, nb::handle a, nb::handle axis,
               nb::handle keepdims, nb::handle where, nb::handle weights, nb::handle threads,
               const nb::tuple& given_options) {
  const std::vector<Op> ops = ops_from(numbers);
  const NumpyArray in = NumpyArray::input(name, a);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  const ReduceKeywords keywords = {.keepdims = keepdims, .where = where, .weights = weights};
  const ReduceSettings given(name, keywords.with(given_options));
  const ReduceOptions& options = given.options;
  const PoolExecutor executor = executor_from(name, threads);

  std::vector<Layout> layouts(ops.size());
  check(name, stats_results(ops, in.layout(), axes, options, layouts));
  std::vector<NumpyArray> arrays;
  std::vector<Output> outs;
  arrays.reserve(ops.size());
  outs.reserve(ops.size());
  std::int64_t traffic = bytes_of(in);
  for (Layout& layout : layouts) {
    const NumpyArray& array =
        arrays.emplace_back(allocate_reduced(name, layout, in.layout(), axes, options.keepdims));
    layout = array.layout();
    outs.emplace_back(array.data());
    traffic += bytes_of(array);
  }

  // The plan is too large for a small stack, where make_unique would build it first.
  const std::unique_ptr<const Result<StatsPlan>> plan(
      new Result<StatsPlan>(plan_stats(ops, in.layout(), layouts, axes, options)));
  const StatsArgs args = {in.data(), outs, given.where.input(), given.weights.input()};
  check(name, run(*plan, args, executor, traffic));
  return results_of(arrays);
}

TENFOLD_BIND(stats);

}  // namespace
}  // namespace tenfold::python
