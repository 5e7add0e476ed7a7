// A plan's scratch memory, for the length of one call.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "numpy_api.h"

namespace tenfold::python {

// Hold the GIL to build or destroy one. Failing to allocate is a MemoryError.
class Workspace {
 public:
  explicit Workspace(std::size_t size) {
    if (size > 0) allocate(size);
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  void allocate(std::size_t size);

  std::unique_ptr<std::byte[]> small_;
  nb::object large_;
  std::span<std::byte> bytes_;
};

}  // namespace tenfold::python
