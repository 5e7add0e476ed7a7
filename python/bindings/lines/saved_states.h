// The states that carry scans and pairs from one chunk to the next, as arrays of bytes.
#pragma once

#include <cstddef>
#include <span>

#include "arrays.h"

namespace tenfold::python {

// Empty for None.
inline std::span<std::byte> saved_states_from(const char* operation, nb::handle given) {
  if (given.is_none()) return {};
  if (!PyArray_Check(given.ptr()) || !PyArray_IS_C_CONTIGUOUS(as_array(given)))
    raise(PyExc_TypeError, "%s: states must be a contiguous array", operation);
  return {static_cast<std::byte*>(PyArray_DATA(as_array(given))),
          static_cast<std::size_t>(PyArray_NBYTES(as_array(given)))};
}

}  // namespace tenfold::python
