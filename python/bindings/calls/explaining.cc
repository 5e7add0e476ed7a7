#include "calls/explaining.h"

#include <utility>

#include "binding.h"

namespace tenfold::python {
namespace {

thread_local PyObject* carrier = nullptr;
// On all threads. It is nearly always 0, and quicker to read than a thread's own.
int explainers = 0;

// The first plan of `call` raises an exception of the type `raised`, with its explanation's fields.
nb::object call_until_planned(nb::handle call, nb::handle raised) {
  PyObject* const outer = std::exchange(carrier, raised.ptr());
  ++explainers;
  PyObject* const result = sleeping_at_exit([&] { return PyObject_CallNoArgs(call.ptr()); });
  --explainers;
  carrier = outer;
  return checked(result);
}

nb::list strategy_names() {
  nb::list names;
  for (const Strategy& strategy : strategies()) names.append(strategy.name);
  return names;
}

TENFOLD_BIND(call_until_planned);
TENFOLD_BIND(strategy_names);

}  // namespace

bool is_explaining() { return explainers > 0 && carrier != nullptr; }

void stop_with(const Explanation& explanation) {
  const auto& [strategy, packs, reads, parts, tasks, parallel, workspace_bytes] = explanation;
  const nb::tuple fields = nb::make_tuple(strategy.name, packs, reads, parts, tasks, parallel,
                                          workspace_bytes, explanation.text().c_str());
  PyErr_SetObject(carrier, fields.ptr());
  throw nb::python_error();
}

}  // namespace tenfold::python
