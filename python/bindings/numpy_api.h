// NumPy's C API, set up for several source files and for every NumPy from 1.26 on.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tenfold_numpy_api
#ifndef TENFOLD_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace tenfold::python {

namespace nb = nanobind;

// Takes over a new reference from the C API, or throws the error that came in its place.
template <class T>
nb::object checked(T* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(reinterpret_cast<PyObject*>(object));
}

template <class... Arguments>
[[noreturn]] void raise(PyObject* type, const char* format, Arguments... arguments) {
  PyErr_Format(type, format, arguments...);
  throw nb::python_error();
}

// A function of tenfold._inputs, which handles whatever is not a plain array.
inline nb::object input_helper(const char* name) {
  return nb::module_::import_("tenfold._inputs").attr(name);
}

}  // namespace tenfold::python
