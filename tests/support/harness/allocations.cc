#include "support/harness/allocations.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>

#ifdef __GLIBC__
#include <sys/auxv.h>
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TENFOLD_SANITIZER_OWNS_MALLOC
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TENFOLD_SANITIZER_OWNS_MALLOC
#endif
#endif

namespace {

std::atomic<std::int64_t> count = 0;

void note() noexcept { count.fetch_add(1, std::memory_order_relaxed); }

constexpr int kNoLimit = INT_MAX;
thread_local int left_to_grant = kNoLimit;

constexpr std::align_val_t kPlain{alignof(std::max_align_t)};

void* try_allocate(std::size_t size, std::align_val_t alignment) noexcept {
  note();
  if (left_to_grant != kNoLimit && --left_to_grant < 0) return nullptr;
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

void tenfold::test::refuse_new_after(int granted) { left_to_grant = granted; }

bool tenfold::test::grant_every_new() { return std::exchange(left_to_grant, kNoLimit) < 0; }

bool tenfold::test::malloc_may_fail() {
#ifdef TENFOLD_SANITIZER_OWNS_MALLOC
  return false;
#else
  return true;
#endif
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#if defined(TENFOLD_SANITIZER_OWNS_MALLOC)

extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*,
                                                                  std::size_t),
                                                         void (*)(const volatile void*));

namespace {
const bool kHooked =
    __sanitizer_install_malloc_and_free_hooks([](const volatile void*, std::size_t) { note(); },
                                              [](const volatile void*) {}) != 0;
}  // namespace

#ifdef __SANITIZE_THREAD__
constexpr bool kHookSeesAll = false;  // GCC's ThreadSanitizer passes over a part of the family
#else
constexpr bool kHookSeesAll = true;
#endif

bool tenfold::test::malloc_is_counted() { return kHooked && kHookSeesAll; }

#elif defined(__GLIBC__)

// Exported, so that the C library's own calls come here. Weak, so that a static one links.
#define TENFOLD_REPLACES extern "C" [[gnu::weak, gnu::visibility("default")]]

extern "C" void* libc_malloc(std::size_t) __asm__("__libc_malloc");
extern "C" void* libc_calloc(std::size_t, std::size_t) __asm__("__libc_calloc");
extern "C" void* libc_realloc(void*, std::size_t) __asm__("__libc_realloc");
extern "C" void* libc_memalign(std::size_t, std::size_t) __asm__("__libc_memalign");

TENFOLD_REPLACES void* malloc(std::size_t size) noexcept { return note(), libc_malloc(size); }
TENFOLD_REPLACES void* calloc(std::size_t items, std::size_t size) noexcept {
  return note(), libc_calloc(items, size);
}
TENFOLD_REPLACES void* realloc(void* block, std::size_t size) noexcept {
  return note(), libc_realloc(block, size);
}
TENFOLD_REPLACES void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return note(), libc_memalign(alignment, size);
}
TENFOLD_REPLACES int posix_memalign(void** block, std::size_t alignment,
                                    std::size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block != nullptr ? 0 : ENOMEM;
}

// A static program has no loader.
bool tenfold::test::malloc_is_counted() { return getauxval(AT_BASE) != 0; }

#else
bool tenfold::test::malloc_is_counted() { return false; }
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// AddressSanitizer objects unless new and delete are replaced in pairs, and has array forms of its
// own.
void* operator new[](std::size_t size) { return allocate(size, kPlain); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete[](void* block, std::size_t) noexcept { std::free(block); }
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return try_allocate(size, kPlain);
}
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
