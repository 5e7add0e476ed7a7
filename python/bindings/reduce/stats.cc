#include "tenfold/stats.h"

#include <memory>

#include "binding.h"
#include "calls/running.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

// A new array for each reduction.
struct Outputs {
  Outputs(const char* name, std::span<const Op> ops, const NumpyArray& in, const Axes& axes,
          const ReduceOptions& options)
      : layouts(ops.size()) {
    check(name, stats_results(ops, in.layout(), axes, options, layouts));
    arrays.reserve(ops.size());
    for (Layout& layout : layouts) {
      arrays.push_back(allocate_reduced(name, layout, in.layout(), axes, options.keepdims));
      layout = arrays.back().layout();
      bytes += bytes_of(arrays.back());
    }
  }

  std::vector<Layout> layouts;
  std::vector<NumpyArray> arrays;
  std::int64_t bytes = 0;
};

// The plan is too large for a small stack, where make_shared would build it first.
std::shared_ptr<const Result<StatsPlan>> plan_on_heap(std::span<const Op> ops, const NumpyArray& in,
                                                      const Outputs& outputs, const Axes& axes,
                                                      const ReduceOptions& options) {
  // NOLINTNEXTLINE(modernize-make-shared)
  return std::shared_ptr<const Result<StatsPlan>>(
      new Result<StatsPlan>(plan_stats(ops, in.layout(), outputs.layouts, axes, options)));
}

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
  const Threads executor = executor_from(name, threads);

  const Outputs outputs(name, ops, in, axes, options);
  std::vector<Output> outs;
  outs.reserve(ops.size());
  for (const NumpyArray& array : outputs.arrays) outs.emplace_back(array.data());
  const StatsArgs args = {in.data(), outs, given.where.input(), given.weights.input()};
  check(name, run(*plan_on_heap(ops, in, outputs, axes, options), args, executor,
                  bytes_of(in) + outputs.bytes));
  return results_of(outputs.arrays);
}

// As `stats` of the two, but it may be replayed.
nb::object minmax(nb::handle a, nb::handle axis, nb::handle keepdims, nb::handle initial,
                  nb::handle where, nb::handle threads) {
  const char* name = "minmax";
  static constexpr std::array kEnds = {Op::kMin, Op::kMax};
  const NumpyArray in = NumpyArray::input(name, a);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  const ReduceSettings given(name, {.keepdims = keepdims, .where = where, .initial = initial});
  const Threads executor = executor_from(name, threads);
  const Outputs outputs(name, kEnds, in, axes, given.options);
  const std::int64_t traffic = bytes_of(in) + outputs.bytes;

  const auto rerun = [=, plan = plan_on_heap(kEnds, in, outputs, axes, given.options)](
                         const OperandData& data, void* pair) {
    const PairData& into = *static_cast<const PairData*>(pair);
    const std::array<Output, 2> outs = {Output(into[0]), Output(into[1])};
    return run(*plan, StatsArgs{data[0], outs, data[1]}, executor, traffic,
               stop_unless(traffic <= kMostReplayedBytes));
  };
  const Operands operands = {&in, given.where.array()};
  const NumpyArray& least = outputs.arrays[0];
  const NumpyArray& greatest = outputs.arrays[1];
  if (traffic <= kMostReplayedBytes && is_recording()) record_plan(name, operands, least, rerun);
  PairData pair = {least.data(), greatest.data()};
  check(name, rerun(data_of(operands), &pair));
  return record_pair(least, greatest, nb::make_tuple(least.result(), greatest.result()));
}

TENFOLD_BIND(stats);
TENFOLD_BIND(minmax);

}  // namespace
}  // namespace tenfold::python
