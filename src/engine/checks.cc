#include "engine/checks.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cmath>
#include <cstdio>

#include "core/dtypes.h"
#include "numerics/rounding.h"
#include "runtime/float_mode.h"

namespace tenfold::ops {
namespace {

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

}  // namespace tenfold::ops
