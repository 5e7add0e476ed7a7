// How the C interface reports errors.
#pragma once

#include <stdint.h>

#include "tenfold/export.h"

// Marks each function of the C interface.
#ifdef __cplusplus
#define TENFOLD_C_API extern "C" TENFOLD_API
#else
#define TENFOLD_C_API TENFOLD_API
#endif

// Later versions may add codes: treat any but TENFOLD_OK as a failure.
typedef int32_t tenfold_status;
enum {
  TENFOLD_OK = 0,
  TENFOLD_INVALID_ARGUMENT = 1,  // a shape, stride, pointer, enumerator or option
  TENFOLD_INVALID_AXIS = 2,      // an axis out of range
  TENFOLD_INVALID_TYPE = 3,
  TENFOLD_INDEX_OUT_OF_RANGE = 4,
  TENFOLD_OVERFLOW = 5,         // a scalar or an arg result that its type cannot hold
  TENFOLD_SHORT_WORKSPACE = 6,  // or a short buffer for an accumulator's state
  TENFOLD_OVERLAP = 7,          // the output shares memory with an input; nothing was written
  TENFOLD_UNSUPPORTED = 8,      // this device or CPU, or a field from a newer version
  TENFOLD_EMPTY_SLICE = 9,      // NaN or a mask left nothing to choose from
  TENFOLD_CANCELLED = 10,       // by the executor
  TENFOLD_DEVICE_ERROR = 11,    // the GPU or its driver failed
  TENFOLD_OUT_OF_MEMORY = 100,
  TENFOLD_INTERNAL_ERROR = 101  // a bug in tenfold
};

// The message of the calling thread's last failure, which names the operation and the bad value.
// It is empty before the first. The text lasts until that thread fails again, or ends.
TENFOLD_C_API const char* tenfold_last_error(void);
