// The Python function that a dispatcher calls for ordinary arguments.
#pragma once

#include <algorithm>
#include <array>

#include "numpy_api.h"

namespace tenfold::python {

struct PlainFunction {
  static constexpr Py_ssize_t kMostParameters = 16;

  // From tuples of their names and of the last ones' defaults, which must outlive this. Returns
  // whether they make a sound shortcut.
  bool learn_parameters(PyObject* all_names, PyObject* last_defaults) {
    const Items given_names(all_names);
    const Items given_defaults(last_defaults);
    parameters = given_names.size();
    required = parameters - given_defaults.size();
    if (last_defaults == nullptr || parameters > kMostParameters) return false;
    if (required < 0 || most_positional > parameters) return false;
    for (Py_ssize_t i = 0; i < parameters; ++i) {
      names[i] = given_names[i];
      defaults[i] = i < required ? nullptr : given_defaults[i - required];
    }
    return true;
  }

  // Like PyObject_Vectorcall. Arguments that do not fit the shortcut go to the function, which
  // refuses them in Python's words.
  PyObject* call(PyObject* const* values, std::size_t positional, PyObject* keywords) const {
    std::array<PyObject*, kMostParameters> all;
    if (native == nullptr || !arrange(values, positional_count(positional), keywords, all.data()))
      return PyObject_Vectorcall(function, values, positional, keywords);
    return PyObject_Vectorcall(native, all.data(), static_cast<std::size_t>(parameters), nullptr);
  }

  // Puts an argument or a default in the place of each parameter.
  bool arrange(PyObject* const* values, Py_ssize_t given, PyObject* keywords,
               PyObject** all) const {
    if (given > most_positional) return false;
    std::ranges::copy(defaults, all);
    std::copy_n(values, given, all);
    const Items named(keywords);
    for (Py_ssize_t i = 0; i < named.size(); ++i) {
      const Py_ssize_t place = std::find(names + given, names + parameters, named[i]) - names;
      if (place == parameters) return false;
      all[place] = values[given + i];
    }
    return std::count(all, all + required, nullptr) == 0;
  }

  PyObject* function;
  // The shortcut, which spares the frame of a function that only passes its parameters on in order.
  PyObject* native;  // null if there is none
  PyObject* names[kMostParameters];
  PyObject* defaults[kMostParameters];  // null for the required ones
  Py_ssize_t parameters;
  Py_ssize_t required;
  Py_ssize_t most_positional;
};

}  // namespace tenfold::python
