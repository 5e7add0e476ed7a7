#define TENFOLD_DEFINES_NUMPY_API
#include "numpy_api.h"

#include "arguments.h"
#include "binding.h"
#include "calls/released_gil.h"
#include "tenfold/runtime.h"

// threadpoolctl tells this library from others named _core by this symbol.
extern "C" NB_EXPORT void tenfold_python_extension() {}

namespace tenfold::python {
namespace {

// For daemon threads, which may be anywhere at exit and still hold objects.
void tolerate_exit() {
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& error, void* /*payload*/) {
    if (!error) sleep_for_ever();  // no C++ exception, but the unwinding that ends a thread
    std::rethrow_exception(error);
  });
}

void bind_runtime(nb::module_& module) {
  module.attr("__version__") = version();
  module.def("set_helpers", [](nb::object inputs) { helpers = inputs.release().ptr(); });
  module.def("get_num_threads", get_num_threads);
  module.def(
      "set_num_threads",
      [](nb::handle count) {
        check("set_num_threads", set_num_threads(thread_count_from("set_num_threads", count)));
      },
      nb::arg().none());
  module.def("active_isa", [] { return *active_isa(); });
  module.def("available_isas", [] {
    nb::list names;
    for (const char* name : available_isas()) names.append(name);
    return names;
  });
}

}  // namespace
}  // namespace tenfold::python

NB_MODULE(_core, module) {
  namespace python = tenfold::python;
  if (PyArray_ImportNumPyAPI() < 0) throw nanobind::python_error();
  if (const auto isa = tenfold::active_isa(); !isa)
    throw nanobind::import_error(isa.error().message());
  python::numpy_no_value =
      nanobind::getattr(nanobind::module_::import_("numpy"), "_NoValue").release().ptr();
  python::ReleasedGil::learn_main_thread();
  python::tolerate_exit();
  python::bind_runtime(module);
  python::Binding::add_all_to(module);
}
