// The operations behind the package's public functions.
#pragma once

#include "numpy_api.h"

namespace tenfold::python {

// An argument that is None by default.
inline auto keyword(const char* name) { return nb::arg(name) = nb::none(); }

void bind_dispatcher(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_broadcast_sums(nb::module_& module);
void bind_quantized(nb::module_& module);
void bind_stats(nb::module_& module);
void bind_accumulator(nb::module_& module);
void bind_gathers(nb::module_& module);
void bind_scatters(nb::module_& module);
void bind_take_gradient(nb::module_& module);
void bind_embedding_bag(nb::module_& module);
void bind_group_reduce(nb::module_& module);
void bind_pointwise(nb::module_& module);
void bind_cuda(nb::module_& module);
void bind_explaining(nb::module_& module);
void bind_task_trace(nb::module_& module);

}  // namespace tenfold::python
