#include "tenfold/pointwise.h"

#include <array>

#include "binding.h"
#include "calls/running.h"
#include "memory_order.h"

namespace tenfold::python {
namespace {

// In the order of BinaryOp.
constexpr std::array kNames = {"multiply", "add", "subtract", "divide"};

nb::object pointwise(std::uint8_t number, nb::handle given_a, nb::handle given_b, nb::handle out,
                     nb::handle conjugate, nb::handle threads) {
  if (number >= kNames.size()) raise(PyExc_ValueError, "%d is not a pointwise operation", number);
  const auto op = static_cast<BinaryOp>(number);
  const char* name = kNames[number];
  const OperandPair operands = operand_pair_from(name, given_a, given_b);
  const NumpyArray& a = operands.a;
  const NumpyArray& b = operands.b;
  const PointwiseOptions options = {.conjugate = flag_from(conjugate)};
  const Threads executor = executor_from(name, threads);
  const auto args_of = [](const OperandData& data, void* into) {
    return PointwiseArgs{data[0], data[1], into};
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan_pointwise(op, a.layout(), b.layout(), into.layout(), options),
                          {&a, &b}, into, args_of, executor, bytes_of(into),
                          stop_unless(into.data() == a.data() || into.data() == b.data()));
  };
  if (PyTuple_Check(out.ptr()) && nb::len(out) == 1) out = PyTuple_GetItem(out.ptr(), 0);
  if (!out.is_none()) return into_given(name, NumpyArray::output(name, out), compute);

  const Result<Layout> result = pointwise_result(op, a.layout(), b.layout());
  check(name, result.error());
  const Weights weights = pointwise_weights(a.layout(), b.layout(), *result);
  return into_new(name, NumpyArray::allocate(name, result, weights.data()), compute);
}

const Binding arithmetic([](nb::module_& module) {
  module.attr("MULTIPLY") = static_cast<int>(BinaryOp::kMultiply);
  module.attr("ADD") = static_cast<int>(BinaryOp::kAdd);
  module.attr("SUBTRACT") = static_cast<int>(BinaryOp::kSubtract);
  module.attr("DIVIDE") = static_cast<int>(BinaryOp::kDivide);
  define<pointwise>(module, "pointwise");
});

}  // namespace
}  // namespace tenfold::python
