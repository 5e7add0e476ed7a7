#include "tenfold/pairs.h"

#include "binding.h"
#include "calls/running.h"
#include "lines/saved_states.h"

namespace tenfold::python {
namespace {

nb::object pair(nb::handle given_op, nb::handle given_x, nb::handle given_y, nb::handle axis,
                nb::handle ddof, nb::handle keepdims, nb::handle out, nb::handle threads,
                nb::handle given_where, nb::handle given_earlier, nb::handle given_later) {
  const auto op = enumerator_named<PairOp>(given_op);
  const char* name = name_of(op);
  const OperandPair operands = operand_pair_from(name, given_x, given_y);
  const NumpyArray& x = operands.a;
  const NumpyArray& y = operands.b;
  const Axes axes = axes_from(name, axis, std::max(x.layout().rank(), y.layout().rank()));
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const PairOptions options = {.ddof = is_absent(ddof) ? 1 : real_from(name, "ddof", ddof),
                               .keepdims = flag_from(keepdims),
                               .where = where.layout(),
                               .invert_where = where.inverted()};
  const Threads executor = executor_from(name, threads);
  const auto args_of = [earlier = saved_states_from(name, given_earlier),
                        later = saved_states_from(name, given_later)](const OperandData& data,
                                                                      void* into) {
    return PairArgs{data[0], data[1], into, data[2], earlier, later};
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan_pair(op, x.layout(), y.layout(), into.layout(), axes, options),
                          {&x, &y, where.array()}, into, args_of, executor,
                          std::max({bytes_of(x), bytes_of(y), bytes_of(into)}));
  };
  const auto allocate = [&] {
    return NumpyArray::allocate(name, pair_result(op, x.layout(), y.layout(), axes, options));
  };
  return into_given_or_new(name, out, false, allocate, compute);
}

const Binding pair_statistics([](nb::module_& module) {
  module.attr("PAIR_STATE_BYTES") = kPairStateBytes;
  define<pair>(module, "pair");
});

}  // namespace
}  // namespace tenfold::python
