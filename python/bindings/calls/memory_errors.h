// Puts an operation's name on a MemoryError. NumPy's give only the size.
#pragma once

#include "numpy_api.h"

namespace tenfold::python {

// Does nothing unless the pending error is a MemoryError.
void name_memory_error(const char* name) noexcept;

template <class Work>
auto naming_memory_errors(const char* name, const Work& work) {
  try {
    return work();
  } catch (nb::python_error& error) {
    error.restore();
    name_memory_error(name);
    throw nb::python_error();
  }
}

}  // namespace tenfold::python
