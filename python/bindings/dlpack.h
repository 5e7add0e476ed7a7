// Reads DLPack capsules.
#pragma once

#include "numpy_api.h"
#include "tenfold/view.h"

namespace tenfold::python {

// On any device. It lasts as long as the capsule, which stays unconsumed.
MutableView view_from_dlpack(const char* operation, nb::handle capsule);

}  // namespace tenfold::python
