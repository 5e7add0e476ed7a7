#include "tenfold/copy.h"

#include "binding.h"
#include "calls/running.h"

namespace tenfold::python {
namespace {

nb::object copy(nb::handle a, nb::handle out, nb::handle threads) {
  const char* name = "copy";
  const NumpyArray in = NumpyArray::input(name, a, NumpyArray::Elements::kAnyButObjects);
  const Threads executor = executor_from(name, threads);
  const auto args_of = [](const OperandData& data, void* into) { return CopyArgs{data[0], into}; };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan_copy(in.layout(), into.layout()), {&in}, into, args_of,
                          executor, bytes_of(into));
  };
  if (out.is_none()) {
    const Result<Layout> result = copy_result(in.layout());
    check(name, result.error());
    const NumpyArray made = NumpyArray::allocate(*result, in.descr());
    check(name, compute_into(compute, made));
    return record_result(made, made.object());
  }
  const NumpyArray into = NumpyArray::output(name, out, NumpyArray::Elements::kAnyButObjects);
  const bool is_opaque =
      in.layout().dtype() == DType::kOpaque || into.layout().dtype() == DType::kOpaque;
  if (is_opaque && PyArray_EquivTypes(in.descr(), into.descr()) == 0) {
    raise(PyExc_TypeError, "%s: there is no conversion from %S to %S", name, in.descr(),
          into.descr());
  }
  return into_given(name, into, compute);
}

TENFOLD_BIND(copy);

}  // namespace
}  // namespace tenfold::python
