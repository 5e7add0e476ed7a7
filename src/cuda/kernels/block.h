// All that differs between a kernel on a GPU and the same kernel emulated on the host.
//
// A kernel is a type with a `Tiling` and `run(arguments, block)`. Its threads work in phases, each
// a call of `block.each`, and whatever outlives a phase is in `block.shared`. So the host can take
// one thread after another from a barrier to the next. That rules out warp shuffles, and CUB.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cuda/kernels/kernels.h"

#ifdef __CUDACC__
#define TENFOLD_DEVICE __device__ __forceinline__
#define TENFOLD_UNROLLED _Pragma("unroll")
#define TENFOLD_ROLLED _Pragma("unroll 1")
#else
#define TENFOLD_DEVICE inline
#define TENFOLD_UNROLLED
#define TENFOLD_ROLLED
#endif

namespace tenfold::cuda {

template <std::size_t kBytes>
TENFOLD_DEVICE bool is_aligned(const std::byte* address) {
  return reinterpret_cast<std::uintptr_t>(address) % kBytes == 0;
}

#ifdef __CUDACC__

struct Block {
  // Every thread must take part in every phase.
  template <class Phase>
  TENFOLD_DEVICE void each(const Phase& phase) const {
    phase(static_cast<int>(threadIdx.x));
  }
  // Likewise, once all threads have finished the phases before.
  template <class Phase>
  TENFOLD_DEVICE void then(const Phase& phase) const {
    __syncthreads();
    each(phase);
  }
  template <class T>
  TENFOLD_DEVICE T& shared() const {
    __shared__ T value;
    return value;
  }

  std::int64_t index;
};

template <class T>
TENFOLD_DEVICE T load(const std::byte* address) {
  return *reinterpret_cast<const T*>(address);
}

template <class T>
TENFOLD_DEVICE void store(std::byte* address, const T& value) {
  *reinterpret_cast<T*>(address) = value;
}

// Hides how a value was made from the compiler, which would else undo a cheap way to use it.
template <class T>
TENFOLD_DEVICE T kept_whole(T value) {
  if constexpr (sizeof value == 4) asm("" : "+r"(value));
  return value;
}

// In one instruction, where the compiler's own way through 16-bit registers often takes three.
template <class Byte>
TENFOLD_DEVICE Byte byte_of(std::uint32_t word, int number) {
  // A signed byte is left to the one instruction that extends its sign.
  if (std::is_signed_v<Byte>) return static_cast<Byte>(kept_whole(word >> 8 * number));
  const std::uint32_t value = kept_whole(__byte_perm(word, 0, 0x4440 + number));
  __builtin_assume(value < 256);
  return static_cast<Byte>(value);
}

// The aligned 32 bits that hold the byte at `address`, or those `ahead` of them.
TENFOLD_DEVICE std::uint32_t load_around(const std::byte* address, std::size_t ahead) {
  const auto* words = reinterpret_cast<const std::uint32_t*>(
      reinterpret_cast<std::uintptr_t>(address) & ~std::uintptr_t{3});
  __builtin_assume(__isGlobal(words));
  return words[ahead];
}

TENFOLD_DEVICE void lower_atomically(std::byte* address, std::uint64_t value) {
  atomicMin(reinterpret_cast<unsigned long long*>(address), value);
}

// Limits a thread's registers, so that enough loads are in flight while other warps compute.
template <class Body>
constexpr int resident_blocks() {
  if constexpr (requires { Body::kResidentBlocks; }) return Body::kResidentBlocks;
  return 0;  // for the compiler to choose
}

template <class Body>
__global__ void __launch_bounds__(kBlockThreads, resident_blocks<Body>())
    enter(const __grid_constant__ Arguments<typename Body::Tiling> arguments) {
  Body::run(arguments, Block{blockIdx.x});
}

template <class Body>
Kernel<typename Body::Tiling> kernel_of() {
  return {reinterpret_cast<const void*>(&enter<Body>)};
}

#else

// One thread, which takes part only in the phases that follow exactly `stretch` barriers.
struct Block {
  template <class Phase>
  void each(const Phase& phase) const {
    if (barriers == stretch) phase(thread);
  }
  template <class Phase>
  void then(const Phase& phase) const {
    ++barriers;
    each(phase);
  }
  // Holds garbage at first, as on a GPU.
  template <class T>
  T& shared() const {
    static thread_local T value;
    if (is_first) std::memset(&value, 0x7F, sizeof value);
    return value;
  }

  std::int64_t index;
  int thread;
  int stretch;
  bool is_first;
  mutable int barriers = 0;
};

// A GPU faults on a misaligned access, so these do too.
template <class T>
T load(const std::byte* address) {
  if (!is_aligned<alignof(T)>(address)) __builtin_trap();
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void store(std::byte* address, const T& value) {
  if (!is_aligned<alignof(T)>(address)) __builtin_trap();
  std::memcpy(address, &value, sizeof value);
}

template <class T>
T kept_whole(T value) {
  return value;
}

template <class Byte>
Byte byte_of(std::uint32_t word, int number) {
  return static_cast<Byte>(word >> 8 * number & 0xFF);
}

inline std::uint32_t load_around(const std::byte* address, std::size_t ahead) {
  return load<std::uint32_t>(address - reinterpret_cast<std::uintptr_t>(address) % 4 + 4 * ahead);
}

inline void lower_atomically(std::byte* address, std::uint64_t value) {
  store(address, std::min(load<std::uint64_t>(address), value));
}

// What an emulated cudaLaunchKernel receives.
struct EmulatedKernel {
  std::size_t argument_bytes;
  void (*run)(const void* arguments, const Block& block);
};

template <class Body>
Kernel<typename Body::Tiling> kernel_of() {
  using Own = Arguments<typename Body::Tiling>;
  static constexpr EmulatedKernel kKernel = {
      sizeof(Own), [](const void* arguments, const Block& block) {
        Body::run(*static_cast<const Own*>(arguments), block);
      }};
  return {&kKernel};
}

#endif

}  // namespace tenfold::cuda
