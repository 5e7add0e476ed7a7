// How each source file adds its own functions and classes to the module.
#pragma once

#include <array>
#include <tuple>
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

// Python calls this directly, as a tiny call would notice nanobind's way of finding the arguments.
template <auto kFunction>
struct Entry;

template <class Returned, class... Parameters, Returned (*kFunction)(Parameters...)>
struct Entry<kFunction> {
  static constexpr Py_ssize_t kCount = sizeof...(Parameters);
  static inline PyObject* places;  // of the optional parameters, in a dict by name
  static inline Py_ssize_t required;

  static nb::object call(PyObject* const* values, Py_ssize_t given, PyObject* keywords) {
    if (given > kCount || given < required)
      raise(PyExc_TypeError, "expected %zd arguments, not %zd", kCount, given);
    std::array<nb::handle, sizeof...(Parameters)> all = {};
    for (std::size_t i = 0; std::cmp_less(i, given); ++i) all[i] = values[i];
    const Items names(keywords);
    for (Py_ssize_t i = 0; i < names.size(); ++i) {
      PyObject* const place = PyDict_GetItemWithError(places, names[i]);
      if (place == nullptr) raise(PyExc_TypeError, "unexpected keyword among %R", keywords);
      all[PyLong_AsSize_t(place)] = values[given + i];
    }
    const auto convert_and_call = [](auto... arguments) {
      return nb::cast(kFunction(nb::cast<std::remove_cvref_t<Parameters>>(arguments)...));
    };
    return std::apply(convert_and_call, all);
  }

  static PyObject* enter(PyObject*, PyObject* const* values, Py_ssize_t given, PyObject* keywords) {
    return result_or_error([&] { return call(values, given, keywords); });
  }
};

// `optional` names the function's last parameters, which are null handles if they are not given.
// The others come by position.
template <auto kFunction>
void define(nb::module_& module, const char* name, std::span<const char* const> optional = {}) {
  nb::dict places;
  Py_ssize_t place = Entry<kFunction>::kCount - std::ssize(optional);
  Entry<kFunction>::required = place;
  for (const char* keyword : optional)
    places[checked(PyUnicode_InternFromString(keyword))] = place++;
  Entry<kFunction>::places = places.release().ptr();
  auto* const enter = reinterpret_cast<void (*)()>(Entry<kFunction>::enter);
  static std::array<PyMethodDef, 2> methods = {
      {{name, reinterpret_cast<PyCFunction>(enter), METH_FASTCALL | METH_KEYWORDS, nullptr}}};
  if (PyModule_AddFunctions(module.ptr(), methods.data()) < 0) throw nb::python_error();
}

// Gives a function its own name in the module.
#define TENFOLD_BIND(function) \
  const Binding function##_binding([](nb::module_& module) { define<function>(module, #function); })

}  // namespace tenfold::python
