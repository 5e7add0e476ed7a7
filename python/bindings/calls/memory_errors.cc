#include "calls/memory_errors.h"

#include <string_view>

namespace tenfold::python {
namespace {

// Takes over a new reference to a str. Empty if even that could not be had.
class Text {
 public:
  explicit Text(PyObject* text) : object_(nb::steal(text)) {
    if (text != nullptr) characters_ = PyUnicode_AsUTF8(text);
    PyErr_Clear();
  }

  [[nodiscard]] const char* c_str() const { return characters_ != nullptr ? characters_ : ""; }

 private:
  nb::object object_;
  const char* characters_ = nullptr;
};

}  // namespace

void name_memory_error(const char* name) noexcept {
  if (PyErr_ExceptionMatches(PyExc_MemoryError) == 0) return;
  nb::python_error error;
  const Text text(PyObject_Str(error.value().ptr()));
  error.restore();
  const std::string_view message = text.c_str();
  if (message.substr(0, message.find(':')) == name) return;
  nb::chain_error(PyExc_MemoryError, "%s: %s", name,
                  message.empty() ? "out of memory" : text.c_str());
}

void name_memory_error_after(PyObject* function) noexcept {
  if (PyErr_ExceptionMatches(PyExc_MemoryError) == 0) return;
  nb::python_error error;
  const Text name(PyObject_GetAttrString(function, "__name__"));
  error.restore();
  name_memory_error(name.c_str());
}

}  // namespace tenfold::python
