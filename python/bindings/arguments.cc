#include "arguments.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>

#include "arrays.h"

namespace tenfold::python {

void raise_status(const char* operation, const Status& status) {
  nb::object type = nb::borrow(PyExc_ValueError);
  switch (status.code()) {
    case StatusCode::kInvalidAxis:
      type = nb::module_::import_("numpy.exceptions").attr("AxisError");
      break;
    case StatusCode::kInvalidType: type = nb::borrow(PyExc_TypeError); break;
    case StatusCode::kIndexOutOfRange: type = nb::borrow(PyExc_IndexError); break;
    case StatusCode::kOverflow: type = nb::borrow(PyExc_OverflowError); break;
    default: break;
  }
  std::string_view message = status.message();
  if (message.starts_with(operation)) raise(type.ptr(), "%s", status.message());
  // What minmax, Accumulator and the medians are built on.
  for (const std::string_view inner : {"stats: ", "group_reduce: ", "quantile: "}) {
    if (message.starts_with(inner)) message.remove_prefix(inner.size());
  }
  raise(type.ptr(), "%s: %s", operation, std::string(message).c_str());
}

bool is_absent(nb::handle value) {
  return !value.is_valid() || value.is_none() || value.is(numpy_no_value);
}

std::int64_t integer_from(const char* operation, const char* name, nb::handle value,
                          const char* expected) {
  if (!PyLong_CheckExact(value.ptr())) {
    call_helper("refuse_misreadable", operation, value);
    if (PyBool_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Bool) ||
        PyIndex_Check(value.ptr()) == 0 ||
        (PyArray_Check(value.ptr()) && !PyArray_IsZeroDim(value.ptr())))
      raise(PyExc_TypeError, "%s: %s must be %s, not %R", operation, name, expected, value.ptr());
  }
  const Py_ssize_t result =
      sleeping_at_exit([&] { return PyNumber_AsSsize_t(value.ptr(), PyExc_OverflowError); });
  if (result == -1 && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_OverflowError) == 0) throw nb::python_error();
    PyErr_Clear();
    raise(PyExc_OverflowError, "%s: %s %R does not fit in 64 bits", operation, name, value.ptr());
  }
  return result;
}

std::size_t choice_from(const char* operation, const char* name, nb::handle value,
                        std::span<const char* const> choices) {
  for (std::size_t i = 0; PyUnicode_Check(value.ptr()) && i < choices.size(); ++i) {
    if (PyUnicode_CompareWithASCIIString(value.ptr(), choices[i]) == 0) return i;
  }
  std::string listed;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (i > 0) listed += i + 1 < choices.size() ? ", " : " or ";
    listed.append("'").append(choices[i]).append("'");
  }
  raise(PyExc_ValueError, "%s: %s must be %s, not %R", operation, name, listed.c_str(),
        value.ptr());
}

double real_from(const char* operation, const char* name, nb::handle value) {
  if (is_absent(value)) return 0;
  if (PyFloat_CheckExact(value.ptr())) return PyFloat_AsDouble(value.ptr());
  if (int small = 0; PyLong_CheckExact(value.ptr()) && nb::try_cast(value, small)) return small;
  const nb::object number = call_helper("as_number", operation, name, value);
  if (PyComplex_Check(number.ptr()))
    raise(PyExc_TypeError, "%s: %s must be real, not %R", operation, name, value.ptr());
  return nb::cast<double>(number);
}

int thread_count_from(const char* operation, nb::handle count) {
  const std::int64_t threads = integer_from(operation, "threads", count);
  if (threads < 1)
    raise(PyExc_ValueError, "%s: threads must be at least 1, not %R", operation, count.ptr());
  return static_cast<int>(std::min<std::int64_t>(threads, std::numeric_limits<int>::max()));
}

Threads executor_from(const char* operation, nb::handle threads) {
  if (threads.is_none()) return Threads(0);
  if (nb::isinstance<Threads>(threads)) return nb::cast<const Threads&>(threads);
  return Threads(thread_count_from(operation, threads));
}

bool flag_from(nb::handle value) {
  if (is_absent(value)) return false;
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

Axes axes_from(const char* operation, nb::handle axis, std::optional<int> rank) {
  if (axis.is_none()) return Axes::all();
  if (PyList_Check(axis.ptr())) {
    raise(PyExc_TypeError, "%s: axis must be an integer or a tuple, not %R", operation, axis.ptr());
  }
  if (!PyTuple_Check(axis.ptr())) {
    const std::int64_t only = integer_from(operation, "axis", axis);
    return rank && names_the_scalar(*rank, axis, only) ? Axes::all() : Axes{only};
  }
  std::array<std::int64_t, kMaxRank + 1> axes;
  std::size_t count = 0;
  for (const nb::handle item : nb::borrow<nb::tuple>(axis)) {
    if (count < axes.size()) axes[count++] = integer_from(operation, "axis", item);
  }
  return Axes(Dims(axes.data(), count));
}

std::optional<std::int64_t> index_axis_from(const char* operation, nb::handle axis,
                                            std::optional<int> rank) {
  if (axis.is_none()) return kFlatten;
  const std::int64_t value = integer_from(operation, "axis", axis, "an integer or None");
  if (rank && names_the_scalar(*rank, axis, value)) return kFlatten;
  return value;
}

std::vector<std::int64_t> shape_from(const char* operation, nb::handle shape) {
  if (PySequence_Check(shape.ptr()) == 0 || PyArray_IsZeroDim(shape.ptr()))
    return {integer_from(operation, "shape", shape, "an integer or a sequence of integers")};
  if (!PyTuple_CheckExact(shape.ptr())) call_helper("refuse_misreadable", operation, shape);
  std::vector<std::int64_t> extents;
  for (const nb::handle item : shape) {
    if (extents.size() == kMaxRank)
      raise(PyExc_ValueError, "%s: shape has more than %d axes", operation, kMaxRank);
    extents.push_back(integer_from(operation, "each extent of shape", item));
  }
  return extents;
}

std::optional<DType> result_dtype_from(const char* operation, nb::handle dtype) {
  if (is_absent(dtype)) return std::nullopt;
  PyArray_Descr* descr = nullptr;
  if (PyArray_DescrConverter(dtype.ptr(), &descr) == NPY_FAIL) throw nb::python_error();
  const nb::object owner = checked(descr);
  return numeric_dtype_from(operation, descr);
}

std::optional<Scalar> scalar_from(const char* operation, const char* name, nb::handle value) {
  if (is_absent(value)) return std::nullopt;
  const nb::object number = call_helper("as_number", operation, name, value);
  if (PyComplex_Check(number.ptr())) {
    return std::complex(PyComplex_RealAsDouble(number.ptr()), PyComplex_ImagAsDouble(number.ptr()));
  }
  if (PyFloat_Check(number.ptr())) return nb::cast<double>(number);
  if (std::int64_t whole = 0; nb::try_cast(number, whole)) return whole;
  return nb::cast<std::uint64_t>(number);
}

NormOrder norm_order_from(const char* operation, nb::handle ord) {
  if (is_absent(ord)) return NormOrder::kL2;
  if (!PyLong_CheckExact(ord.ptr()) && !PyFloat_CheckExact(ord.ptr()))
    call_helper("refuse_misreadable", operation, ord);
  double value = 0;
  if (nb::try_cast(ord, value)) {
    if (value == 1) return NormOrder::kL1;
    if (value == 2) return NormOrder::kL2;
    if (value > 0 && std::isinf(value)) return NormOrder::kInf;
  }
  raise(PyExc_ValueError, "%s: ord must be 1, 2 or inf, not %R", operation, ord.ptr());
}

IndexMode index_mode_from(const char* operation, nb::handle mode) {
  // In the order of IndexMode.
  static constexpr std::array kNames = {"raise", "clip", "wrap", "fill"};
  if (mode.is_none()) return IndexMode::kRaise;
  return static_cast<IndexMode>(choice_from(operation, "mode", mode, kNames));
}

}  // namespace tenfold::python
