#include "tenfold/group_reduce.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "calls/running.h"
#include "operations.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

constexpr const char* kName = "group_reduce";

Op op_from(nb::handle op) {
  static const std::vector<const char*> names = [] {
    std::vector<const char*> all;
    while (const char* name = name_of(static_cast<Op>(all.size()))) all.push_back(name);
    return all;
  }();
  return static_cast<Op>(choice_from(kName, "op", op, names));
}

// One more than the largest label. In a frame of its own, which takes its plan off the stack again.
NB_NOINLINE std::int64_t count_groups(const NumpyArray& labels, const PoolExecutor& executor) {
  // Planning refuses labels of any other type, in better words than `max` would.
  if (labels.layout().size() == 0 || !PyDataType_ISINTEGER(labels.descr())) return 0;
  const bool is_unsigned = PyDataType_ISUNSIGNED(labels.descr());
  const Layout scalar(is_unsigned ? DType::kUInt64 : DType::kInt64, {});
  std::int64_t largest = 0;
  check(kName, run(plan_reduce(Op::kMax, labels.layout(), scalar, Axes::all()),
                   ReduceArgs{labels.data(), &largest}, executor, bytes_of(labels)));
  if (largest == std::numeric_limits<std::int64_t>::max() || (is_unsigned && largest < 0)) {
    raise(PyExc_ValueError, "%s: label %llu would need more groups than an array can hold", kName,
          static_cast<unsigned long long>(largest));
  }
  return std::max<std::int64_t>(largest + 1, 0);
}

nb::object group_reduce(nb::handle a, nb::handle given_labels, nb::handle given_op,
                        nb::handle num_groups, nb::handle axis, nb::handle fill_value,
                        nb::handle given_weights, nb::handle dtype, nb::handle ddof,
                        nb::handle exact, nb::handle last, nb::handle ord, nb::handle out,
                        nb::handle threads, nb::handle given_where) {
  const NumpyArray in = NumpyArray::input(kName, a);
  const NumpyArray labels = NumpyArray::indices(kName, given_labels);
  const Op op = op_from(given_op);
  const Axes axes = axes_from(kName, axis);
  const OptionalArray weights(kName, given_weights);
  const OptionalArray where = OptionalArray::mask(kName, given_where);
  const ReduceOptions plain =
      options_from(kName, {.dtype = dtype, .exact = exact, .ddof = ddof, .last = last, .ord = ord});
  GroupOptions options = group_options_from(kName, plain, fill_value);
  options.weights = weights.layout();
  options.where = where.layout();
  options.invert_where = where.inverted();
  const PoolExecutor executor = executor_from(kName, threads);
  const std::int64_t groups = num_groups.is_none() ? count_groups(labels, executor)
                                                   : integer_from(kName, "num_groups", num_groups);

  const auto allocate = [&] {
    const Result<Layout> result =
        group_reduce_result(op, in.layout(), labels.layout(), groups, axes, options);
    check(kName, result.error());
    return NumpyArray::allocate(*result, descr_of(result->dtype()));
  };
  const auto compute = [&](const NumpyArray& into) {
    return run(
        plan_group_reduce(op, in.layout(), labels.layout(), into.layout(), groups, axes, options),
        GroupArgs{in.data(), labels.data(), into.data(), weights.input(), where.input()}, executor,
        std::max({bytes_of(in), bytes_of(labels), bytes_of(into)}));
  };
  return into_given_or_new(kName, out, false, allocate, compute);
}

}  // namespace

void bind_group_reduce(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("group_reduce", group_reduce, any, any, any, any, any, any, any, any, any, any, any,
             any, any, any, any);
}

}  // namespace tenfold::python
