#include "tenfold/group_reduce.h"

#include <algorithm>
#include <limits>

#include "binding.h"
#include "calls/running.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

constexpr const char* kGroupName = "group_reduce";

// One more than the largest label. In a frame of its own, which takes its plan off the stack again.
NB_NOINLINE std::int64_t count_groups(const NumpyArray& labels, const PoolExecutor& executor) {
  if (is_explaining())
    raise(PyExc_ValueError, "explain: pass num_groups, as finding it would read the labels");
  // Planning refuses labels of any other type, in better words than `max` would.
  if (labels.layout().size() == 0 || !PyDataType_ISINTEGER(labels.descr())) return 0;
  const bool is_unsigned = PyDataType_ISUNSIGNED(labels.descr());
  const Layout scalar(is_unsigned ? DType::kUInt64 : DType::kInt64, {});
  std::int64_t largest = 0;
  check(kGroupName, run(plan_reduce(Op::kMax, labels.layout(), scalar, Axes::all()),
                        ReduceArgs{labels.data(), &largest}, executor, bytes_of(labels)));
  if (largest == std::numeric_limits<std::int64_t>::max() || (is_unsigned && largest < 0)) {
    raise(PyExc_ValueError, "%s: label %llu would need more groups than an array can hold",
          kGroupName, static_cast<unsigned long long>(largest));
  }
  return std::max<std::int64_t>(largest + 1, 0);
}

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
  const std::int64_t groups = num_groups.is_none()
                                  ? count_groups(labels, executor)
                                  : integer_from(kGroupName, "num_groups", num_groups);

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
