#include "support/harness/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <new>
#include <vector>

namespace tenfold::test {
namespace {

constexpr std::size_t kMargin = 64;  // the widest vector

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

}  // namespace

// Usable pages between two inaccessible ones.
struct GuardedBuffer::Mapping {
  explicit Mapping(std::size_t usable) : size(usable) {
    void* base =
        mmap(nullptr, size + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) throw std::bad_alloc();
    data = static_cast<std::byte*>(base) + page_size();
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(data - page_size(), size + 2 * page_size()); }

  void protect(int wanted) {
    if (wanted != access && mprotect(data, size, wanted) != 0) throw std::bad_alloc();
    access = wanted;
  }

  // The sweeps take millions of buffers: a system call for each would be most of their time.
  static std::vector<std::unique_ptr<Mapping>>& spares(std::size_t usable) {
    thread_local std::map<std::size_t, std::vector<std::unique_ptr<Mapping>>> by_size;
    return by_size[usable];
  }

  std::byte* data = nullptr;
  std::size_t size;
  int access = PROT_NONE;
};

void GuardedBuffer::Recycle::operator()(Mapping* mapping) const {
  Mapping::spares(mapping->size).emplace_back(mapping);
}

GuardedBuffer::GuardedBuffer(std::size_t size, Guard guard, std::size_t shift) {
  const std::size_t padded = size + shift + kMargin;
  const std::size_t usable = std::bit_ceil(std::max(padded, page_size()));
  auto& spares = Mapping::spares(usable);
  if (spares.empty()) spares.push_back(std::make_unique<Mapping>(usable));
  mapping_.reset(spares.back().release());
  spares.pop_back();
  mapping_->protect(PROT_READ | PROT_WRITE);

  const std::span<std::byte> all(mapping_->data, usable);
  with_margins_ = guard == Guard::kEnd ? all.last(padded) : all.first(padded);
  bytes_ = with_margins_.subspan(guard == Guard::kEnd ? kMargin : shift, size);
  std::memset(with_margins_.data(), static_cast<int>(kPoison), padded);
}

bool GuardedBuffer::margins_untouched() const {
  const auto poisoned = [](std::byte b) { return b == kPoison; };
  return std::all_of(with_margins_.data(), bytes_.data(), poisoned) &&
         std::all_of(bytes_.data() + bytes_.size(), with_margins_.data() + with_margins_.size(),
                     poisoned);
}

void GuardedBuffer::make_read_only() { mapping_->protect(PROT_READ); }

}  // namespace tenfold::test
