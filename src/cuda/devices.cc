// The runtime's own functions for this, cudaSetDevice and cudaPointerGetAttributes, create a
// context on a thread's default GPU. That takes hundreds of megabytes of a GPU that the caller may
// never have used. The driver's functions create none.
#include "cuda/devices.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <array>
#include <atomic>

#include "core/errors.h"

namespace tenfold::cuda {
namespace {

// Not linked, so that the library loads without a driver. The runtime has loaded it by now.
void* driver_symbol(const char* name) {
  static void* const driver = dlopen(TENFOLD_CUDA_DRIVER, RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

template <class... Parameters, class... Given>
Status call_driver(const char* name, const char* what, CUresult (*function)(Parameters...),
                   Given... arguments) {
  if (function == nullptr)
    return fail(StatusCode::kUnsupported, name, "the NVIDIA driver has no %s", what);
  // The runtime has the same numbers for the driver's errors.
  return checked(name, what, static_cast<cudaError_t>(function(arguments...)));
}

// cuda.h renames some functions to their current versions, so the name is expanded first.
#define TENFOLD_TEXT_OF(function) #function
#define TENFOLD_DRIVER(name, function, ...)                                             \
  [&] {                                                                                 \
    static void* const found = driver_symbol(TENFOLD_TEXT_OF(function));                \
    return call_driver(name, #function, reinterpret_cast<decltype(&(function))>(found), \
                       __VA_ARGS__);                                                    \
  }()

struct Memory {
  unsigned type = 0;
  unsigned is_managed = 0;
  int device = 0;
};

Status ask_about(const char* name, const void* data, Memory& memory) {
  std::array questions = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, questions.size()> answers = {&memory.type, &memory.is_managed, &memory.device};
  return TENFOLD_DRIVER(name, cuPointerGetAttributes, unsigned{questions.size()}, questions.data(),
                        answers.data(), reinterpret_cast<CUdeviceptr>(data));
}

// Releasing the last reference would destroy a context with our work in it. So, like the runtime,
// we keep our first.
bool is_first_use_of(CUdevice device) {
  static std::array<std::atomic_flag, 256> used;
  const auto index = static_cast<std::size_t>(device);
  return index >= used.size() || !used[index].test_and_set();
}

}  // namespace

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

// This also starts the driver.
Status check_available(const char* name) {
  int count = 0;
  return checked(name, "looking for a GPU", cudaGetDeviceCount(&count));
}

Status find_device(const Call& call, std::optional<int>& device) {
  TENFOLD_RETURN_IF_ERROR(check_available(call.name));
  const char* first_role = nullptr;
  for (const Operand& operand : call.operands) {
    if (operand.data == nullptr) continue;
    Memory memory;
    TENFOLD_RETURN_IF_ERROR(ask_about(call.name, operand.data, memory));
    if (memory.type != CU_MEMORYTYPE_DEVICE && memory.is_managed == 0) {
      return fail(StatusCode::kInvalidArgument, call.name,
                  "%s is in the host's memory, not a GPU's", operand.role);
    }
    // Managed memory may be used from any GPU.
    const int own = operand.device.value_or(memory.device);
    if (memory.is_managed == 0 && own != memory.device) {
      return fail(StatusCode::kInvalidArgument, call.name,
                  "%s is said to be on GPU %d, but is on %d", operand.role, own, memory.device);
    }
    if (!device) {
      first_role = operand.role;
      device = own;
    } else if (own != *device) {
      return fail(StatusCode::kInvalidArgument, call.name, "%s is on GPU %d, but %s is on GPU %d",
                  first_role, *device, operand.role, own);
    }
  }
  return {};
}

Status on_device(const char* name, int device, void (*work)(void*), void* argument) {
  TENFOLD_RETURN_IF_ERROR(check_available(name));
  CUdevice wanted = 0;
  TENFOLD_RETURN_IF_ERROR(TENFOLD_DRIVER(name, cuDeviceGet, &wanted, device));
  CUcontext context = nullptr;
  TENFOLD_RETURN_IF_ERROR(TENFOLD_DRIVER(name, cuCtxGetCurrent, &context));
  if (context != nullptr) {
    CUdevice current = 0;
    TENFOLD_RETURN_IF_ERROR(TENFOLD_DRIVER(name, cuCtxGetDevice, &current));
    if (current == wanted) {
      work(argument);
      return {};
    }
  }
  TENFOLD_RETURN_IF_ERROR(TENFOLD_DRIVER(name, cuDevicePrimaryCtxRetain, &context, wanted));
  Status switched = TENFOLD_DRIVER(name, cuCtxPushCurrent, context);
  if (switched.ok()) {
    work(argument);
    switched = TENFOLD_DRIVER(name, cuCtxPopCurrent, &context);
  }
  if (is_first_use_of(wanted)) return switched;
  const Status released = TENFOLD_DRIVER(name, cuDevicePrimaryCtxRelease, wanted);
  return switched.ok() ? released : switched;
}

}  // namespace tenfold::cuda
