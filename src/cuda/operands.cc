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

Status GpuOperands::check_device(const Remembered& planned, const Input& given,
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
  if (workspace_bytes_ > 0) call.operands[Call::kWorkspace] = {"the workspace", workspace.data()};
  OperandCheck check(name_, workspace, static_cast<std::int64_t>(workspace_bytes_));
  for (const std::size_t k : {Call::kOut, Call::kIn, Call::kOther}) {
    const Remembered& planned = operands_[k];
    if (planned.role == nullptr) continue;
    TENFOLD_RETURN_IF_ERROR(check_device(planned, given[k], call.operands[k]));
    // The other checks know only the CPU, and go by addresses and layouts alone.
    given[k].device = {};
    Output written = out;
    written.device = {};
    if (k == Call::kOut)
      check.output(planned.role, planned.expected, written);
    else
      check.input(planned.role, planned.expected, given[k], planned.may_be_output);
  }
  return check.passed() ? Status() : check.error();
}

}  // namespace tenfold::ops

tenfold::Status tenfold::experimental::cuda::available() noexcept {
  return tenfold::cuda::check_available("cuda");
}
