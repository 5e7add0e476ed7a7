#include "tenfold/group_reduce.h"

#include <algorithm>
#include <deque>
#include <vector>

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
  const Threads executor = executor_from(kGroupName, threads);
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

// Each of `wanted` is a reduction's name, its weights and its options.
nb::list group_stats(nb::handle a, nb::handle given_labels, const nb::list& wanted,
                     nb::handle num_groups, nb::handle axis, nb::handle where, nb::handle threads) {
  const NumpyArray in = NumpyArray::input(kGroupName, a);
  const NumpyArray labels = NumpyArray::indices(kGroupName, given_labels);
  const Axes axes = axes_from(kGroupName, axis);
  const Threads executor = executor_from(kGroupName, threads);
  const std::int64_t groups = group_count_from(num_groups, labels, executor);

  std::deque<GroupSettings> settings;
  std::vector<NumpyArray> results;
  std::vector<GroupPlan> plans;
  std::vector<Output> outs;
  GroupsArgs args = {in.data(), labels.data()};
  for (const nb::handle each : wanted) {
    const Op op = op_from(kGroupName, each[0]);
    const nb::object weights = each[1];
    const ReduceKeywords keywords = {.where = where, .weights = weights};
    const auto options = nb::cast<nb::tuple>(each[2]);
    const GroupSettings& given = settings.emplace_back(kGroupName, keywords.with(options));
    const NumpyArray& result = results.emplace_back(NumpyArray::allocate(
        kGroupName,
        group_reduce_result(op, in.layout(), labels.layout(), groups, axes, given.for_groups)));
    const Result<GroupPlan> plan = plan_group_reduce(
        op, in.layout(), labels.layout(), result.layout(), groups, axes, given.for_groups);
    check(kGroupName, plan.error());
    if (is_explaining()) stop_with(plan->explain());
    plans.push_back(*plan);
    outs.emplace_back(result.data());
    args.where = given.where.input();
    if (!weights.is_none()) args.weights = given.weights.input();
  }
  args.outs = outs;
  check(kGroupName,
        run_planned(GroupPlans(plans), args, executor, bytes_of(in) + bytes_of(labels)));
  return results_of(results);
}

TENFOLD_BIND(group_reduce);
TENFOLD_BIND(group_stats);

}  // namespace
}  // namespace tenfold::python
