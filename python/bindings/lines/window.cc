#include "tenfold/window.h"

#include "binding.h"
#include "calls/running.h"
#include "memory_order.h"

namespace tenfold::python {
namespace {

nb::object window(nb::handle given_op, nb::handle a, nb::handle given_window, nb::handle min_count,
                  nb::handle given_axis, nb::handle ddof, nb::handle center, nb::handle out,
                  nb::handle threads, nb::handle given_where) {
  const auto op = enumerator_named<WindowOp>(given_op);
  const char* name = name_of(op);
  const NumpyArray in = NumpyArray::input(name, a);
  const std::int64_t length = integer_from(name, "window", given_window);
  const std::int64_t axis = integer_from(name, "axis", given_axis);
  const OptionalArray where = OptionalArray::mask(name, given_where);
  WindowOptions options = {.ddof = real_from(name, "ddof", ddof),
                           .center = flag_from(center),
                           .where = where.layout(),
                           .invert_where = where.inverted()};
  if (!min_count.is_none())
    options.min_count = integer_from(name, "min_count", min_count, "an integer or None");
  const Threads executor = executor_from(name, threads);
  const auto args_of = [](const OperandData& data, void* into) {
    return WindowArgs{data[0], into, data[1]};
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan_window(op, in.layout(), into.layout(), length, axis, options),
                          {&in, where.array()}, into, args_of, executor, bytes_of(into));
  };
  const auto allocate = [&] {
    return NumpyArray::allocate(name, window_result(op, in.layout(), length, axis, options),
                                weights_as_in(in.layout(), in.layout()).data());
  };
  return into_given_or_new(name, out, false, allocate, compute);
}

TENFOLD_BIND(window);

}  // namespace
}  // namespace tenfold::python
