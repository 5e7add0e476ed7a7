#include "tenfold/normalize.h"

#include "binding.h"
#include "calls/running.h"
#include "memory_order.h"

namespace tenfold::python {
namespace {

// A scalar is a line of one element.
Layout with_an_axis(const Layout& layout) {
  return layout.rank() > 0 ? layout : Layout(layout.dtype(), {1}, {0}, layout.byte_order());
}

std::optional<double> eps_from(const char* name, NormalizeOp op, nb::handle eps) {
  if (op < NormalizeOp::kLayerNorm) return std::nullopt;
  if (is_absent(eps)) raise(PyExc_TypeError, "%s: eps must be a number, not None", name);
  return real_from(name, "eps", eps);
}

nb::object normalize(nb::handle given_op, nb::handle x, nb::handle given_axis,
                     nb::handle given_weight, nb::handle given_bias, nb::handle eps, nb::handle out,
                     nb::handle given_where, nb::handle threads) {
  const auto op = enumerator_named<NormalizeOp>(given_op);
  const char* name = name_of(op);
  const NumpyArray in = NumpyArray::input(name, x);
  const std::int64_t axis = integer_from(name, "axis", given_axis);
  const OptionalArray weight(name, given_weight);
  const OptionalArray bias(name, given_bias);
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const NormalizeOptions options = {weight.layout(), bias.layout(), eps_from(name, op, eps),
                                    where.layout(), where.inverted()};
  const Threads executor = executor_from(name, threads);
  const Layout lines = with_an_axis(in.layout());
  const auto args_of = [](const OperandData& data, void* into) {
    return NormalizeArgs{data[0], into, data[1], data[2], data[3]};
  };
  const auto compute = [&](const NumpyArray& into) {
    into.require_shape(name, in.layout().shape(), "the result has shape");
    return run_repeatable(name,
                          plan_normalize(op, lines, with_an_axis(into.layout()), axis, options),
                          {&in, weight.array(), bias.array(), where.array()}, into, args_of,
                          executor, bytes_of(into), stop_unless(into.data() == in.data()));
  };
  const auto allocate = [&] {
    const Result<Layout> result = normalize_result(op, lines, axis, options);
    check(name, result.error());
    return NumpyArray::allocate(name, Layout(result->dtype(), in.layout().shape()),
                                weights_as_in(in.layout(), in.layout()).data());
  };
  return into_given_or_new(name, out, false, allocate, compute);
}

// The last two arrays are filled with those gradients, unless they are None.
nb::object normalize_gradient(nb::handle given_op, nb::handle x, nb::handle given_grad,
                              nb::handle given_axis, nb::handle given_weight, nb::handle eps,
                              nb::handle threads, nb::handle of_weight, nb::handle of_bias) {
  const auto op = enumerator_named<NormalizeOp>(given_op);
  const char* name = name_of(op);
  const NumpyArray in = NumpyArray::input(name, x);
  const NumpyArray grad = NumpyArray::input(name, given_grad);
  const OptionalArray weight(name, given_weight);
  const NumpyArray out =
      NumpyArray::allocate(name, Layout(in.layout().dtype(), in.layout().shape()));
  NormalizeGradientOptions options = {weight.layout(), eps_from(name, op, eps)};
  NormalizeGradientArgs args = {in.data(), grad.data(), out.data(), weight.input()};
  std::array<std::optional<NumpyArray>, 2> further;
  if (!of_weight.is_none()) {
    options.weight_gradient = &further[0].emplace(NumpyArray::output(name, of_weight)).layout();
    args.weight_gradient = further[0]->data();
  }
  if (!of_bias.is_none()) {
    options.bias_gradient = &further[1].emplace(NumpyArray::output(name, of_bias)).layout();
    args.bias_gradient = further[1]->data();
  }
  return into_new(name, out, [&](const NumpyArray& into) {
    return run(plan_normalize_gradient(op, with_an_axis(in.layout()), with_an_axis(grad.layout()),
                                       with_an_axis(into.layout()),
                                       integer_from(name, "axis", given_axis), options),
               args, executor_from(name, threads), bytes_of(into));
  });
}

TENFOLD_BIND(normalize);
TENFOLD_BIND(normalize_gradient);

}  // namespace
}  // namespace tenfold::python
