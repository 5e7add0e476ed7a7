// Memory on the current GPU, in which an access beyond the bytes that were asked for is noticed.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>

#include "support/harness/harness.h"

#define EXPECT_CUDA(call) EXPECT_EQ(call, cudaSuccess)

namespace tenfold::test {

// cudaMalloc is slow, so this is cut from one arena for each GPU. It lies between margins of
// poison, which spoil a result that reads them and are checked for writes.
//
// compute-sanitizer and the emulator's unmapped pages see only the ends of an allocation. For them,
// TENFOLD_TEST_NO_ARENA=1 gives each its own, which starts or ends with the bytes asked for.
class DeviceMemory {
 public:
  explicit DeviceMemory(std::size_t size, Guard guard = Guard::kEnd);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  // Waits for the GPU, as cudaFree does.
  ~DeviceMemory();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  static bool uses_arena();

 private:
  int device_ = 0;
  bool is_in_arena_;
  std::byte* start_ = nullptr;
  std::span<std::byte> bytes_;
};

}  // namespace tenfold::test
