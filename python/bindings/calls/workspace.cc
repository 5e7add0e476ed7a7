#include "calls/workspace.h"

#include <new>

#include "result_memory.h"

namespace tenfold::python {
namespace {

// A larger one is in proportion to the data, and is filled. NumPy asks for huge pages, without
// which page faults would outweigh the work.
constexpr std::size_t kMostKeptBytes = 16 << 20;

}  // namespace

void Workspace::allocate() {
  if (size_ <= kMostKeptBytes) {
    data_ = new (std::nothrow) std::byte[size_];
    if (data_ != nullptr) own_ = {data_, size_};
  } else if (const auto length = static_cast<npy_intp>(size_); length > 0) {
    const ReusingMemory reusing(size_);
    large_ = nb::steal(PyArray_SimpleNew(1, &length, NPY_UINT8));
    if (large_) data_ = static_cast<std::byte*>(PyArray_DATA(as_array(large_)));
  }
  if (data_ != nullptr) return;
  raise(PyExc_MemoryError, "out of memory: cannot allocate %zu bytes for the workspace", size_);
}

}  // namespace tenfold::python
