// The operations behind the package's public functions.
#pragma once

#include "numpy_api.h"

namespace tenfold::python {

void bind_reductions(nb::module_& module);
void bind_take(nb::module_& module);
void bind_pointwise(nb::module_& module);

}  // namespace tenfold::python
