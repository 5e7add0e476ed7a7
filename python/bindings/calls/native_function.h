// A public function with no Python frame in front of it, for calls so short that one would show.
// Unlike a nanobind function, it works with inspect.signature.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>

#include "calls/memory_errors.h"

namespace tenfold::python {

// `Spec` has kName, kDoc (which starts with the text signature), kParameters, kRequired,
// kPositional, and `call`, which gets a null handle for each argument that was left out.
template <class Spec>
class NativeFunction {
 public:
  static void define(nb::module_& module) {
    for (std::size_t i = 0; i < kCount; ++i) {
      names_[i] = checked(PyUnicode_InternFromString(Spec::kParameters[i])).release().ptr();
    }
    static std::array<PyMethodDef, 2> methods = {
        {{Spec::kName, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter)),
          METH_FASTCALL | METH_KEYWORDS, Spec::kDoc}}};
    if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) throw nb::python_error();
  }

 private:
  static constexpr std::size_t kCount = Spec::kParameters.size();

  static std::size_t position_of(PyObject* keyword) {
    for (std::size_t i = 0; i < kCount; ++i) {
      if (names_[i] == keyword) return i;
    }
    for (std::size_t i = 0; i < kCount; ++i) {
      if (PyUnicode_Compare(names_[i], keyword) == 0) return i;
    }
    raise(PyExc_TypeError, "%s() got an unexpected keyword argument %R", Spec::kName, keyword);
  }

  static std::array<nb::handle, kCount> parse(PyObject* const* values, Py_ssize_t positional,
                                              PyObject* keywords) {
    if (positional > Spec::kPositional) {
      raise(PyExc_TypeError, "%s() takes at most %d positional arguments, not %zd", Spec::kName,
            Spec::kPositional, positional);
    }
    std::array<nb::handle, kCount> arguments;
    for (Py_ssize_t i = 0; i < positional; ++i) arguments[static_cast<std::size_t>(i)] = values[i];
    for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
      const std::size_t at = position_of(PyTuple_GET_ITEM(keywords, i));
      if (arguments[at].is_valid()) {
        raise(PyExc_TypeError, "%s() got multiple values for argument %R", Spec::kName, names_[at]);
      }
      arguments[at] = values[positional + i];
    }
    for (std::size_t i = 0; i < Spec::kRequired; ++i) {
      if (!arguments[i].is_valid())
        raise(PyExc_TypeError, "%s() is missing the argument %R", Spec::kName, names_[i]);
    }
    return arguments;
  }

  static PyObject* enter(PyObject* /*module*/, PyObject* const* values, Py_ssize_t positional,
                         PyObject* keywords) {
    PyObject* const result = result_or_error(
        [&] { return std::apply(Spec::call, parse(values, positional, keywords)); });
    if (result == nullptr) name_memory_error(Spec::kName);
    return result;
  }

  static inline std::array<PyObject*, kCount> names_;
};

}  // namespace tenfold::python
