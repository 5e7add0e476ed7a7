#include "result_memory.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "binding.h"

namespace tenfold::python {
namespace {

// Large arrays begin near the start of a page. A result begins in the middle of one, since a load
// waits for an earlier store to the same place in another page.
constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kOffsetInPage = 2048;

// It lies just before its data.
struct Block {
  std::size_t lead;  // from the start of the allocation to the data
  std::size_t capacity;
};
constexpr std::size_t kPadding = kPageBytes + sizeof(Block);

Block& block_of(void* data) { return *(static_cast<Block*>(data) - 1); }

// NumPy's own allocator, which asks for huge pages.
const PyDataMemAllocator& usual() {
  return static_cast<PyDataMem_Handler*>(
             PyCapsule_GetPointer(PyDataMem_DefaultHandler, "mem_handler"))
      ->allocator;
}

void* start_of(void* data) { return static_cast<std::byte*>(data) - block_of(data).lead; }

void give_back(void* data) {
  usual().free(usual().ctx, start_of(data), block_of(data).capacity + kPadding);
}

// Under the GIL, which NumPy holds whenever it calls an allocator.
class KeptBlocks {
 public:
  [[nodiscard]] std::size_t limit() const { return limit_; }

  void set_limit(std::size_t bytes) {
    limit_ = bytes;
    shrink_to(bytes, blocks_.size());
  }

  // Null if none fits. As much is then given back as the new block will take.
  void* take(std::size_t bytes) {
    for (std::size_t i = count_; i-- > 0;) {
      const std::size_t capacity = block_of(blocks_[i]).capacity;
      if (capacity >= bytes && capacity - bytes <= bytes / 8) return remove(i);
    }
    shrink_to(bytes_ - std::min(bytes, bytes_), blocks_.size());
    return nullptr;
  }

  void keep(void* data) {
    const std::size_t capacity = block_of(data).capacity;
    if (capacity < ReusingMemory::kLeastBytes || capacity > limit_) return give_back(data);
    shrink_to(limit_ - capacity, blocks_.size() - 1);
    blocks_[count_++] = data;
    bytes_ += capacity;
  }

 private:
  void* remove(std::size_t i) {
    void* const data = blocks_[i];
    std::copy(blocks_.begin() + i + 1, blocks_.end(), blocks_.begin() + i);
    --count_;
    bytes_ -= block_of(data).capacity;
    return data;
  }

  void shrink_to(std::size_t bytes, std::size_t count) {
    while (bytes_ > bytes || count_ > count) give_back(remove(0));
  }

  std::size_t limit_ = std::size_t{256} << 20;
  std::size_t bytes_ = 0;
  std::size_t count_ = 0;
  std::array<void*, 8> blocks_ = {};  // the oldest first
};

KeptBlocks kept;

void* allocate_data(void*, std::size_t bytes) {
  if (void* const data = kept.take(bytes)) return data;
  auto* const start = static_cast<std::byte*>(usual().malloc(usual().ctx, bytes + kPadding));
  if (start == nullptr) return nullptr;
  const std::uintptr_t earliest = reinterpret_cast<std::uintptr_t>(start) + sizeof(Block);
  const std::size_t lead = sizeof(Block) + (kOffsetInPage - earliest) % kPageBytes;
  block_of(start + lead) = {lead, bytes};
  return start + lead;
}

void* allocate_zeros(void* context, std::size_t count, std::size_t width) {
  void* const data = allocate_data(context, count * width);
  return data != nullptr ? std::memset(data, 0, count * width) : nullptr;
}

void* resize_data(void* context, void* data, std::size_t bytes) {
  if (data == nullptr) return allocate_data(context, bytes);
  const std::size_t lead = block_of(data).lead;
  auto* const start =
      static_cast<std::byte*>(usual().realloc(usual().ctx, start_of(data), bytes + kPadding));
  if (start == nullptr) return nullptr;
  block_of(start + lead).capacity = bytes;
  return start + lead;
}

void free_data(void*, void* data, std::size_t) {
  if (data != nullptr) kept.keep(data);
}

std::size_t get_reuse_limit() { return kept.limit(); }
TENFOLD_BIND(get_reuse_limit);

nb::object set_reuse_limit(std::size_t bytes) {
  kept.set_limit(bytes);
  return nb::none();
}
TENFOLD_BIND(set_reuse_limit);

}  // namespace

void ReusingMemory::install() {
  if (kept.limit() == 0 || checked(PyDataMem_GetHandler()).ptr() != PyDataMem_DefaultHandler)
    return;
  static PyDataMem_Handler handler = {
      "tenfold", 1, {nullptr, allocate_data, allocate_zeros, resize_data, free_data}};
  // Never destroyed, as arrays may outlive the module.
  static PyObject* const capsule =
      checked(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
  previous_ = checked(PyDataMem_SetHandler(capsule));
}

// An allocation that failed has left its error, which is set aside meanwhile.
void ReusingMemory::restore() {
  const nb::error_scope pending;
  Py_XDECREF(PyDataMem_SetHandler(previous_.ptr()));
}

}  // namespace tenfold::python
