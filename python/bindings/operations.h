// The operations behind the package's public functions, which pass every argument by position.
#pragma once

#include "numpy_api.h"

namespace tenfold::python {

void bind_operations(nb::module_& module);

}  // namespace tenfold::python
