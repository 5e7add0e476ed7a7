#include "binding.h"
#include "calls/running.h"

namespace tenfold::python {
namespace {

using Elements = NumpyArray::Elements;

// The input's shape with the output's type, so that planning can check an output of another type.
Layout stand_in(const Layout& in, const Layout& out) {
  if (out.dtype() == DType::kOpaque)
    return Layout::opaque(out.element_bytes(), in.shape(), in.strides());
  return {out.dtype(), in.shape(), in.strides(), out.byte_order()};
}

// For gather_nd, `axis` is the number of batch axes.
template <class ResultOf, class Planner, class Axis>
nb::object gather(const char* name, ResultOf result_of, Planner plan, const NumpyArray& in,
                  nb::handle given_indices, Axis axis, nb::handle out, nb::handle mode,
                  nb::handle fill_value, nb::handle threads) {
  const NumpyArray indices = NumpyArray::indices(name, given_indices);
  TakeOptions options = {.mode = index_mode_from(name, mode), .disposable_out = out.is_none()};
  nb::bytes fill_element;
  if (in.layout().dtype() != DType::kOpaque) {
    options.fill_value = scalar_from(name, "fill_value", fill_value);
  } else if (!fill_value.is_none()) {
    fill_element = nb::cast<nb::bytes>(call_helper(
        "as_element", name, fill_value, nb::handle(reinterpret_cast<PyObject*>(in.descr()))));
  }
  const Threads executor = executor_from(name, threads);
  const auto args_of = [fill_element](const OperandData& data, void* into) {
    TakeArgs args = {data[0], data[1], into};
    if (fill_element.is_valid())
      args.fill_element = {static_cast<const std::byte*>(fill_element.data()), fill_element.size()};
    return args;
  };
  const auto compute = [&](const NumpyArray& into) {
    return run_repeatable(name, plan(in.layout(), indices.layout(), into.layout(), axis, options),
                          {&in, &indices}, into, args_of, executor, bytes_of(into));
  };
  const auto allocate = [&] {
    const Result<Layout> result = result_of(in.layout(), indices.layout(), axis);
    check(name, result.error());
    return NumpyArray::allocate(*result, in.descr());
  };
  if (out.is_none()) return into_new(name, allocate(), compute);

  const NumpyArray into = NumpyArray::output(name, out, Elements::kAnyButObjects);
  // The gaps between a record's fields may belong to another view, so NumPy copies those.
  if (PyArray_EquivTypes(into.descr(), in.descr()) != 0 && !PyDataType_HASFIELDS(in.descr())) {
    return into_given(name, into, compute);
  }
  const auto only_plan = [&](const NumpyArray& given) -> Status {
    return plan(stand_in(in.layout(), given.layout()), indices.layout(), given.layout(), axis,
                {.mode = options.mode})
        .error();
  };
  check(name, compute_into(only_plan, into));
  call_helper("check_cast", name, in.object(), into.object());
  const NumpyArray taken = allocate();
  options.disposable_out = true;
  check(name, compute_into(compute, taken));
  call_helper("copy_into", into.object(), taken.object());
  return into.object();
}

nb::object take(nb::handle a, nb::handle indices, nb::handle axis, nb::handle out, nb::handle mode,
                nb::handle fill_value, nb::handle threads) {
  const NumpyArray in = NumpyArray::input("take", a, Elements::kAnyButObjects);
  return gather("take", take_result, plan_take, in, indices,
                index_axis_from("take", axis, in.layout().rank()), out, mode, fill_value, threads);
}

nb::object take_along_axis(nb::handle a, nb::handle indices, nb::handle axis, nb::handle out,
                           nb::handle mode, nb::handle fill_value, nb::handle threads) {
  const char* name = "take_along_axis";
  const NumpyArray in = NumpyArray::input(name, a, Elements::kAnyButObjects);
  return gather(name, take_along_axis_result, plan_take_along_axis, in, indices,
                index_axis_from(name, axis), out, mode, fill_value, threads);
}

nb::object gather_nd(nb::handle a, nb::handle indices, nb::handle batch_dims, nb::handle out,
                     nb::handle mode, nb::handle fill_value, nb::handle threads) {
  const NumpyArray in = NumpyArray::input("gather_nd", a, Elements::kAnyButObjects);
  return gather("gather_nd", gather_nd_result, plan_gather_nd, in, indices,
                integer_from("gather_nd", "batch_dims", batch_dims), out, mode, fill_value,
                threads);
}

TENFOLD_BIND(take);
TENFOLD_BIND(take_along_axis);
TENFOLD_BIND(gather_nd);

}  // namespace
}  // namespace tenfold::python
