// The front of each public function. It passes ordinary arguments straight on, in a few tens of
// nanoseconds, and any call that may hold dates or another library's array to a second function.
#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "calls/memory_errors.h"
#include "calls/replay.h"
#include "operations.h"
// After Python.h.
#include <structmember.h>

namespace tenfold::python {
namespace {

struct Dispatcher {
  PyObject base;
  vectorcallfunc call;
  PyObject* attributes;
  PyObject* weak_references;
  PyObject* plain;
  PyObject* foreign;
  bool moves_dates;  // as it moves any other bytes, so they are ordinary
};

Dispatcher& dispatcher(PyObject* self) { return *reinterpret_cast<Dispatcher*>(self); }

// Python looks into deeper lists, where it can be interrupted and notices one that holds itself.
constexpr int kDeepestList = 4;

bool is_ordinary(PyObject* value, bool dates_are, int depth = 0);

// Out of line, so that the test of an array or a number stays short.
NB_NOINLINE bool holds_only_ordinary(PyObject* sequence, bool dates_are, int depth) {
  const std::span items(PySequence_Fast_ITEMS(sequence),
                        static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence)));
  return depth < kDeepestList && std::ranges::all_of(items, [&](PyObject* item) {
           return is_ordinary(item, dates_are, depth + 1);
         });
}

bool is_ordinary(PyObject* value, bool dates_are, int depth) {
  if (PyArray_CheckExact(value))
    return !PyArray_ISDATETIME(reinterpret_cast<PyArrayObject*>(value)) || dates_are;
  constexpr unsigned long kBuiltIn =
      Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_UNICODE_SUBCLASS | Py_TPFLAGS_TYPE_SUBCLASS;
  if (PyType_HasFeature(Py_TYPE(value), kBuiltIn) || value == Py_None || PyFloat_CheckExact(value))
    return true;
  if (PyTuple_Check(value) || PyList_Check(value))
    return holds_only_ordinary(value, dates_are, depth);
  if (PyArray_IsScalar(value, Generic))
    return dates_are || !(PyArray_IsScalar(value, Datetime) || PyArray_IsScalar(value, Timedelta));
  return PyComplex_CheckExact(value) || PyArray_DescrCheck(value);
}

bool are_ordinary(std::span<PyObject* const> values, bool dates_are) {
  return std::ranges::all_of(values,
                             [&](PyObject* value) { return is_ordinary(value, dates_are); });
}

PyObject* dispatch(PyObject* self, PyObject* const* values, std::size_t positional,
                   PyObject* keywords) {
  const Dispatcher& functions = dispatcher(self);
  if (!are_ordinary(arguments_of(values, positional, keywords), functions.moves_dates))
    return PyObject_Vectorcall(functions.foreign, values, positional, keywords);
  return result_or_error(
      [&] { return call_or_replay(functions.plain, values, positional, keywords); });
}

PyObject* call(PyObject* self, PyObject* const* values, std::size_t positional,
               PyObject* keywords) {
  PyObject* const result = dispatch(self, values, positional, keywords);
  if (result == nullptr) name_memory_error_after(self);
  return result;
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  PyObject* plain = nullptr;
  PyObject* foreign = nullptr;
  int moves_dates = 0;
  if (PyArg_ParseTuple(arguments, "OOp:Dispatcher", &plain, &foreign, &moves_dates) == 0)
    return nullptr;
  PyObject* self = type->tp_alloc(type, 0);
  if (self == nullptr) return nullptr;
  dispatcher(self).call = call;
  dispatcher(self).plain = Py_NewRef(plain);
  dispatcher(self).foreign = Py_NewRef(foreign);
  dispatcher(self).moves_dates = moves_dates != 0;
  return self;
}

// There is no tp_clear: the dictionary and the functions break any cycle themselves.
int traverse(PyObject* self, visitproc visit, void* arg) {
  const Dispatcher& held = dispatcher(self);
  for (PyObject* object : {held.attributes, held.plain, held.foreign}) Py_VISIT(object);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  const Dispatcher& held = dispatcher(self);
  for (PyObject* object : {held.attributes, held.plain, held.foreign}) Py_XDECREF(object);
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

// Being a descriptor makes inspect and pydoc take it for a function.
PyObject* bind(PyObject* self, PyObject* /*instance*/, PyObject* /*owner*/) {
  return Py_NewRef(self);
}

// pickle finds it again by this name.
PyObject* name_of(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

PyObject* describe(PyObject* self) { return PyObject_Repr(dispatcher(self).plain); }

template <class Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

}  // namespace

void bind_dispatcher(nb::module_& module) {
  static std::array<PyMemberDef, 4> members = {
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Dispatcher, call), READONLY, nullptr},
       {"__weaklistoffset__", T_PYSSIZET, offsetof(Dispatcher, weak_references), READONLY, nullptr},
       {"__dictoffset__", T_PYSSIZET, offsetof(Dispatcher, attributes), READONLY, nullptr}}};
  static std::array<PyGetSetDef, 2> properties = {
      {{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}}};
  static std::array<PyMethodDef, 2> methods = {{{"__reduce__", name_of, METH_NOARGS, nullptr}}};
  static std::array slots = {slot(Py_tp_new, create),
                             slot(Py_tp_dealloc, destroy),
                             slot(Py_tp_traverse, traverse),
                             slot(Py_tp_call, PyVectorcall_Call),
                             slot(Py_tp_descr_get, bind),
                             slot(Py_tp_repr, describe),
                             slot(Py_tp_members, members.data()),
                             slot(Py_tp_getset, properties.data()),
                             slot(Py_tp_methods, methods.data()),
                             PyType_Slot{}};
  static PyType_Spec spec = {"tenfold._core.Dispatcher", sizeof(Dispatcher), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
                             slots.data()};
  module.attr("Dispatcher") = checked(PyType_FromSpec(&spec));
  module.def(
      "is_ordinary", [](nb::handle value) { return is_ordinary(value.ptr(), false); },
      nb::arg().none());
}

}  // namespace tenfold::python
