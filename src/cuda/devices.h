// Which GPU holds a call's operands, and how it becomes the current one.
#pragma once

#include <driver_types.h>

#include <optional>

#include "cuda/run.h"

namespace tenfold::cuda {

// `what` is the subject of "failed".
Status checked(const char* name, const char* what, cudaError_t error);

// Sets `device` to the GPU that holds all the operands, if there are any.
Status find_device(const Call& call, std::optional<int>& device);

}  // namespace tenfold::cuda
