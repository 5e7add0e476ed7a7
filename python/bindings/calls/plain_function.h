// The Python function that a dispatcher calls for ordinary arguments.
#pragma once

#include <algorithm>
#include <array>

#include "numpy_api.h"

namespace tenfold::python {

struct PlainFunction {
  static constexpr Py_ssize_t kMostParameters = 16;

  [[nodiscard]] bool has_sound_shortcut() const {
    return defaults != nullptr && PyTuple_GET_SIZE(names) <= kMostParameters &&
           std::max(PyTuple_GET_SIZE(defaults), most_positional) <= PyTuple_GET_SIZE(names);
  }

  // Like PyObject_Vectorcall. Arguments that do not fit the shortcut go to the function, which
  // refuses them in Python's words.
  PyObject* call(PyObject* const* values, std::size_t positional, PyObject* keywords) const {
    std::array<PyObject*, kMostParameters> all;
    if (native == nullptr || !arrange(values, PyVectorcall_NARGS(positional), keywords, all.data()))
      return PyObject_Vectorcall(function, values, positional, keywords);
    return PyObject_Vectorcall(native, all.data(), items_of(names).size(), nullptr);
  }

  // Puts an argument or a default in the place of each parameter.
  bool arrange(PyObject* const* values, Py_ssize_t given, PyObject* keywords,
               PyObject** all) const {
    if (given > most_positional) return false;
    const auto parameters = items_of(names);
    const auto required = std::ssize(parameters) - std::ssize(items_of(defaults));
    std::fill_n(all, required, nullptr);
    std::ranges::copy(items_of(defaults), all + required);
    std::copy_n(values, given, all);
    for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_GET_SIZE(keywords); ++i) {
      const auto at = std::ranges::find(parameters, PyTuple_GET_ITEM(keywords, i));
      if (at == parameters.end() || at < parameters.begin() + given) return false;
      all[at - parameters.begin()] = values[given + i];
    }
    return std::count(all, all + required, nullptr) == 0;
  }

  PyObject* function;
  // The shortcut, which spares the frame of a function that only passes its parameters on in order.
  PyObject* native;    // null if there is none
  PyObject* names;     // of the parameters
  PyObject* defaults;  // of the last ones
  Py_ssize_t most_positional;
};

}  // namespace tenfold::python
