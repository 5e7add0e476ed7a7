#include "cuda/operands.h"

#include <cinttypes>

#include "core/dtypes.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::ops {
namespace {

using cuda::Call;

constexpr auto kCudaManaged = static_cast<Device::Type>(13);  // as in DLPack

}  // namespace

Status no_gpu_form(const char* name, const char* what) {
  return fail(StatusCode::kUnsupported, name, "%s has no GPU form", what);
}

void GpuOperands::start(const char* name, std::size_t workspace_bytes) {
  name_ = name;
  workspace_bytes_ = workspace_bytes;
  operands_ = {};
}

void GpuOperands::remember_bytes(std::size_t operand, const char* role, const Layout& layout) {
  operands_[operand].role = role;
  operands_[operand].expected.remember(layout);
  operands_[operand].alignment = 1;
}

Status GpuOperands::remember_numbers(std::size_t operand, const char* role, const Layout& layout) {
  remember_bytes(operand, role, layout);
  if (layout.size() == 0) return {};
  const std::int64_t alignment = operands_[operand].alignment = size_of(real_of(layout.dtype()));
  if (layout.byte_order() == ByteOrder::kSwapped && alignment > 1) {
    return fail(StatusCode::kUnsupported, name_, "%s is byte-swapped, which has no GPU form", role);
  }
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
    if (layout.shape()[axis] == 1 || layout.strides()[axis] % alignment == 0) continue;
    return fail(StatusCode::kUnsupported, name_,
                "%s has the strides %s, but a GPU needs multiples of %" PRId64 " bytes", role,
                TupleText(layout.strides()).c_str(), alignment);
  }
  return {};
}

Status GpuOperands::check_one(const Remembered& planned, Input given,
                              cuda::Operand& operand) const {
  operand = {planned.role, planned.expected.footprint().empty() ? nullptr : given.data};
  if (given.device.type == Device::Type::kCuda || given.device.type == kCudaManaged) {
    operand.device = given.device.index;
  } else if (given.device.type != Device::Type::kCpu) {
    return fail(StatusCode::kInvalidArgument, name_, "%s is on device type %d, not on a CUDA GPU",
                planned.role, static_cast<int>(given.device.type));
  } else if (given.layout != nullptr) {
    return fail(StatusCode::kInvalidArgument, name_,
                "%s is a view on the CPU, but the plan is for a GPU", planned.role);
  }
  given.device = {};  // which is all that Expected knows
  TENFOLD_RETURN_IF_ERROR(planned.expected.check(name_, planned.role, given));
  if (reinterpret_cast<std::intptr_t>(operand.data) % planned.alignment == 0) return {};
  return fail(StatusCode::kUnsupported, name_,
              "%s is at %p, but a GPU needs a multiple of %" PRId64 " bytes", planned.role,
              operand.data, planned.alignment);
}

Status GpuOperands::check(const Input& in, const Input& other, const Output& out,
                          std::span<std::byte> workspace, Call& call) const {
  std::array<Input, 3> given = {in, other, out.data};
  given[Call::kOut].layout = out.layout;
  given[Call::kOut].device = out.device;
  call.name = name_;
  UsedWorkspace used;
  TENFOLD_RETURN_IF_ERROR(used.check_size(name_, workspace, workspace_bytes_));
  if (workspace_bytes_ > 0) call.operands[Call::kWorkspace] = {"the workspace", workspace.data()};
  for (const std::size_t k : {Call::kOut, Call::kIn, Call::kOther}) {
    const Remembered& planned = operands_[k];
    if (planned.role == nullptr) continue;
    TENFOLD_RETURN_IF_ERROR(check_one(planned, given[k], call.operands[k]));
    TENFOLD_RETURN_IF_ERROR(used.check_apart(planned.role, given[k].data, planned.expected));
    if (k == Call::kOut || (planned.may_be_output && given[k].data == out.data)) continue;
    TENFOLD_RETURN_IF_ERROR(check_apart(name_, planned.role, given[k].data, planned.expected,
                                        out.data, operands_[Call::kOut].expected));
  }
  return {};
}

}  // namespace tenfold::ops

tenfold::Status tenfold::experimental::cuda::available() noexcept {
  return tenfold::cuda::check_available("cuda");
}
