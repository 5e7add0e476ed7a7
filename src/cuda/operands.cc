#include "cuda/operands.h"

#include <cinttypes>
#include <utility>

#include "core/dtypes.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::ops {
namespace {

using cuda::Call;

constexpr auto kCudaManaged = static_cast<Device::Type>(13);  // as in DLPack

Status check_loadable(const char* name, const char* role, const Layout& layout,
                      std::int64_t alignment) {
  if (alignment == 1) return {};
  if (layout.byte_order() == ByteOrder::kSwapped) {
    return fail(StatusCode::kUnsupported, name, "%s is byte-swapped, which has no GPU form", role);
  }
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
    if (layout.shape()[axis] == 1 || layout.strides()[axis] % alignment == 0) continue;
    return fail(StatusCode::kUnsupported, name,
                "%s has the strides %s, but a GPU needs multiples of %" PRId64 " bytes", role,
                TupleText(layout.strides()).c_str(), alignment);
  }
  return {};
}

}  // namespace

Status no_gpu_form(const char* name, const char* what) {
  return fail(StatusCode::kUnsupported, name, "%s has no GPU form", what);
}

Status GpuOperands::remember(const char* name, std::size_t workspace_bytes,
                             std::initializer_list<Planned> operands) {
  name_ = name;
  workspace_bytes_ = workspace_bytes;
  Remembered* next = operands_.data();
  for (const auto& [role, layout, only_moved, may_be_output] : operands) {
    Remembered& operand = *next++ = {role, {}, 1, may_be_output};
    if (role == nullptr) continue;
    operand.expected.remember(*layout);
    if (!only_moved && layout->size() > 0) operand.alignment = size_of(real_of(layout->dtype()));
    TENFOLD_RETURN_IF_ERROR(check_loadable(name, role, *layout, operand.alignment));
  }
  return {};
}

// Checks an operand's device, and moves that to `call`, as the other checks know only the CPU.
template <class Given>
Status GpuOperands::admit(std::size_t which, Given& given, Call& call) const {
  const Remembered& planned = operands_[which];
  cuda::Operand& operand = call.operands[which];
  operand = {planned.role, planned.expected.footprint().empty() ? nullptr : given.data};
  if (given.device.type == Device::Type::kCuda || given.device.type == kCudaManaged) {
    operand.device = std::exchange(given.device, {}).index;
  } else if (given.device.type != Device::Type::kCpu) {
    return fail(StatusCode::kInvalidArgument, name_, "%s is on device type %d, not on a CUDA GPU",
                planned.role, static_cast<int>(given.device.type));
  } else if (given.layout != nullptr) {
    return fail(StatusCode::kInvalidArgument, name_,
                "%s is a view on the CPU, but the plan is for a GPU", planned.role);
  }
  if (reinterpret_cast<std::intptr_t>(operand.data) % planned.alignment == 0) return {};
  return fail(StatusCode::kUnsupported, name_,
              "%s is at %p, but a GPU needs a multiple of %" PRId64 " bytes", planned.role,
              operand.data, planned.alignment);
}

Status GpuOperands::launch(Call& call, Input in, Input other, Output out,
                           std::span<std::byte> workspace) const {
  call.name = name_;
  if (workspace_bytes_ > 0) call.operands[Call::kWorkspace] = {"the workspace", workspace.data()};
  OperandCheck check(name_, workspace, static_cast<std::int64_t>(workspace_bytes_));
  TENFOLD_RETURN_IF_ERROR(admit(Call::kOut, out, call));
  check.output(operands_[Call::kOut].role, operands_[Call::kOut].expected, out);
  for (auto [which, given] : {std::pair{Call::kIn, in}, {Call::kOther, other}}) {
    const Remembered& planned = operands_[which];
    if (planned.role == nullptr) continue;
    TENFOLD_RETURN_IF_ERROR(admit(which, given, call));
    check.input(planned.role, planned.expected, given, planned.may_be_output);
  }
  return check.passed() ? cuda::run(call) : check.error();
}

}  // namespace tenfold::ops

tenfold::Status tenfold::experimental::cuda::available() noexcept {
  return tenfold::cuda::check_available("cuda");
}

tenfold::Status tenfold::experimental::cuda::with_current_gpu(int device, void (*work)(void*),
                                                              void* argument) noexcept {
  return tenfold::cuda::on_device("cuda", device, work, argument);
}
