#include "engine/checks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <utility>

#include "core/dtypes.h"
#include "numerics/rounding.h"
#include "runtime/float_mode.h"

namespace tenfold::ops {
namespace {

// Equal for layouts that place the same elements at the same offsets.
std::uint64_t fingerprint_of(const Layout& layout) {
  std::uint64_t hash = 0;
  const auto mix = [&](auto value) {
    hash = std::rotl((hash ^ static_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15, 29);
  };
  mix(layout.element_bytes() << 1 | static_cast<int>(layout.byte_order()));
  mix(static_cast<int>(layout.dtype()) << 8 | layout.rank());
  for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
    mix(layout.shape()[axis]);
    if (layout.shape()[axis] > 1 && layout.size() > 0) mix(layout.strides()[axis]);
  }
  return hash;
}

template <class T>
T scalar_as(const cpu::Kernels& isa, const Scalar& value) {
  T result;
  isa.pack.convert(value.dtype(), static_cast<const std::byte*>(value.data()), dtype_of<T>(),
                   reinterpret_cast<std::byte*>(&result), 1);
  return result;
}

// Whether an integer type can hold the value, once any fraction is dropped.
Status check_fits(const char* operation, const char* role, const cpu::Kernels& isa,
                  const Scalar& value, DType dtype) {
  std::array<char, 32> text;
  numerics::Int128 whole = 0;
  if (value.dtype() == DType::kInt64) {
    whole = scalar_as<std::int64_t>(isa, value);
    std::snprintf(text.data(), text.size(), "%" PRId64, static_cast<std::int64_t>(whole));
  } else if (value.dtype() == DType::kUInt64) {
    whole = scalar_as<std::uint64_t>(isa, value);
    std::snprintf(text.data(), text.size(), "%" PRIu64, static_cast<std::uint64_t>(whole));
  } else {
    const auto real = scalar_as<double>(isa, value);
    if (std::isnan(real)) {
      return fail(StatusCode::kInvalidArgument, operation, "%s is NaN, which %s cannot hold", role,
                  name_of(dtype));
    }
    whole = static_cast<numerics::Int128>(std::clamp(real, -0x1p100, 0x1p100));
    std::snprintf(text.data(), text.size(), "%.*g", std::abs(real) > 1e17 ? 22 : 17, real);
  }
  const numerics::Int128 values = numerics::Int128{1} << (8 * size_of(dtype));
  const numerics::Int128 least = kind_of(dtype) == Kind::kSigned ? -values / 2 : 0;
  if (whole >= least && whole < least + values) return {};
  return fail(StatusCode::kOverflow, operation, "%s %s is out of bounds for %s", role, text.data(),
              name_of(dtype));
}

}  // namespace

Status check_layout(const char* operation, const char* role, const Layout& layout) {
  if (layout.defect() == nullptr) return {};
  return fail(StatusCode::kInvalidArgument, operation, "%s %s", role, layout.defect());
}

Status check_numeric(const char* operation, const char* role, const Layout& layout) {
  if (kind_of(layout.dtype()) != Kind::kOpaque) return check_layout(operation, role, layout);
  return fail(StatusCode::kInvalidType, operation, "%s has the unsupported type %s", role,
              name_of(layout.dtype()));
}

Status check_weight_type(const char* operation, const Layout& weights) {
  TENFOLD_RETURN_IF_ERROR(check_numeric(operation, "weights", weights));
  if (!is_complex(weights.dtype())) return {};
  return fail(StatusCode::kInvalidType, operation, "weights must be real, not %s",
              name_of(weights.dtype()));
}

Status check_output(const char* operation, const Layout& out, std::span<const std::int64_t> shape,
                    const char* role) {
  TENFOLD_RETURN_IF_ERROR(check_layout(operation, role, out));
  if (!std::ranges::equal(out.shape(), shape)) {
    return fail(StatusCode::kInvalidArgument, operation,
                "%s has shape %s, but the result has shape %s", role,
                TupleText(out.shape()).c_str(), TupleText(shape).c_str());
  }
  if (may_overlap_itself(out)) {
    return fail(StatusCode::kInvalidArgument, operation, "%s overlaps itself: shape %s, strides %s",
                role, TupleText(out.shape()).c_str(), TupleText(out.strides()).c_str());
  }
  return {};
}

Status check_axis(const char* operation, std::int64_t axis, int rank) {
  if (axis >= -rank && axis < rank) return {};
  return fail(StatusCode::kInvalidAxis, operation,
              "axis %" PRId64 " is out of bounds for array of dimension %d", axis, rank);
}

Status check_broadcast(const char* operation, Dims a, Dims b, BroadcastShape& both) {
  if (both.include(a) && both.include(b)) return {};
  return fail(StatusCode::kInvalidArgument, operation,
              "the shapes %s and %s do not broadcast together", TupleText(a).c_str(),
              TupleText(b).c_str());
}

Status check_cast(const char* operation, const char* from, DType from_type, const char* to,
                  DType to_type) {
  if (kind_of(to_type) >= kind_of(from_type)) return {};
  return fail(StatusCode::kInvalidType, operation, "cannot cast the %s %s to %s of type %s",
              name_of(from_type), from, to, name_of(to_type));
}

Status check_absent(const char* operation, const char* role, const Input& given) {
  if (given.data == nullptr && given.layout == nullptr) return {};
  return fail(StatusCode::kInvalidArgument, operation, "%s was passed, but not planned for", role);
}

Status convert_scalar(const char* operation, const char* role, const cpu::Kernels& isa,
                      const Scalar& value, DType dtype, std::byte* element) {
  if (is_complex(value.dtype()) && !is_complex(dtype)) {
    return fail(StatusCode::kInvalidType, operation, "%s is complex, which %s cannot hold", role,
                name_of(dtype));
  }
  const runtime::DefaultFloatMode mode;
  if (is_integer(dtype)) TENFOLD_RETURN_IF_ERROR(check_fits(operation, role, isa, value, dtype));
  isa.pack.convert(value.dtype(), static_cast<const std::byte*>(value.data()), dtype, element, 1);
  return {};
}

void Expected::remember(const Layout& layout) {
  fingerprint_ = fingerprint_of(layout);
  footprint_.measure(layout);
}

Status Expected::check_closely(const char* operation, const char* role,
                               const Operand& given) const {
  if (given.device.type != Device::Type::kCpu) {
    return fail(StatusCode::kUnsupported, operation, "%s is on device type %d, not on the CPU",
                role, static_cast<int>(given.device.type));
  }
  if (given.layout != nullptr &&
      (given.layout->defect() != nullptr || fingerprint_of(*given.layout) != fingerprint_)) {
    return fail(StatusCode::kInvalidArgument, operation,
                "%s (%s, shape %s, strides %s) does not have the layout that was planned for", role,
                name_of(given.layout->dtype()), TupleText(given.layout->shape()).c_str(),
                TupleText(given.layout->strides()).c_str());
  }
  if (given.data == nullptr && !footprint_.empty()) {
    return fail(StatusCode::kInvalidArgument, operation, "%s has a null data pointer", role);
  }
  return {};
}

Status check_apart(const char* operation, const char* role, const void* in, const Expected& of_in,
                   const void* out, const Expected& of_out, const char* out_role) {
  if (!may_overlap(in, of_in.footprint(), out, of_out.footprint())) return {};
  return fail(StatusCode::kOverlap, operation, "%s overlaps %s", out_role, role);
}

Status check_input(const char* operation, const char* role, const Input& in, const Expected& of_in,
                   const void* out, const Expected& of_out, const char* out_role) {
  TENFOLD_RETURN_IF_ERROR(of_in.check(operation, role, in));
  return check_apart(operation, role, in.data, of_in, out, of_out, out_role);
}

Status UsedWorkspace::refuse(std::size_t given) const {
  if (std::cmp_less(given, bytes_)) {
    return fail(StatusCode::kShortWorkspace, operation_,
                "the workspace has %zu bytes, but the plan needs %" PRId64, given, bytes_);
  }
  return fail(StatusCode::kInvalidArgument, operation_, "the workspace is null");
}

// It may still fit in a gap of a strided array.
Status UsedWorkspace::check_closely(const char* role, const void* data,
                                    const Expected& expected) const {
  Expected bytes;
  bytes.remember(Layout(DType::kUInt8, {bytes_}));
  return ops::check_apart(operation_, role, data, expected, data_, bytes, "the workspace");
}

Status unplanned(const char* operation) {
  return fail(StatusCode::kInvalidArgument, operation,
              "this plan is empty: planning failed or never ran");
}

}  // namespace tenfold::ops
