#include "support/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::int64_t> count = 0;

constexpr std::align_val_t kPlain{alignof(std::max_align_t)};

void* try_allocate(std::size_t size, std::align_val_t alignment) noexcept {
  count.fetch_add(1, std::memory_order_relaxed);
  void* block = nullptr;
  const auto boundary = static_cast<std::size_t>(std::max(alignment, kPlain));
  return posix_memalign(&block, boundary, std::max<std::size_t>(size, 1)) == 0 ? block : nullptr;
}

void* allocate(std::size_t size, std::align_val_t alignment) {
  if (void* block = try_allocate(size, alignment)) return block;
  throw std::bad_alloc();
}

}  // namespace

std::int64_t tenfold::test::allocation_count() { return count.load(); }

// The array forms call these. AddressSanitizer objects unless new and delete are replaced in pairs.
void* operator new(std::size_t size) { return allocate(size, kPlain); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, alignment);
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  return try_allocate(size, kPlain);
}
void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return try_allocate(size, alignment);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { std::free(block); }
