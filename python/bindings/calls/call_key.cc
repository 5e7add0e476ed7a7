#include "calls/call_key.h"

#include <algorithm>
#include <bit>

namespace tenfold::python {
namespace {

// Each value starts with one of these, or else is an address.
enum Tag : std::int8_t { kInteger, kFloat, kTuple, kArray, kEarlierArray };

bool never_changes(PyObject* value) {
  return value == Py_None || PyBool_Check(value) || PyUnicode_CheckExact(value) ||
         (PyType_Check(value) &&
          !PyType_HasFeature(reinterpret_cast<PyTypeObject*>(value), Py_TPFLAGS_HEAPTYPE)) ||
         PyArray_DescrCheck(value);
}

}  // namespace

CallKey::CallKey(PyObject* function, std::span<PyObject* const> values, PyObject* keywords) {
  const Items names(keywords);
  add_address(function);
  add_word(names.size());
  for (Py_ssize_t i = 0; i < names.size(); ++i) add_address(names[i]);
  for (PyObject* value : values) add_value(value);
}

template <class T, std::size_t kMost>
void CallKey::append(List<T, kMost>& list, T item) {
  if (list.count < kMost) {
    list.items[list.count++] = item;
  } else {
    usable_ = false;
  }
}

void CallKey::add_word(std::int64_t word) {
  append(words_, static_cast<std::uint64_t>(word));
  hash_ = std::rotl(hash_, 11) + static_cast<std::uint64_t>(word);
}

void CallKey::add_address(PyObject* object) {
  add_word(reinterpret_cast<std::intptr_t>(object));
  append(named_, object);
}

void CallKey::add_integer(PyObject* integer) {
  int overflow = 1;
  if (PyLong_CheckExact(integer)) add_word(PyLong_AsLongLongAndOverflow(integer, &overflow));
  usable_ = usable_ && overflow == 0;
}

void CallKey::add_array(PyObject* array) {
  const auto earlier = std::ranges::find(arrays(), array) - arrays().begin();
  const bool repeats = earlier < std::ssize(arrays());
  append(arrays_, array);
  add_word(repeats ? kEarlierArray : kArray);
  if (repeats) return add_word(earlier);
  auto* const fields = reinterpret_cast<PyArrayObject*>(array);
  add_address(reinterpret_cast<PyObject*>(PyArray_DESCR(fields)));
  add_word(PyArray_NDIM(fields));
  for (int axis = 0; axis < PyArray_NDIM(fields); ++axis) {
    add_word(PyArray_DIM(fields, axis));
    add_word(PyArray_STRIDE(fields, axis));
  }
}

void CallKey::add_value(PyObject* value) {
  if (PyArray_CheckExact(value)) {
    add_array(value);
  } else if (PyLong_CheckExact(value)) {
    add_word(kInteger);
    add_integer(value);
  } else if (PyFloat_CheckExact(value)) {
    add_word(kFloat);
    add_word(std::bit_cast<std::int64_t>(PyFloat_AsDouble(value)));
  } else if (PyTuple_CheckExact(value)) {
    add_word(kTuple);
    const Items integers(value);
    add_word(integers.size());
    for (Py_ssize_t i = 0; usable_ && i < integers.size(); ++i) add_integer(integers[i]);
  } else if (never_changes(value)) {
    add_address(value);
  } else {
    usable_ = false;
  }
}

}  // namespace tenfold::python
