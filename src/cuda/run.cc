// All use of the CUDA runtime. Every failure of it becomes a status.
#include "cuda/run.h"

#include <cuda_runtime_api.h>

#include <bit>
#include <cinttypes>
#include <limits>

#include "core/dtypes.h"
#include "core/errors.h"
#include "cuda/kernels/kernels.h"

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

// Sets `device` to the GPU that holds all the operands, if there are any.
Status find_device(const Call& call, int& device) {
  const Operand* first = nullptr;
  for (const Operand& operand : call.operands) {
    if (operand.data == nullptr) continue;
    cudaPointerAttributes memory = {};
    TENFOLD_RETURN_IF_ERROR(checked(call.name, "cudaPointerGetAttributes",
                                    cudaPointerGetAttributes(&memory, operand.data)));
    if (memory.type != cudaMemoryTypeDevice && memory.type != cudaMemoryTypeManaged) {
      return fail(StatusCode::kInvalidArgument, call.name,
                  "%s is in the host's memory, not a GPU's", operand.role);
    }
    // Managed memory may be used from any GPU.
    const int own = operand.device.value_or(memory.device);
    if (memory.type != cudaMemoryTypeManaged && own != memory.device) {
      return fail(StatusCode::kInvalidArgument, call.name,
                  "%s is said to be on GPU %d, but is on %d", operand.role, own, memory.device);
    }
    if (first == nullptr) {
      first = &operand;
      device = own;
    } else if (own != device) {
      return fail(StatusCode::kInvalidArgument, call.name, "%s is on GPU %d, but %s is on GPU %d",
                  first->role, device, operand.role, own);
    }
  }
  return {};
}

std::byte* data_of(const Call& call, std::size_t operand) {
  return static_cast<std::byte*>(const_cast<void*>(call.operands[operand].data));
}

std::byte* aligned_workspace(const Call& call) {
  std::byte* given = data_of(call, Call::kWorkspace);
  return given + (-reinterpret_cast<std::uintptr_t>(given) & (kWidestAccess - 1));
}

template <class Tiling>
Status launch(const Call& call, Kernel<Tiling> kernel, const Tiling& tiling, std::int64_t blocks) {
  if (blocks == 0) return {};
  if (blocks > std::numeric_limits<std::int32_t>::max()) {
    return fail(StatusCode::kUnsupported, call.name,
                "it needs %" PRId64 " blocks, more than a grid can have", blocks);
  }
  Arguments<Tiling> arguments = {data_of(call, Call::kIn), data_of(call, Call::kOther),
                                 data_of(call, Call::kOut), aligned_workspace(call), tiling};
  static_assert(sizeof arguments <= 4096, "the most that every driver passes to a kernel");
  void* listed = &arguments;
  return checked(call.name, "launching a kernel",
                 cudaLaunchKernel(kernel.entry, dim3(static_cast<unsigned>(blocks)),
                                  dim3(kBlockThreads), &listed, 0, call.stream));
}

// Waits for the stream.
Status fetch(const Call& call, void* into, const void* data, std::size_t bytes) {
  TENFOLD_RETURN_IF_ERROR(
      checked(call.name, "cudaMemcpyAsync",
              cudaMemcpyAsync(into, data, bytes, cudaMemcpyDeviceToHost, call.stream)));
  return checked(call.name, "cudaStreamSynchronize", cudaStreamSynchronize(call.stream));
}

ReduceKernels kernels_for(const ReduceTiling& tiling) {
  switch (tiling.op) {
    case Op::kMin:
    case Op::kMax: return extreme_kernels(tiling);
    case Op::kArgMin:
    case Op::kArgMax: return arg_kernels(tiling);
    case Op::kProd: return product_kernels(tiling);
    case Op::kNorm: return float_total_kernels(tiling);
    default:
      return is_exact(tiling.recipe.in) ? integer_total_kernels(tiling)
                                        : float_total_kernels(tiling);
  }
}

Status enqueue(const ReduceTiling& tiling, const Call& call) {
  const ReduceKernels kernels = kernels_for(tiling);
  TENFOLD_RETURN_IF_ERROR(launch(call, kernels.fold, tiling, tiling.blocks()));
  if (tiling.parts.value == 1) return {};
  return launch(call, kernels.merge, tiling, tiling.merging_blocks());
}

Status enqueue(const MultiplyTiling& tiling, const Call& call) {
  return launch(call, multiply_kernel(tiling), tiling,
                ceil_div(tiling.packs.size(), kMultiplyBatch * kBlockThreads));
}

Status find_bad_index(const IndexScan& scan, Call& call) {
  std::int64_t position = 0;
  std::byte* const first_bad = aligned_workspace(call);
  TENFOLD_RETURN_IF_ERROR(checked(call.name, "cudaMemsetAsync",
                                  cudaMemsetAsync(first_bad, 0xFF, sizeof position, call.stream)));
  TENFOLD_RETURN_IF_ERROR(launch(call, index_check_kernel(), scan,
                                 ceil_div(scan.positions.size(), kTakeBatch * kBlockThreads)));
  TENFOLD_RETURN_IF_ERROR(fetch(call, &position, first_bad, sizeof position));
  if (position < 0) return {};
  if (position >= scan.positions.size()) {
    return fail(StatusCode::kInvalidArgument, call.name, "%s", "something else uses the workspace");
  }

  const std::byte* index = data_of(call, Call::kOther) + scan.positions.at(position, 1).offset[0];
  const std::int64_t bytes = size_of(scan.rule.dtype);
  std::uint64_t bits = 0;
  TENFOLD_RETURN_IF_ERROR(fetch(call, &bits, index, static_cast<std::size_t>(bytes)));
  const bool is_signed = kind_of(scan.rule.dtype) == Kind::kSigned;
  const std::uint64_t sign = is_signed ? std::uint64_t{1} << (8 * bytes - 1) : 0;
  call.bad_index = {position, static_cast<std::int64_t>((bits ^ sign) - sign)};
  return {};
}

// The size of a take's words is known only with the addresses.
int word_bytes(const TakeTiling& tiling, const void* table, const void* out) {
  std::int64_t bits = kWidestAccess | tiling.run_bytes | reinterpret_cast<std::intptr_t>(table) |
                      reinterpret_cast<std::intptr_t>(out);
  for (const auto& loop : tiling.runs)
    bits |= loop.stride[TakeTiling::kTable] | loop.stride[TakeTiling::kOut];
  for (const auto& loop : tiling.chosen) bits |= loop.stride[0];
  return 1 << std::countr_zero(static_cast<std::uint64_t>(bits));
}

Status enqueue(const TakeTiling& tiling, Call& call) {
  if (tiling.run_bytes == 0) return {};
  if (tiling.rule.mode == IndexMode::kRaise) {
    TENFOLD_RETURN_IF_ERROR(find_bad_index({tiling.rule, Loops<1>(tiling.indices)}, call));
    if (call.bad_index) return {};
  }
  const int bytes = word_bytes(tiling, data_of(call, Call::kIn), data_of(call, Call::kOut));
  const plan::Loop<3> words = {tiling.run_bytes / bytes, {bytes, bytes, 0}};
  const WordCopy copy = {
      tiling.rule, tiling.fill, Loops<1>(tiling.chosen),
      words.extent > 1 ? Loops<3>(tiling.runs, words, 1) : Loops<3>(tiling.runs)};
  return launch(call, take_kernel(bytes), copy,
                ceil_div(copy.words.size(), kTakeBatch * kBlockThreads));
}

}  // namespace

Status run(Call& call) {
  int callers = 0;
  TENFOLD_RETURN_IF_ERROR(checked(call.name, "cudaGetDevice", cudaGetDevice(&callers)));
  int device = callers;
  TENFOLD_RETURN_IF_ERROR(find_device(call, device));
  const auto switch_to = [&](int to) {
    return device == callers ? Status() : checked(call.name, "cudaSetDevice", cudaSetDevice(to));
  };
  TENFOLD_RETURN_IF_ERROR(switch_to(device));
  const Status worked =
      std::visit([&](auto* tiling) { return enqueue(*tiling, call); }, call.tiling);
  const Status restored = switch_to(callers);
  return worked.ok() ? restored : worked;
}

Status check_available(const char* name) {
  int count = 0;
  return checked(name, "looking for a GPU", cudaGetDeviceCount(&count));
}

}  // namespace tenfold::cuda
