#include "tenfold/group_reduce.h"

#include <algorithm>

#include "binding.h"
#include "calls/running.h"
#include "reduce/group_count.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

nb::object group_reduce(nb::handle a, nb::handle given_labels, nb::handle given_op,
                        nb::handle num_groups, nb::handle axis, nb::handle out, nb::handle where,
                        nb::handle weights, nb::handle threads, const nb::tuple& given_options) {
  const NumpyArray in = NumpyArray::input(kGroupName, a);
  const NumpyArray labels = NumpyArray::indices(kGroupName, given_labels);
  const Op op = op_from(kGroupName, given_op);
  const Axes axes = axes_from(kGroupName, axis);
  const ReduceKeywords keywords = {.where = where, .weights = weights};
  const GroupSettings given(kGroupName, keywords.with(given_options));
  const GroupOptions& options = given.for_groups;
  const PoolExecutor executor = executor_from(kGroupName, threads);
  const std::int64_t groups = group_count_from(num_groups, labels, executor);

  const auto allocate = [&] {
    return NumpyArray::allocate(
        kGroupName, group_reduce_result(op, in.layout(), labels.layout(), groups, axes, options));
  };
  const auto compute = [&](const NumpyArray& into) {
    return run(
        plan_group_reduce(op, in.layout(), labels.layout(), into.layout(), groups, axes, options),
        GroupArgs{in.data(), labels.data(), into.data(), given.weights.input(),
                  given.where.input()},
        executor, std::max({bytes_of(in), bytes_of(labels), bytes_of(into)}));
  };
  return into_given_or_new(kGroupName, out, false, allocate, compute);
}

TENFOLD_BIND(group_reduce);

}  // namespace
}  // namespace tenfold::python
