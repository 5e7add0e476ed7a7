#include "cuda/emulator.h"

#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "cuda/kernels/block.h"

struct CUstream_st {
  int device;
  std::vector<std::function<void()>> work = {};
};

struct CUctx_st {
  int device;
  bool exists = false;
  int references = 0;
};

namespace {

using tenfold::cuda::EmulatedKernel;
using tenfold::cuda::kBlockThreads;
using Bytes = std::vector<std::byte>;

constexpr int kDevices = 2;
constexpr std::size_t kMostPoisoned = 64 << 20;  // larger allocations stay sparse

struct Allocation {
  std::size_t size;
  int device;
};
using Allocations = std::map<const std::byte*, Allocation>;

Allocations allocated;
Allocations adopted;
CUstream_st default_streams[kDevices] = {{0}, {1}};
std::vector<CUstream_st*> streams = {&default_streams[0], &default_streams[1]};
CUctx_st primary_contexts[kDevices] = {{0}, {1}};
std::vector<CUctx_st*> context_stack;
int allocations_made = 0;
bool runs_backwards = false;
int calls_before_failure = -1;
cudaError_t ordered_failure = cudaSuccess;
cudaError_t last_error = cudaSuccess;

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }
std::size_t whole_pages(std::size_t size) { return (size + page_size() - 1) & -page_size(); }

void set_device(int device) {
  context_stack.resize(std::max<std::size_t>(context_stack.size(), 1));
  context_stack.back() = &primary_contexts[device];
  context_stack.back()->exists = true;
}

// For whatever needs a context. The runtime creates one on GPU 0 for a thread that has none.
int current_device() {
  if (context_stack.empty()) set_device(0);
  return context_stack.back()->device;
}

template <class Body>
cudaError_t call(const Body& body) {
  const bool fails = calls_before_failure >= 0 && calls_before_failure-- == 0;
  const cudaError_t error = fails ? ordered_failure : body();
  if (error != cudaSuccess) last_error = error;
  return error;
}

template <class Body>
CUresult driver_call(const Body& body) {
  const cudaError_t earlier = last_error;
  const cudaError_t error = call([&] { return static_cast<cudaError_t>(body()); });
  last_error = earlier;
  return static_cast<CUresult>(error);
}

const Allocation* holder_of(const void* pointer) {
  const auto* address = static_cast<const std::byte*>(pointer);
  for (const Allocations* all : {&allocated, &adopted}) {
    auto after = all->upper_bound(address);
    if (after == all->begin()) continue;
    --after;
    if (address < after->first + after->second.size) return &after->second;
  }
  return nullptr;
}

CUstream_st& stream_of(cudaStream_t stream) {
  return stream == nullptr || stream == cudaStreamLegacy ? default_streams[current_device()]
                                                         : *stream;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (stream_of(stream).device != current_device()) return cudaErrorInvalidResourceHandle;
  stream_of(stream).work.push_back(std::move(work));
  return cudaSuccess;
}

void protect(int device, int access) {
  for (const auto& [data, allocation] : allocated) {
    if (allocation.device == device)
      mprotect(const_cast<std::byte*>(data), whole_pages(allocation.size), access);
  }
}

void drain(CUstream_st& stream) {
  if (stream.work.empty()) return;
  protect(stream.device, PROT_READ | PROT_WRITE);
  for (const auto& work : std::exchange(stream.work, {})) work();
  protect(stream.device, PROT_NONE);
}

// Each thread gets as far ahead of the next as the barriers allow, so a missing one shows.
void run_block(const EmulatedKernel& kernel, const void* arguments, std::int64_t index,
               bool backwards) {
  for (int stretch = 0, barriers = 0; stretch <= barriers; ++stretch) {
    for (int i = 0; i < kBlockThreads; ++i) {
      const tenfold::cuda::Block block = {index, backwards ? kBlockThreads - 1 - i : i, stretch,
                                          stretch == 0 && i == 0};
      kernel.run(arguments, block);
      barriers = block.barriers;
    }
  }
}

Bytes copy_of(const void* data, std::size_t size) {
  return {static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + size};
}

}  // namespace

void emulator_run_backwards(bool backwards) { runs_backwards = backwards; }

bool emulator_fail_after(int calls, cudaError_t error) {
  ordered_failure = error;
  return std::exchange(calls_before_failure, calls) < 0;
}

int emulator_pending(cudaStream_t stream) {
  return static_cast<int>(stream_of(stream).work.size());
}

void emulator_adopt(const void* data, std::size_t size, int device) {
  if (size == 0) return adopted.clear();
  const auto* first = static_cast<const std::byte*>(data);
  adopted.erase(adopted.lower_bound(first), adopted.lower_bound(first + size));
  adopted[first] = {size, device};
}

void emulator_keep_only_context(int device) {
  context_stack.clear();
  for (CUctx_st& context : primary_contexts) context.exists = context.device == device;
}

bool emulator_has_context(int device) { return primary_contexts[device].exists; }
int emulator_references(int device) { return primary_contexts[device].references; }
int emulator_allocations() { return allocations_made; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVIDIA's style is not ours
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorName(cudaError_t /*error*/) { return "cudaErrorEmulated"; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "an emulated failure"; }

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] {
    *count = kDevices;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call([&] {
    *device = context_stack.empty() ? 0 : context_stack.back()->device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] {
    if (device < 0 || device >= kDevices) return cudaErrorInvalidDevice;
    set_device(device);
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** data, std::size_t size) {
  return call([&] {
    void* mapped = mmap(nullptr, whole_pages(size) + 2 * page_size(), PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return cudaErrorMemoryAllocation;
    std::byte* first = static_cast<std::byte*>(mapped) + page_size();
    if (size <= kMostPoisoned) {
      mprotect(first, whole_pages(size), PROT_WRITE);
      std::memset(first, 0x7F, whole_pages(size));
      mprotect(first, whole_pages(size), PROT_NONE);
    }
    allocated[first] = {size, current_device()};
    ++allocations_made;
    *data = first;
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* data) {
  return call([&] {
    const auto found = allocated.find(static_cast<std::byte*>(data));
    if (found == allocated.end()) return cudaErrorInvalidValue;
    for (CUstream_st* stream : streams) drain(*stream);
    munmap(static_cast<std::byte*>(data) - page_size(),
           whole_pages(found->second.size) + 2 * page_size());
    allocated.erase(found);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call([] {
    for (CUstream_st* stream : streams) {
      if (stream->device == current_device()) drain(*stream);
    }
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return call([&] {
    *stream = streams.emplace_back(new CUstream_st{current_device()});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] {
    drain(*stream);
    std::erase(streams, stream);
    delete stream;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const cudaError_t error = call([] { return cudaSuccess; });
  drain(stream_of(stream));
  return error;
}

cudaError_t cudaMemsetAsync(void* data, int value, std::size_t size, cudaStream_t stream) {
  return call([&] { return enqueue(stream, [=] { std::memset(data, value, size); }); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] {
    if (size == 0) return cudaSuccess;
    if (kind != cudaMemcpyHostToDevice)
      return enqueue(stream, [=] { std::memcpy(to, from, size); });
    return enqueue(stream,
                   [to, held = copy_of(from, size)] { std::memcpy(to, held.data(), held.size()); });
  });
}

cudaError_t cudaLaunchKernel(const void* entry, dim3 grid, dim3 block, void** arguments,
                             std::size_t /*shared*/, cudaStream_t stream) {
  return call([&] {
    if (grid.x == 0 || block.x != kBlockThreads) return cudaErrorInvalidConfiguration;
    const EmulatedKernel kernel = *static_cast<const EmulatedKernel*>(entry);
    return enqueue(stream, [kernel, held = copy_of(arguments[0], kernel.argument_bytes),
                            blocks = std::int64_t{grid.x}, backwards = runs_backwards] {
      for (std::int64_t i = 0; i < blocks; ++i)
        run_block(kernel, held.data(), backwards ? blocks - 1 - i : i, backwards);
    });
  });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call([&] {
    *device = ordinal;
    return ordinal >= 0 && ordinal < kDevices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return driver_call([&] {
    *context = context_stack.empty() ? nullptr : context_stack.back();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return driver_call([&] {
    if (context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
    *device = context_stack.back()->device;
    return CUDA_SUCCESS;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return driver_call([&] {
    *context = &primary_contexts[device];
    (*context)->exists = true;
    ++(*context)->references;
    return CUDA_SUCCESS;
  });
}

// These two take effect even when they are ordered to fail, so that a test can go on.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  --primary_contexts[device].references;
  return driver_call([] { return CUDA_SUCCESS; });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  if (context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  *context = context_stack.back();
  context_stack.pop_back();
  return driver_call([] { return CUDA_SUCCESS; });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return driver_call([&] {
    context_stack.push_back(context);
    return CUDA_SUCCESS;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** answers,
                                CUdeviceptr pointer) {
  return driver_call([&] {
    const Allocation* holder = holder_of(std::bit_cast<const void*>(pointer));
    for (unsigned i = 0; i < count; ++i) {
      int& answer = *static_cast<int*>(answers[i]) = 0;
      if (holder == nullptr) continue;
      if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) answer = CU_MEMORYTYPE_DEVICE;
      if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) answer = holder->device;
    }
    return CUDA_SUCCESS;
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
