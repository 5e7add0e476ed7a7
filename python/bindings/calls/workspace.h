// A plan's scratch memory, for the length of one call.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "arrays.h"

namespace tenfold::python {

// Hold the GIL to build or destroy one. Failing to allocate is a MemoryError.
class Workspace {
 public:
  explicit Workspace(std::size_t size) : size_(size) {
    if (size == 0) return;
    if (size > spare_.size) {
      allocate();
    } else {
      own_ = std::exchange(spare_, {});
      data_ = own_.data;
    }
  }
  ~Workspace() {
    if (own_.size > spare_.size) std::swap(own_, spare_);
    delete[] own_.data;
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const { return {data_, size_}; }

 private:
  struct Block {
    std::byte* data;
    std::size_t size;
  };

  void allocate();

  // The largest block so far waits here for the next call, whose tasks then find their slots mapped
  // and in cache. Only the pages that tasks have used take memory. It is not freed at exit, when a
  // daemon thread may still make calls.
  static inline Block spare_ = {};

  Block own_ = {};
  nb::object large_;
  std::byte* data_ = nullptr;
  std::size_t size_;
};

}  // namespace tenfold::python
