#include <cctype>
#include <string>

#include "calls/running.h"
#include "memory_order.h"
#include "operations.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

nb::object reduce(std::uint8_t number, nb::handle a, nb::handle axis, nb::handle dtype,
                  nb::handle out, nb::handle keepdims, nb::handle given_where,
                  nb::handle accumulate, nb::handle threads, nb::handle initial, nb::handle exact,
                  nb::handle given_weights, nb::handle given_mean, nb::handle ddof,
                  nb::handle correction, nb::handle last, nb::handle fill_value, nb::handle ord) {
  const auto op = static_cast<Op>(number);
  const char* name = name_of(op);
  if (name == nullptr) raise(PyExc_ValueError, "%d is not a reduction", number);
  const NumpyArray in = NumpyArray::input(name, a);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const OptionalArray weights(name, given_weights);
  const OptionalArray mean(name, given_mean);
  ReduceOptions options = options_from(name, {.dtype = dtype,
                                              .keepdims = keepdims,
                                              .accumulate = accumulate,
                                              .initial = initial,
                                              .exact = exact,
                                              .ddof = ddof,
                                              .correction = correction,
                                              .last = last,
                                              .fill_value = fill_value,
                                              .ord = ord});
  options.where = where.layout();
  options.invert_where = where.inverted();
  options.weights = weights.layout();
  options.mean = mean.layout();
  const PoolExecutor executor = executor_from(name, threads);

  const auto allocate = [&] {
    const Result<Layout> result = reduce_result(op, in.layout(), axes, options);
    check(name, result.error());
    const Weights order = reduction_weights(in.layout(), axes, options.keepdims);
    return NumpyArray::allocate(*result, descr_of(result->dtype()), order.data());
  };
  const auto args_of = [](const OperandData& data, void* into) {
    return ReduceArgs{data[0], into, data[1], data[2], data[3]};
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan_reduce(op, in.layout(), into.layout(), axes, options),
                          {&in, where.array(), weights.array(), mean.array()}, into, args_of,
                          executor, bytes_of(in) + bytes_of(into), stop_unless(options.accumulate));
  };
  return into_given_or_new(name, out, options.accumulate, allocate, compute);
}

// The means of what a mask leaves, and whether it leaves anything of each slice, for one read.
nb::object masked_mean(nb::handle a, nb::handle axis, nb::handle dtype, nb::handle keepdims,
                       nb::handle given_where, nb::handle threads, nb::handle exact) {
  const char* name = "mean";
  const NumpyArray in = NumpyArray::input(name, a);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  const OptionalArray where = OptionalArray::mask(name, given_where);
  ReduceOptions options =
      options_from(name, {.dtype = dtype, .keepdims = keepdims, .exact = exact});
  options.where = where.layout();
  options.invert_where = where.inverted();
  const PoolExecutor executor = executor_from(name, threads);

  const Result<Layout> result = reduce_result(Op::kMean, in.layout(), axes, options);
  check(name, result.error());
  const Weights order = reduction_weights(in.layout(), axes, options.keepdims);
  const NumpyArray means = NumpyArray::allocate(*result, descr_of(result->dtype()), order.data());
  const NumpyArray any = NumpyArray::allocate(Layout(DType::kBool, result->shape()),
                                              descr_of(DType::kBool), order.data());
  options.counts = &any.layout();
  const auto compute = [&](const NumpyArray& into) {
    return run(
        plan_reduce(Op::kMean, in.layout(), into.layout(), axes, options),
        ReduceArgs{
            .in = in.data(), .out = into.data(), .where = where.input(), .counts = any.data()},
        executor, bytes_of(in) + bytes_of(into));
  };
  check(name, compute_into(compute, means));
  return nb::make_tuple(means.result(), any.object());
}

}  // namespace

void bind_reductions(nb::module_& module) {
  const nb::dict numbers;
  for (std::uint8_t number = 0; name_of(static_cast<Op>(number)) != nullptr; ++number) {
    std::string name = name_of(static_cast<Op>(number));
    numbers[name.c_str()] = number;
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    module.attr(name.c_str()) = number;
  }
  module.attr("REDUCTIONS") = numbers;
  nb::class_<Unless>(module, "Unless").def(nb::init<nb::object>()).def_ro("mask", &Unless::mask);
  const auto any = nb::arg().none();
  module.def("masked_mean", masked_mean, any, any, any, any, any, any, any);
  module.def("reduce", reduce, nb::arg(), any, any, any, any, any, any, any, any,
             keyword("initial"), keyword("exact"), keyword("weights"), keyword("mean"),
             keyword("ddof"), keyword("correction"), keyword("last"), keyword("fill_value"),
             keyword("ord"));
}

}  // namespace tenfold::python
