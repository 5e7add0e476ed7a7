// Element types, borrowed arrays and scalars.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "tenfold/c/status.h"

// 0 is no type: in an option, it leaves the choice to the operation.
typedef int32_t tenfold_dtype;
enum {
  TENFOLD_BOOL = 1,  // one byte; any non-zero value is true
  TENFOLD_INT8 = 2,
  TENFOLD_INT16 = 3,
  TENFOLD_INT32 = 4,
  TENFOLD_INT64 = 5,
  TENFOLD_UINT8 = 6,
  TENFOLD_UINT16 = 7,
  TENFOLD_UINT32 = 8,
  TENFOLD_UINT64 = 9,
  TENFOLD_FLOAT16 = 10,
  TENFOLD_BFLOAT16 = 11,
  TENFOLD_FLOAT32 = 12,
  TENFOLD_FLOAT64 = 13,
  TENFOLD_COMPLEX64 = 14,
  TENFOLD_COMPLEX128 = 15,
  TENFOLD_OPAQUE = 16  // elements of any size, such as records, which only gathers accept
};

// NumPy's name for the type, such as "float32"; null for a value that is not a type.
TENFOLD_C_API const char* tenfold_dtype_name(tenfold_dtype dtype);

enum { TENFOLD_MAX_RANK = 32 };

// An array in memory of the caller's. The first four fields describe a dense row-major one:
//
//   tenfold_view x = {.data = values, .dtype = TENFOLD_FLOAT32, .rank = 2, .shape = {2, 3}};
//
// All but `data` and the device make up its layout, which is all that planning reads.
typedef struct tenfold_view {
  // The element at (0, 0, ...), at any alignment. It may be null if the array is empty. Inputs are
  // never written, so their pointers may have had const cast away.
  void* data;
  tenfold_dtype dtype;
  int32_t rank;
  int64_t shape[TENFOLD_MAX_RANK];
  // In bytes. They may be negative or unaligned, and an input's also zero or overlapping.
  int64_t strides[TENFOLD_MAX_RANK];
  // Says that `strides` are given. Without it, the first `rank` of them must be 0.
  int32_t strided;
  // Says that the elements do not have this machine's byte order. Not for TENFOLD_OPAQUE.
  int32_t byte_swapped;
  // As in DLPack, except that 0 is the CPU as well as 1. Only experimental_cuda.h takes a GPU.
  int32_t device_type;
  int32_t device_index;
  // The size of a TENFOLD_OPAQUE element. For other types: 0, or their size.
  int64_t element_bytes;
  // Must be 0.
  int64_t reserved;
} tenfold_view;

// How many bytes a dense array with the view's type and shape needs.
TENFOLD_C_API tenfold_status tenfold_dense_bytes(const tenfold_view* view, size_t* bytes);

typedef int32_t tenfold_scalar_kind;
enum {
  TENFOLD_SCALAR_ABSENT = 0,
  TENFOLD_SCALAR_INT = 1,
  TENFOLD_SCALAR_UINT = 2,
  TENFOLD_SCALAR_REAL = 3,
  TENFOLD_SCALAR_COMPLEX = 4
};

// An optional number that keeps its kind, so that a 64-bit integer never passes through a double:
//
//   tenfold_scalar none_found = {TENFOLD_SCALAR_INT, {.as_int = -1}};
typedef struct tenfold_scalar {
  tenfold_scalar_kind kind;
  union {
    int64_t as_int;
    uint64_t as_uint;
    double as_real;
    double as_complex[2];  // real, imaginary
  } value;
} tenfold_scalar;

// The conversion behind c_dlpack.h, which describes it. It takes a DLTensor field by field, so that
// the library depends on no version of dlpack.h.
TENFOLD_C_API tenfold_status
tenfold_view_from_dlpack_fields(void* data, int32_t device_type, int32_t device_id, int32_t ndim,
                                int32_t code, int32_t bits, int32_t lanes, const int64_t* shape,
                                const int64_t* strides, uint64_t byte_offset, tenfold_view* view);
