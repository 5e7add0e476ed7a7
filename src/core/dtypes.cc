#include "core/dtypes.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tenfold {
namespace {

// The narrowest float or signed integer that NumPy deems to hold every value of an integer type.
DType holder_of(DType integer, Kind kind) {
  const std::int64_t bytes = size_of(integer);
  if (kind != Kind::kSigned) return bytes == 2 ? DType::kFloat32 : DType::kFloat64;
  if (bytes == 8) return DType::kFloat64;
  return bytes == 1 ? DType::kInt16 : (bytes == 2 ? DType::kInt32 : DType::kInt64);
}

DType wider(DType a, DType b) { return size_of(a) >= size_of(b) ? a : b; }

}  // namespace

const char* name_of(DType dtype) noexcept {
  static constexpr std::array kNames = {
      "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",     "uint32",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128", "opaque"};
  const auto index = static_cast<std::size_t>(dtype);
  return index < kNames.size() ? kNames[index] : "unknown";
}

DType promote(DType a, DType b) {
  if (kind_of(a) < kind_of(b)) std::swap(a, b);
  if (a == b || b == DType::kBool) return a;
  if (is_half(a) && is_half(b)) return DType::kFloat32;
  if (kind_of(a) == kind_of(b)) return wider(a, b);
  if (is_complex(a)) {
    return promote(real_of(a), b) == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128;
  }
  if (kind_of(a) == Kind::kFloat && size_of(b) == 1) return a;
  return wider(holder_of(b, kind_of(a)), a);
}

}  // namespace tenfold
