// Views of DLPack tensors, for C and C++. It works with any dlpack.h from 0.6 on: include yours
// first, or have <dlpack/dlpack.h> or <dlpack.h> on the include path.
#pragma once

#if !defined(DLPACK_DLPACK_H_) && defined(__has_include)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#elif __has_include(<dlpack.h>)
#include <dlpack.h>
#endif
#endif
#ifndef DLPACK_DLPACK_H_
#error "include dlpack.h before tenfold/c_dlpack.h"
#endif

#include "tenfold/c_api.h"

// Writes `view`, if it succeeds. The view borrows the tensor's data, and copies all the rest.
//
// - `byte_offset` is added to the data pointer, unless that is null. Null strides mean dense.
// - Pinned host memory counts as the CPU's. Other devices are kept, for tenfold_run to refuse.
// - Vectors (`lanes` other than 1) and types that have no tenfold_dtype are TENFOLD_INVALID_TYPE.
// - More than TENFOLD_MAX_RANK axes, or strides too large to address, are TENFOLD_INVALID_ARGUMENT.
//
// A DLTensor does not say whether it may be written. Before you use one as an output, check the
// read-only flag of its DLManagedTensorVersioned, if it has one.
static inline tenfold_status tenfold_view_from_dlpack(const DLTensor* tensor, tenfold_view* view) {
  // With no view to write either, the library words the error.
  if (!tensor) return tenfold_view_from_dlpack_fields(NULL, 0, 0, 0, 0, 0, 0, NULL, NULL, 0, NULL);
  return tenfold_view_from_dlpack_fields(tensor->data, (int32_t)tensor->device.device_type,
                                         tensor->device.device_id, tensor->ndim, tensor->dtype.code,
                                         tensor->dtype.bits, tensor->dtype.lanes, tensor->shape,
                                         tensor->strides, tensor->byte_offset, view);
}
