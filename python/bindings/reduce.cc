#include <cctype>
#include <string>

#include "memory_order.h"
#include "operations.h"
#include "running.h"

namespace tenfold::python {
namespace {

nb::object reduce(std::uint8_t number, nb::handle a, nb::handle axis, nb::handle dtype,
                  nb::handle out, nb::handle keepdims, nb::handle accumulate, nb::handle threads,
                  nb::handle initial, nb::handle last, nb::handle ord) {
  const auto op = static_cast<Op>(number);
  const char* name = name_of(op);
  if (name == nullptr) raise(PyExc_ValueError, "%d is not a reduction", number);
  const NumpyArray in = NumpyArray::input(name, a);
  Axes axes = axes_from(name, axis);
  if (axes.listed().size() == 1 && names_the_scalar(in, axis, axes.listed()[0])) axes = Axes::all();
  const ReduceOptions options = {.keepdims = flag_from(keepdims),
                                 .accumulate = flag_from(accumulate),
                                 .last = flag_from(last),
                                 .ord = norm_order_from(ord),
                                 .initial = scalar_from(name, "initial", initial),
                                 .dtype = result_dtype_from(name, dtype)};
  const PoolExecutor executor = executor_from(name, threads);
  const auto compute = [&](const NumpyArray& into) {
    return run(plan_reduce(op, in.layout(), into.layout(), axes, options),
               ReduceArgs{in.data(), into.data()}, executor, bytes_of(in) + bytes_of(into));
  };
  if (!out.is_none()) return into_given(name, NumpyArray::output(name, out), compute);
  if (options.accumulate)
    raise(PyExc_ValueError, "%s: accumulate=True needs an out array to add to", name);

  const Result<Layout> result = reduce_result(op, in.layout(), axes, options);
  check(result.error());
  const Weights weights = reduction_weights(in.layout(), axes, options.keepdims);
  return into_new(NumpyArray::allocate(*result, descr_of(result->dtype()), weights.data()),
                  compute);
}

}  // namespace

void bind_reductions(nb::module_& module) {
  for (std::uint8_t number = 0; name_of(static_cast<Op>(number)) != nullptr; ++number) {
    std::string constant = name_of(static_cast<Op>(number));
    for (char& letter : constant) letter = static_cast<char>(std::toupper(letter));
    module.attr(constant.c_str()) = number;
  }
  const auto any = nb::arg().none();
  module.def("reduce", reduce, nb::arg(), any, any, any, any, any, any, any,
             nb::arg("initial") = nb::none(), nb::arg("last").none() = false,
             nb::arg("ord") = nb::none());
}

}  // namespace tenfold::python
