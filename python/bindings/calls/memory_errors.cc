#include "calls/memory_errors.h"

#include <string_view>

namespace tenfold::python {

void name_memory_error(const char* name) noexcept {
  if (PyErr_ExceptionMatches(PyExc_MemoryError) == 0) return;
  nb::python_error error;
  // There may be no memory for even this text. Restoring the first error drops that second one.
  const nb::object text = nb::steal(PyObject_Str(error.value().ptr()));
  const char* const characters = text ? PyUnicode_AsUTF8AndSize(text.ptr(), nullptr) : nullptr;
  error.restore();
  const std::string_view message = characters != nullptr ? characters : "";
  if (message.substr(0, message.find(':')) == name) return;
  nb::chain_error(PyExc_MemoryError, "%s: %s", name,
                  message.empty() ? "out of memory" : characters);
}

}  // namespace tenfold::python
