// Says who ran out of memory, and for what.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "tenfold/array.h"

namespace tenfold::ops {

// Does `work`, whose allocations are mainly `bytes` for `purpose`. One that has its own account
// keeps it.
template <class Work>
auto allocating(const char* name, const char* purpose, std::size_t bytes, const Work& work) {
  try {
    return work();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(name, purpose, bytes);
  }
}

template <class T>
void allocate_zeros(const char* name, const char* purpose, std::int64_t count,
                    std::vector<T>& into) {
  const auto size = static_cast<std::size_t>(count);
  allocating(name, purpose, size * sizeof(T), [&] { into.resize(size); });
}

inline std::unique_ptr<std::byte[]> allocate_workspace(const char* name, std::size_t bytes) {
  if (bytes == 0) return nullptr;
  return allocating(name, "the workspace", bytes,
                    [&] { return std::make_unique_for_overwrite<std::byte[]>(bytes); });
}

}  // namespace tenfold::ops
