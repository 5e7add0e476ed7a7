#include "engine/operands.h"

#include <cinttypes>

#include "core/errors.h"
#include "core/hash.h"

namespace tenfold::ops {
namespace {

// Equal for layouts that place the same elements at the same offsets.
std::uint64_t fingerprint_of(const Layout& layout) {
  std::uint64_t hash = 0;
  const auto mix = [&](auto value) { hash = hash_with(hash, static_cast<std::uint64_t>(value)); };
  mix(layout.element_bytes() << 1 | static_cast<int>(layout.byte_order()));
  mix(static_cast<int>(layout.dtype()) << 8 | layout.rank());
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
    mix(layout.shape()[axis]);
    if (layout.shape()[axis] > 1 && layout.size() > 0) mix(layout.strides()[axis]);
  }
  return hash;
}

}  // namespace

void Expected::remember(const Layout& layout) {
  fingerprint_ = fingerprint_of(layout);
  footprint_.measure(layout);
}

bool Expected::matches(const Layout& layout) const {
  return layout.defect() == nullptr && fingerprint_of(layout) == fingerprint_;
}

std::byte* OperandCheck::output(const char* role, const Expected& expected, const Output& given) {
  check({role, &expected, given.data}, given.layout, given.device, 0);
  written_[outputs_++] = {role, &expected, given.data};
  return static_cast<std::byte*>(given.data);
}

const std::byte* OperandCheck::input(const char* role, const Expected& expected, const Input& given,
                                     bool like_output) {
  const bool is_output = like_output && given.data == written_[0].data;
  check({role, &expected, given.data}, given.layout, given.device, is_output ? 1 : 0);
  return static_cast<const std::byte*>(given.data);
}

void OperandCheck::check(const Seen& operand, const Layout* layout, Device device,
                         std::size_t first_output) {
  if (device.type != Device::Type::kCpu || layout != nullptr || operand.data == nullptr)
    check_closely(operand, layout, device);
  for (std::size_t i = first_output; i < outputs_; ++i) check_apart(written_[i], operand);
  if (needed_ == 0 || !has_room_ ||
      operand.expected->footprint().is_clear_of(operand.data, workspace_.data(), needed_))
    return;
  // The workspace may still fit in a gap of a strided array.
  Expected bytes;
  bytes.remember(Layout(DType::kUInt8, {needed_}));
  check_apart({"the workspace", &bytes, workspace_.data()}, operand);
}

void OperandCheck::check_closely(const Seen& operand, const Layout* layout, Device device) {
  const auto& [role, expected, data] = operand;
  if (!status_.ok()) return;
  if (device.type != Device::Type::kCpu) {
    status_ = fail(StatusCode::kUnsupported, operation_, "%s is on device type %d, not on the CPU",
                   role, static_cast<int>(device.type));
  } else if (layout != nullptr && !expected->matches(*layout)) {
    status_ = fail(StatusCode::kInvalidArgument, operation_,
                   "%s (%s, shape %s, strides %s) does not have the layout that was planned for",
                   role, name_of(layout->dtype()), TupleText(layout->shape()).c_str(),
                   TupleText(layout->strides()).c_str());
  } else if (data == nullptr && !expected->footprint().empty()) {
    status_ = fail(StatusCode::kInvalidArgument, operation_, "%s has a null data pointer", role);
  }
}

void OperandCheck::check_apart(const Seen& written, const Seen& other) {
  if (status_.ok() && may_overlap(other.data, other.expected->footprint(), written.data,
                                  written.expected->footprint()))
    status_ = fail(StatusCode::kOverlap, operation_, "%s overlaps %s", written.role, other.role);
}

void OperandCheck::refuse_unplanned(const char* role) {
  if (status_.ok())
    status_ =
        fail(StatusCode::kInvalidArgument, operation_, "%s was passed, but not planned for", role);
}

Status OperandCheck::error() const {
  if (!status_.ok()) return status_;
  if (std::ssize(workspace_) >= needed_)
    return fail(StatusCode::kInvalidArgument, operation_, "the workspace is null");
  return fail(StatusCode::kShortWorkspace, operation_,
              "the workspace has %zu bytes, but the plan needs %" PRId64, workspace_.size(),
              needed_);
}

}  // namespace tenfold::ops
