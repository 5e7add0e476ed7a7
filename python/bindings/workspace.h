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
  // Huge pages count in full once touched, so they are only for what is `filled` anyway.
  Workspace(std::size_t size, bool filled) {
    if (size > 0) allocate(size, filled);
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  void allocate(std::size_t size, bool filled);

  std::unique_ptr<std::byte[]> small_;
  nb::object large_;
  std::span<std::byte> bytes_;
};

}  // namespace tenfold::python
