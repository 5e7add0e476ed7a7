#include "cuda/device_memory.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

namespace tenfold::test {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kArenaBytes = 128 << 20;
constexpr std::size_t kMargin = 256;  // which keeps cudaMalloc's alignment

std::byte* allocate(std::size_t size) {
  void* data = nullptr;
  EXPECT_CUDA(cudaMalloc(&data, size));
  return static_cast<std::byte*>(data);
}

// Hands out what lies above all that is in use. Tests give back nearly in the reverse order.
class Arena {
 public:
  static Arena& of(int device) {
    static std::map<int, Arena> arenas;
    return arenas[device];
  }

  // Null if there is no room.
  std::byte* take(std::size_t size) {
    std::byte* const first = ends_.empty() ? start_ : ends_.rbegin()->second;
    if (size > static_cast<std::size_t>(start_ + kArenaBytes - first)) return nullptr;
    ends_[first] = first + size;
    return first;
  }
  void give_back(std::byte* first) { ends_.erase(first); }

 private:
  std::byte* start_ = allocate(kArenaBytes);
  std::map<std::byte*, std::byte*> ends_;
};

}  // namespace

bool DeviceMemory::uses_arena() { return std::getenv("TENFOLD_TEST_NO_ARENA") == nullptr; }

DeviceMemory::DeviceMemory(std::size_t size, Guard guard) {
  EXPECT_CUDA(cudaGetDevice(&device_));
  const std::size_t pages = std::max((size + kPage - 1) / kPage * kPage, kPage);
  const std::size_t offset = guard == Guard::kEnd ? pages - size : 0;
  if (uses_arena()) start_ = Arena::of(device_).take(pages + 2 * kMargin);
  is_in_arena_ = start_ != nullptr;
  if (is_in_arena_) {
    bytes_ = {start_ + kMargin + offset, size};
    EXPECT_CUDA(cudaMemsetAsync(start_, static_cast<int>(kPoison), pages + 2 * kMargin, nullptr));
    EXPECT_CUDA(cudaStreamSynchronize(nullptr));
  } else {
    start_ = allocate(std::max<std::size_t>(offset + size, 1));
    bytes_ = {start_ + offset, size};
  }
}

DeviceMemory::~DeviceMemory() {
  if (!is_in_arena_) {
    EXPECT_CUDA(cudaFree(start_));
    return;
  }
  int callers = 0;
  EXPECT_CUDA(cudaGetDevice(&callers));
  EXPECT_CUDA(cudaSetDevice(device_));
  EXPECT_CUDA(cudaDeviceSynchronize());
  for (const std::byte* margin : {bytes_.data() - kMargin, bytes_.data() + bytes_.size()}) {
    std::array<std::byte, kMargin> found = {};
    EXPECT_CUDA(cudaMemcpyAsync(found.data(), margin, kMargin, cudaMemcpyDeviceToHost, nullptr));
    EXPECT_CUDA(cudaStreamSynchronize(nullptr));
    EXPECT_TRUE(std::ranges::all_of(found, [](std::byte each) { return each == kPoison; }))
        << "a margin was written to";
  }
  Arena::of(device_).give_back(start_);
  EXPECT_CUDA(cudaSetDevice(callers));
}

}  // namespace tenfold::test
