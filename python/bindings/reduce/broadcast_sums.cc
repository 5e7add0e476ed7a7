#include <algorithm>

#include "binding.h"
#include "calls/running.h"
#include "memory_order.h"
#include "reduce/keywords.h"
#include "tenfold/sum_product.h"

namespace tenfold::python {
namespace {

nb::object sum_product(nb::handle given_a, nb::handle given_b, nb::handle axis, nb::handle dtype,
                       nb::handle out, nb::handle keepdims, nb::handle given_where,
                       nb::handle conjugate, nb::handle accumulate, nb::handle threads) {
  const char* name = "sum_product";
  const OperandPair operands = operand_pair_from(name, given_a, given_b);
  const Layout& a = operands.a.layout();
  const Layout& b = operands.b.layout();
  // Reducing nothing gives the broadcast shape, which may dwarf both operands.
  const Result<Layout> product = sum_product_result(a, b, {});
  check(name, product.error());
  const Axes axes = axes_from(name, axis, product->rank());
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const SumProductOptions options = {.keepdims = flag_from(keepdims),
                                     .accumulate = flag_from(accumulate),
                                     .conjugate = flag_from(conjugate),
                                     .dtype = result_dtype_from(name, dtype),
                                     .where = where.layout(),
                                     .invert_where = where.inverted()};
  const Threads executor = executor_from(name, threads);

  const auto allocate = [&] {
    const Weights order = sum_product_weights(a, b, *product, axes, options.keepdims);
    return NumpyArray::allocate(name, sum_product_result(a, b, axes, options), order.data());
  };
  const auto compute = [&](const NumpyArray& into) {
    return run(plan_sum_product(a, b, into.layout(), axes, options),
               SumProductArgs{operands.a.data(), operands.b.data(), into.data(), where.input()},
               executor, std::max(product->size() * product->element_bytes(), bytes_of(into)),
               stop_unless(options.accumulate));
  };
  return into_given_or_new(name, out, options.accumulate, allocate, compute);
}

nb::object sum_to_shape(nb::handle a, nb::handle given_shape, nb::handle dtype, nb::handle out,
                        nb::handle where, nb::handle exact, nb::handle accumulate,
                        nb::handle threads) {
  const char* name = "sum_to_shape";
  const NumpyArray in = NumpyArray::input(name, a);
  const std::vector<std::int64_t> shape = shape_from(name, given_shape);
  const ReduceSettings given(
      name, {.accumulate = accumulate, .where = where, .dtype = dtype, .exact = exact});
  const ReduceOptions& options = given.options;
  const Threads executor = executor_from(name, threads);

  const auto allocate = [&] {
    const Result<Layout> result = sum_to_shape_result(in.layout(), shape, options);
    return NumpyArray::allocate(name, result, weights_as_in(in.layout(), *result).data());
  };
  const auto compute = [&](const NumpyArray& into) {
    into.require_shape(name, shape, "shape is");
    return run(plan_sum_to_shape(in.layout(), into.layout(), options),
               ReduceArgs{in.data(), into.data(), given.where.input()}, executor,
               bytes_of(in) + bytes_of(into), stop_unless(options.accumulate));
  };
  return into_given_or_new(name, out, options.accumulate, allocate, compute);
}

TENFOLD_BIND(sum_product);
TENFOLD_BIND(sum_to_shape);

}  // namespace
}  // namespace tenfold::python
