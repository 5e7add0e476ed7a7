#include "cuda/queue.h"

#include <cuda_runtime_api.h>

#include <cinttypes>
#include <limits>

namespace tenfold::cuda {
namespace {

Status checked(const char* name, const char* what, cudaError_t error) {
  if (error == cudaSuccess) return {};
  // It is reported here, so the caller's own next check must not find it again.
  static_cast<void>(cudaGetLastError());
  const bool no_driver = error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary;
  if (no_driver) {
    return fail(StatusCode::kUnsupported, name,
                "there is no NVIDIA driver, or it is too old for CUDA %d (%s)",
                CUDART_VERSION / 1000, cudaGetErrorName(error));
  }
  const bool no_gpu = error == cudaErrorNoDevice || error == cudaErrorNoKernelImageForDevice;
  return fail(no_gpu ? StatusCode::kUnsupported : StatusCode::kDeviceError, name,
              "%s failed: %s (%s)", what, cudaGetErrorString(error), cudaGetErrorName(error));
}

}  // namespace

Status check_available(const char* name) {
  int count = 0;
  return checked(name, "looking for a GPU", cudaGetDeviceCount(&count));
}

Status Queue::locate(const Operand& operand, int& device) const {
  cudaPointerAttributes attributes = {};
  TENFOLD_RETURN_IF_ERROR(checked(call_.name, "cudaPointerGetAttributes",
                                  cudaPointerGetAttributes(&attributes, operand.data)));
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) {
    return fail(StatusCode::kInvalidArgument, call_.name, "%s is in the host's memory, not a GPU's",
                operand.role);
  }
  // Managed memory may be used from any GPU.
  const bool moves = attributes.type == cudaMemoryTypeManaged;
  device = operand.device.value_or(attributes.device);
  if (moves || device == attributes.device) return {};
  return fail(StatusCode::kInvalidArgument, call_.name, "%s is said to be on GPU %d, but is on %d",
              operand.role, device, attributes.device);
}

Status Queue::enter() {
  TENFOLD_RETURN_IF_ERROR(checked(call_.name, "cudaGetDevice", cudaGetDevice(&callers_device_)));
  device_ = callers_device_;
  const Operand* first = nullptr;
  for (const Operand& operand : call_.operands) {
    if (operand.data == nullptr) continue;
    int device = 0;
    TENFOLD_RETURN_IF_ERROR(locate(operand, device));
    if (first == nullptr) {
      first = &operand;
      device_ = device;
    } else if (device != device_) {
      return fail(StatusCode::kInvalidArgument, call_.name, "%s is on GPU %d, but %s is on GPU %d",
                  first->role, device_, operand.role, device);
    }
  }
  if (device_ == callers_device_) return {};
  return checked(call_.name, "cudaSetDevice", cudaSetDevice(device_));
}

Status Queue::leave() const {
  if (device_ == callers_device_) return {};
  return checked(call_.name, "cudaSetDevice", cudaSetDevice(callers_device_));
}

Status Queue::launch(const void* entry, std::int64_t blocks, const void* arguments) const {
  if (blocks == 0) return {};
  if (blocks > std::numeric_limits<std::int32_t>::max()) {
    return fail(StatusCode::kUnsupported, call_.name,
                "it needs %" PRId64 " blocks, more than a grid can have", blocks);
  }
  void* listed = const_cast<void*>(arguments);
  return checked(call_.name, "launching a kernel",
                 cudaLaunchKernel(entry, dim3(static_cast<unsigned>(blocks)), dim3(kBlockThreads),
                                  &listed, 0, call_.stream));
}

Status Queue::set_all_bits(void* data, std::size_t bytes) const {
  return checked(call_.name, "cudaMemsetAsync", cudaMemsetAsync(data, 0xFF, bytes, call_.stream));
}

Status Queue::fetch(void* into, const void* data, std::size_t bytes) const {
  TENFOLD_RETURN_IF_ERROR(
      checked(call_.name, "cudaMemcpyAsync",
              cudaMemcpyAsync(into, data, bytes, cudaMemcpyDeviceToHost, call_.stream)));
  return checked(call_.name, "cudaStreamSynchronize", cudaStreamSynchronize(call_.stream));
}

}  // namespace tenfold::cuda
