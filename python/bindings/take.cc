#include "native_function.h"
#include "operations.h"
#include "running.h"

namespace tenfold::python {
namespace {

using Elements = NumpyArray::Elements;

// The input's shape with the output's type, so that planning can check an output of another type.
Layout stand_in(const Layout& in, const Layout& out) {
  if (out.dtype() == DType::kOpaque)
    return Layout::opaque(out.element_bytes(), in.shape(), in.strides());
  return {out.dtype(), in.shape(), in.strides(), out.byte_order()};
}

nb::object take(nb::handle a, nb::handle given_indices, nb::handle given_axis, nb::handle out,
                nb::handle mode, nb::handle fill_value, nb::handle threads) {
  const char* name = "take";
  const NumpyArray in = NumpyArray::input(name, a, Elements::kAnyButObjects);
  const NumpyArray indices =
      NumpyArray::input(name, PyArray_CheckExact(given_indices.ptr())
                                  ? nb::borrow(given_indices)
                                  : call_helper("as_indices", name, given_indices));
  std::optional<std::int64_t> axis;
  if (!given_axis.is_none()) axis = integer_from(name, "axis", given_axis);
  if (axis && names_the_scalar(in.layout().rank(), given_axis, *axis)) axis = kFlatten;

  TakeOptions options;
  if (!mode.is_none()) options.mode = index_mode_from(name, mode);
  nb::bytes fill_element;
  std::span<const std::byte> fill;
  if (in.layout().dtype() != DType::kOpaque) {
    options.fill_value = scalar_from(name, "fill_value", fill_value);
  } else if (!fill_value.is_none()) {
    fill_element = nb::cast<nb::bytes>(call_helper(
        "as_element", name, fill_value, nb::handle(reinterpret_cast<PyObject*>(in.descr()))));
    fill = {static_cast<const std::byte*>(fill_element.data()), fill_element.size()};
  }
  const PoolExecutor executor = executor_from(name, threads);
  const auto compute = [&](const NumpyArray& into) {
    return run(plan_take(in.layout(), indices.layout(), into.layout(), axis, options),
               TakeArgs{in.data(), indices.data(), into.data(), fill}, executor, bytes_of(into));
  };
  const auto allocate = [&] {
    const Result<Layout> result = take_result(in.layout(), indices.layout(), axis);
    check(name, result.error());
    return NumpyArray::allocate(*result, in.descr());
  };
  if (out.is_none()) return into_new(name, allocate(), compute);

  const NumpyArray into = NumpyArray::output(name, out, Elements::kAnyButObjects);
  // The gaps between a record's fields may belong to another view, so NumPy copies those.
  if (PyArray_EquivTypes(into.descr(), in.descr()) != 0 && !PyDataType_HASFIELDS(in.descr())) {
    return into_given(name, into, compute);
  }
  check(name, plan_take(stand_in(in.layout(), into.layout()), indices.layout(), into.layout(), axis,
                        {.mode = options.mode})
                  .error());
  call_helper("check_cast", name, in.object(), into.object());
  const NumpyArray taken = allocate();
  check(name, compute(taken));
  call_helper("copy_into", into.object(), taken.object());
  return into.object();
}

struct TakeSpec {
  static constexpr const char* kName = "take";
  static constexpr std::array kParameters = {"a",    "indices",    "axis",   "out",
                                             "mode", "fill_value", "threads"};
  static constexpr std::size_t kRequired = 2;
  static constexpr int kPositional = 5;
  static constexpr const char* kDoc =
      R"(take($module, /, a, indices, axis=None, out=None, mode='raise', *, fill_value=None, threads=None)
--

Gather slices of `a` along `axis`, or elements of the flattened array if it is None.

`a` may have any type that holds no objects; `indices` has an integer type and any shape.
On an axis of length n, `mode` is one of:

- ``"raise"``: [-n, n) is valid, and anything else is an `IndexError`;
- ``"clip"``: indices are clamped to [0, n);
- ``"wrap"``: indices are taken modulo n;
- ``"fill"``: indices outside [-n, n) give `fill_value`, which is zero by default.

>>> tenfold.take([10, 20, 30], [2, -1, 7], mode="fill", fill_value=-1)
array([30, 30, -1])
)";

  static nb::object call(nb::handle a, nb::handle indices, nb::handle axis, nb::handle out,
                         nb::handle mode, nb::handle fill_value, nb::handle threads) {
    const auto or_none = [](nb::handle given) {
      return given.is_valid() ? given : nb::handle(Py_None);
    };
    return take(a, indices, or_none(axis), or_none(out), or_none(mode), or_none(fill_value),
                or_none(threads));
  }
};

}  // namespace

void bind_take(nb::module_& module) { NativeFunction<TakeSpec>::define(module); }

}  // namespace tenfold::python
