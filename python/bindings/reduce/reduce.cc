#include "binding.h"
#include "calls/running.h"
#include "reduce/keywords.h"

namespace tenfold::python {
namespace {

nb::object reduce(std::uint8_t number, nb::handle a, nb::handle axis, nb::handle dtype,
                  nb::handle out, nb::handle keepdims, nb::handle where, nb::handle accumulate,
                  nb::handle threads, nb::handle initial, nb::handle exact, nb::handle weights,
                  nb::handle mean, nb::handle ddof, nb::handle correction, nb::handle last,
                  nb::handle fill_value, nb::handle ord) {
  const auto op = static_cast<Op>(number);
  const char* name = name_of(op);
  if (name == nullptr) raise(PyExc_ValueError, "%d is not a reduction", number);
  const NumpyArray in = NumpyArray::input(name, a);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  const ReduceSettings given(name, {keepdims, accumulate, where, weights, mean, dtype, ddof, exact,
                                    initial, ord, last, fill_value, correction});
  const ReduceOptions& options = given.options;
  const Threads executor = executor_from(name, threads);

  const auto allocate = [&] {
    return allocate_reduced(name, reduce_result(op, in.layout(), axes, options), in.layout(), axes,
                            options.keepdims);
  };
  const auto args_of = [](const OperandData& data, void* into) {
    return ReduceArgs{data[0], into, data[1], data[2], data[3]};
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan_reduce(op, in.layout(), into.layout(), axes, options),
                          {&in, given.where.array(), given.weights.array(), given.mean.array()},
                          into, args_of, executor, bytes_of(in) + bytes_of(into),
                          stop_unless(options.accumulate));
  };
  return into_given_or_new(name, out, options.accumulate, allocate, compute);
}

// The means of what a mask leaves, and whether it leaves anything of each slice, for one read.
nb::object masked_mean(nb::handle a, nb::handle axis, nb::handle dtype, nb::handle keepdims,
                       nb::handle where, nb::handle threads, nb::handle exact) {
  const char* name = "mean";
  const NumpyArray in = NumpyArray::input(name, a);
  const Axes axes = axes_from(name, axis, in.layout().rank());
  ReduceSettings given(name,
                       {.keepdims = keepdims, .where = where, .dtype = dtype, .exact = exact});
  ReduceOptions& options = given.options;
  const Threads executor = executor_from(name, threads);

  const auto allocate = [&](const Result<Layout>& result) {
    return allocate_reduced(name, result, in.layout(), axes, options.keepdims);
  };
  const NumpyArray means = allocate(reduce_result(Op::kMean, in.layout(), axes, options));
  const NumpyArray any = allocate(Layout(DType::kBool, means.layout().shape()));
  options.counts = &any.layout();
  const auto compute = [&](const NumpyArray& into) {
    const ReduceArgs args = {
        .in = in.data(), .out = into.data(), .where = given.where.input(), .counts = any.data()};
    return run(plan_reduce(Op::kMean, in.layout(), into.layout(), axes, options), args, executor,
               bytes_of(in) + bytes_of(into));
  };
  check(name, compute_into(compute, means));
  return nb::make_tuple(means.result(), any.object());
}

// For each row of the list: its name in C++, and its last columns as they are written there.
nb::list reduction_rows() {
  nb::list rows;
#define TENFOLD_ROW(number, c_name, cpp_name, helper, ...) \
  rows.append(nb::make_tuple(#cpp_name, #__VA_ARGS__));
  TENFOLD_REDUCTIONS(TENFOLD_ROW, TENFOLD_ROW)
#undef TENFOLD_ROW
  return rows;
}

TENFOLD_BIND(masked_mean);

const Binding reductions([](nb::module_& module) {
  const nb::dict numbers;
  for (const Op op : kEveryOp) numbers[name_of(op)] = static_cast<int>(op);
  module.attr("REDUCTIONS") = numbers;
  module.attr("REDUCTION_ROWS") = reduction_rows();
  nb::class_<Unless>(module, "Unless").def(nb::init<nb::object>()).def_ro("mask", &Unless::mask);
  define<reduce>(module, "reduce",
                 std::array{"initial", "exact", "weights", "mean", "ddof", "correction", "last",
                            "fill_value", "ord"});
});

}  // namespace
}  // namespace tenfold::python
