// Element types, at run time and at compile time.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "tenfold/export.h"

namespace tenfold {

enum class DType : std::uint8_t {
  kBool = 0,  // one byte; any non-zero value is true
  kInt8 = 1,
  kInt16 = 2,
  kInt32 = 3,
  kInt64 = 4,
  kUInt8 = 5,
  kUInt16 = 6,
  kUInt32 = 7,
  kUInt64 = 8,
  kFloat16 = 9,
  kBFloat16 = 10,
  kFloat32 = 11,
  kFloat64 = 12,
  kComplex64 = 13,
  kComplex128 = 14,
  kOpaque = 15,  // bytes that only gathers move; see Layout::opaque
};

// Storage for the 16-bit floats, which C++20 lacks. They have no arithmetic.
struct Float16 {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

// NumPy's name for the type, such as "float32".
[[nodiscard]] TENFOLD_API const char* name_of(DType dtype) noexcept;

// Bytes in one element; 0 for kOpaque, whose size the layout holds.
[[nodiscard]] constexpr std::int64_t size_of(DType dtype) noexcept {
  switch (dtype) {
    case DType::kBool:
    case DType::kInt8:
    case DType::kUInt8: return 1;
    case DType::kInt16:
    case DType::kUInt16:
    case DType::kFloat16:
    case DType::kBFloat16: return 2;
    case DType::kInt32:
    case DType::kUInt32:
    case DType::kFloat32: return 4;
    case DType::kInt64:
    case DType::kUInt64:
    case DType::kFloat64:
    case DType::kComplex64: return 8;
    case DType::kComplex128: return 16;
    default: return 0;
  }
}

template <class T>
[[nodiscard]] constexpr DType dtype_of() noexcept {
  using U = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<U, bool>) {
    return DType::kBool;
  } else if constexpr (std::is_integral_v<U> && sizeof(U) <= 8) {
    constexpr DType kNarrowest = std::is_signed_v<U> ? DType::kInt8 : DType::kUInt8;
    constexpr int kDoublings = (sizeof(U) > 1) + (sizeof(U) > 2) + (sizeof(U) > 4);
    return static_cast<DType>(static_cast<int>(kNarrowest) + kDoublings);
  } else if constexpr (std::is_same_v<U, Float16>) {
    return DType::kFloat16;
  } else if constexpr (std::is_same_v<U, BFloat16>) {
    return DType::kBFloat16;
  } else if constexpr (std::is_same_v<U, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<U, double>) {
    return DType::kFloat64;
  } else if constexpr (std::is_same_v<U, std::complex<float>>) {
    return DType::kComplex64;
  } else {
    static_assert(std::is_same_v<U, std::complex<double>>, "tenfold has no such element type");
    return DType::kComplex128;
  }
}

}  // namespace tenfold
