// Keeps the memory of a few large results after they are freed, for the next ones.
//
// The system gives such a block new pages each time, and clearing those takes longer than most
// operations do.
#pragma once

#include <cstddef>

#include "numpy_api.h"

namespace tenfold::python {

// While one lives, NumPy takes the memory of a new array of this size from the kept blocks, if the
// array is large and the program has not chosen an allocator of its own. Hold the GIL.
class ReusingMemory {
 public:
  explicit ReusingMemory(std::size_t bytes) {
    if (bytes >= kLeastBytes) install();
  }
  ~ReusingMemory() {
    if (previous_) restore();
  }
  ReusingMemory(const ReusingMemory&) = delete;
  ReusingMemory& operator=(const ReusingMemory&) = delete;

  // malloc keeps smaller blocks by itself.
  static constexpr std::size_t kLeastBytes = 1 << 20;

 private:
  void install();
  void restore();

  nb::object previous_;
};

}  // namespace tenfold::python
