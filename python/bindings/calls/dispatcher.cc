// The front of each public function. It passes ordinary arguments straight on, in a few tens of
// nanoseconds, and any call that may hold dates or another library's array to a second function.
#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "binding.h"
#include "calls/memory_errors.h"
#include "calls/replay.h"
// After Python.h.
#include <structmember.h>

namespace tenfold::python {
namespace {

struct Dispatcher {
  PyObject base;
  vectorcallfunc call;
  PyObject* attributes;
  PyObject* weak_references;
  PlainFunction plain;
  PyObject* foreign;
  PyObject* made_from;  // the arguments of `create`, which keep all of these alive
  const char* name;
  int moves_dates;  // as it moves any other bytes, so they are ordinary
};

Dispatcher& dispatcher(PyObject* self) { return *reinterpret_cast<Dispatcher*>(self); }

// Python looks into deeper lists, where it can be interrupted and notices one that holds itself.
constexpr int kDeepestList = 4;

bool is_ordinary(PyObject* value, bool dates_are, int depth = 0);

// Out of line, so that the test of an array or a number stays short.
NB_NOINLINE bool holds_only_ordinary(PyObject* sequence, bool dates_are, int depth) {
  if (depth >= kDeepestList) return false;
  const Items items(sequence);
  for (Py_ssize_t i = 0; i < items.size(); ++i) {
    if (!is_ordinary(items[i], dates_are, depth + 1)) return false;
  }
  return true;
}

bool is_ordinary(PyObject* value, bool dates_are, int depth) {
  if (PyArray_CheckExact(value))
    return !PyArray_ISDATETIME(reinterpret_cast<PyArrayObject*>(value)) || dates_are;
  if (PyLong_CheckExact(value) || value == Py_None || PyFloat_CheckExact(value)) return true;
  constexpr unsigned long kBuiltIn =
      Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_UNICODE_SUBCLASS | Py_TPFLAGS_TYPE_SUBCLASS;
  const unsigned long flags = PyType_GetFlags(Py_TYPE(value));
  if ((flags & kBuiltIn) != 0) return true;
  if ((flags & (Py_TPFLAGS_TUPLE_SUBCLASS | Py_TPFLAGS_LIST_SUBCLASS)) != 0)
    return holds_only_ordinary(value, dates_are, depth);
  if (PyArray_IsScalar(value, Generic))
    return dates_are || !(PyArray_IsScalar(value, Datetime) || PyArray_IsScalar(value, Timedelta));
  return PyComplex_CheckExact(value) || PyArray_DescrCheck(value);
}

PyObject* call(PyObject* self, PyObject* const* values, std::size_t positional,
               PyObject* keywords) {
  const Dispatcher& own = dispatcher(self);
  const bool is_plain = std::ranges::all_of(
      arguments_of(values, positional, keywords),
      [&](PyObject* value) { return is_ordinary(value, own.moves_dates != 0); });
  const auto call_plain = [&] { return call_or_replay(own.plain, values, positional, keywords); };
  PyObject* const result = is_plain
                               ? result_or_error(call_plain)
                               : PyObject_Vectorcall(own.foreign, values, positional, keywords);
  if (result == nullptr) name_memory_error(own.name);
  return result;
}

PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject* /*keywords*/) {
  nb::object self = nb::steal(PyType_GenericAlloc(type, 0));
  if (!self) return nullptr;
  Dispatcher& own = dispatcher(self.ptr());
  own.call = call;
  own.made_from = Py_NewRef(arguments);
  PlainFunction& plain = own.plain;
  PyObject* names = nullptr;
  PyObject* defaults = nullptr;
  const int parsed =
      PyArg_ParseTuple(arguments, "sOOp|OO!O!n:Dispatcher", &own.name, &plain.function,
                       &own.foreign, &own.moves_dates, &plain.native, &PyTuple_Type, &names,
                       &PyTuple_Type, &defaults, &plain.most_positional);
  if (parsed == 0) return nullptr;
  if (plain.native == nullptr || plain.learn_parameters(names, defaults))
    return self.release().ptr();
  return PyErr_Format(PyExc_TypeError, "Dispatcher: %s has no sound shortcut", own.name);
}

// There is no tp_clear: the dictionary and the functions break any cycle themselves.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(dispatcher(self).attributes);
  Py_VISIT(dispatcher(self).made_from);
  Py_VISIT(Py_TYPE(self));
  return 0;
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  Py_XDECREF(dispatcher(self).attributes);
  Py_XDECREF(dispatcher(self).made_from);
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_Del(self);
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

PyObject* describe(PyObject* self) { return PyObject_Repr(dispatcher(self).plain.function); }

template <class Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

const Binding dispatchers([](nb::module_& module) {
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
});

}  // namespace
}  // namespace tenfold::python
