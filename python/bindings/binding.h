// How each source file adds its own functions and classes to the module.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "numpy_api.h"

namespace tenfold::python {

// Define one at namespace scope. Importing the module then calls `bind`.
class Binding {
 public:
  explicit Binding(void (*bind)(nb::module_&)) noexcept
      : bind_(bind), next_(std::exchange(first_, this)) {}

  static void add_all_to(nb::module_& module) {
    for (const Binding* each = first_; each != nullptr; each = each->next_) each->bind_(module);
  }

 private:
  static inline const Binding* first_ = nullptr;
  void (*bind_)(nb::module_&);
  const Binding* next_;
};

template <class Returned, class... Parameters>
nb::object call_with(Returned (*function)(Parameters...), PyObject* const* values,
                     Py_ssize_t count) {
  if (count != sizeof...(Parameters))
    raise(PyExc_TypeError, "expected %zu arguments, not %zd", sizeof...(Parameters), count);
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return nb::cast(
        function(nb::cast<std::remove_cvref_t<Parameters>>(nb::handle(values[kIndex]))...));
  }
  (std::index_sequence_for<Parameters...>());
}

// The function takes all its arguments by position. A tiny call would notice nanobind's way of
// finding them.
template <auto kFunction>
void define(nb::module_& module, const char* name) {
  const auto enter = +[](PyObject*, PyObject* const* values, Py_ssize_t count) {
    return result_or_error([&] { return call_with(kFunction, values, count); });
  };
  static std::array<PyMethodDef, 2> methods = {
      {{name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter)), METH_FASTCALL,
        nullptr}}};
  if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) throw nb::python_error();
}

// Gives such a function its own name in the module.
#define TENFOLD_BIND(function) \
  const Binding function##_binding([](nb::module_& module) { define<function>(module, #function); })

}  // namespace tenfold::python
