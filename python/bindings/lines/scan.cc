#include "tenfold/scan.h"

#include "binding.h"
#include "calls/running.h"
#include "lines/saved_states.h"
#include "memory_order.h"

namespace tenfold::python {
namespace {

nb::object scan(nb::handle given_op, nb::handle skip_nan, nb::handle a, nb::handle given_axis,
                nb::handle dtype, nb::handle out, nb::handle threads, nb::handle given_where,
                nb::handle given_earlier, nb::handle given_later) {
  const auto op = enumerator_named<ScanOp>(given_op);
  const char* name = name_of(op);
  if (flag_from(skip_nan) && op <= ScanOp::kProd)
    name = op == ScanOp::kSum ? "nancumsum" : "nancumprod";
  const NumpyArray in = NumpyArray::input(name, a);
  const std::optional<std::int64_t> axis = index_axis_from(name, given_axis, in.layout().rank());
  const OptionalArray where = OptionalArray::mask(name, given_where);
  const ScanOptions options = {.dtype = result_dtype_from(name, dtype),
                               .skip_nan = flag_from(skip_nan),
                               .where = where.layout(),
                               .invert_where = where.inverted()};
  const Threads executor = executor_from(name, threads);
  const auto args_of = [earlier = saved_states_from(name, given_earlier),
                        later = saved_states_from(name, given_later)](const OperandData& data,
                                                                      void* into) {
    return ScanArgs{data[0], into, data[1], earlier, later};
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan_scan(op, in.layout(), into.layout(), axis, options),
                          {&in, where.array()}, into, args_of, executor, bytes_of(into));
  };
  const auto allocate = [&] {
    return NumpyArray::allocate(name, scan_result(op, in.layout(), axis, options),
                                weights_as_in(in.layout(), in.layout()).data());
  };
  return into_given_or_new(name, out, false, allocate, compute);
}

const Binding scans([](nb::module_& module) {
  module.attr("SCAN_STATE_BYTES") = kScanStateBytes;
  define<scan>(module, "scan");
});

}  // namespace
}  // namespace tenfold::python
