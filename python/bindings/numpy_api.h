// NumPy's C API, set up for several source files and for every NumPy from 1.26 on.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <cfenv>
#include <exception>
#include <span>

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
// NumPy 1.26 has the C API of 1.25. The default would follow the NumPy that builds the wheel.
#define NPY_TARGET_VERSION NPY_1_25_API_VERSION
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

[[noreturn]] inline void sleep_for_ever() {
  for (;;) pause();
}

// Goes around whatever may take the GIL back. At exit, Python before 3.14 ends a daemon thread
// there by unwinding its stack, which would abort the process. The thread sleeps instead, as it
// does in later versions.
template <class Body>
auto sleeping_at_exit(const Body& body) {
  try {
    return body();
  } catch (const std::exception&) {
    throw;
  } catch (...) {
    sleep_for_ever();
  }
}

// For a function that Python calls directly: `body` returns an object, or throws.
template <class Body>
PyObject* result_or_error(const Body& body) noexcept {
  try {
    return sleeping_at_exit(body).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// The items of a tuple or a list; null has none. The stable ABI hides where they lie.
class Items {
 public:
  explicit Items(PyObject* sequence) : sequence_(sequence) {}

  [[nodiscard]] Py_ssize_t size() const { return sequence_ != nullptr ? Py_SIZE(sequence_) : 0; }
  PyObject* operator[](Py_ssize_t i) const {
#ifdef Py_LIMITED_API
    return PyList_CheckExact(sequence_) || !PyTuple_Check(sequence_)
               ? PyList_GetItem(sequence_, i)
               : PyTuple_GetItem(sequence_, i);
#else
    return PySequence_Fast_GET_ITEM(sequence_, i);
#endif
  }

 private:
  PyObject* sequence_;
};

// Of a vectorcall. PyVectorcall_NARGS is a call in the stable ABI.
inline Py_ssize_t positional_count(std::size_t positional) {
  return static_cast<Py_ssize_t>(positional & ~PY_VECTORCALL_ARGUMENTS_OFFSET);
}

// The values of a vectorcall, positional ones first.
inline std::span<PyObject* const> arguments_of(PyObject* const* values, std::size_t positional,
                                               PyObject* keywords) {
  return {values, static_cast<std::size_t>(positional_count(positional) + Items(keywords).size())};
}

// The default by which NumPy's own functions tell that an argument was not given.
inline PyObject* numpy_no_value = nullptr;

// tenfold._inputs. It is handed over once, since nothing can be imported at exit.
inline PyObject* helpers = nullptr;

// Calls a function of tenfold._inputs, which handles whatever is not a plain array. NumPy may round
// there, so the caller's rounding mode is set aside.
template <class... Arguments>
nb::object call_helper(const char* name, const Arguments&... arguments) {
  struct DefaultMode {
    DefaultMode() {
      std::fegetenv(&saved);
      std::fesetenv(FE_DFL_ENV);
    }
    ~DefaultMode() { std::fesetenv(&saved); }
    std::fenv_t saved;
  };
  const DefaultMode mode;
  return sleeping_at_exit(
      [&]() -> nb::object { return nb::handle(helpers).attr(name)(arguments...); });
}

}  // namespace tenfold::python
