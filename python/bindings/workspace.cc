#include "workspace.h"

#include <new>

namespace tenfold::python {
namespace {

// From this size on, NumPy asks for huge pages. Without them, page faults outweigh the work.
constexpr std::size_t kLargeBytes = 4 << 20;

}  // namespace

void Workspace::allocate(std::size_t size, bool filled) {
  if (size < kLargeBytes || !filled) {
    small_ = std::make_unique_for_overwrite<std::byte[]>(size);
    bytes_ = {small_.get(), size};
    return;
  }
  const auto length = static_cast<npy_intp>(size);
  if (length < 0) throw std::bad_alloc();
  large_ = checked(PyArray_SimpleNew(1, &length, NPY_UINT8));
  void* data = PyArray_DATA(reinterpret_cast<PyArrayObject*>(large_.ptr()));
  bytes_ = {static_cast<std::byte*>(data), size};
}

}  // namespace tenfold::python
