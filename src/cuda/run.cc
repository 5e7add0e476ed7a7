// Puts kernels and copies on a stream. Every failure of the CUDA runtime becomes a status.
#include "cuda/run.h"

#include <cuda_runtime_api.h>

#include <bit>
#include <cinttypes>
#include <limits>

#include "core/dtypes.h"
#include "core/errors.h"
#include "cuda/devices.h"
#include "cuda/kernels/kernels.h"

namespace tenfold::cuda {
namespace {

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
  std::optional<int> device;
  TENFOLD_RETURN_IF_ERROR(find_device(call, device));
  if (!device) return {};  // all operands are empty
  Status worked;
  auto work = [&] {
    worked = std::visit([&](auto* tiling) { return enqueue(*tiling, call); }, call.tiling);
  };
  const Status switched = on_device(
      call.name, *device, [](void* held) { (*static_cast<decltype(work)*>(held))(); }, &work);
  return worked.ok() ? switched : worked;
}

}  // namespace tenfold::cuda
