// Kinds of element type, and NumPy's rules for combining them.
#pragma once

#include <cstdint>

#include "tenfold/dtype.h"
#include "tenfold/layout.h"

namespace tenfold {

// In the order in which NumPy's "same_kind" casts go.
enum class Kind : std::uint8_t { kBool, kUnsigned, kSigned, kFloat, kComplex, kOpaque };

constexpr Kind kind_of(DType dtype) {
  if (dtype == DType::kBool) return Kind::kBool;
  if (dtype <= DType::kInt64) return Kind::kSigned;
  if (dtype <= DType::kUInt64) return Kind::kUnsigned;
  if (dtype <= DType::kFloat64) return Kind::kFloat;
  return dtype <= DType::kComplex128 ? Kind::kComplex : Kind::kOpaque;
}

constexpr bool is_integer(DType dtype) {
  return kind_of(dtype) == Kind::kSigned || kind_of(dtype) == Kind::kUnsigned;
}
constexpr bool is_exact(DType dtype) { return kind_of(dtype) < Kind::kFloat; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == Kind::kComplex; }
constexpr bool is_half(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16;
}

constexpr bool is_wide_integer(DType dtype) { return is_integer(dtype) && size_of(dtype) == 8; }
// Whether float32 holds every value of the type.
constexpr bool fits_float32(DType dtype) { return size_of(dtype) <= 2 || dtype == DType::kFloat32; }

// The type of a complex number's parts; any other type itself.
constexpr DType real_of(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

// The widest type of the same kind, bool counting as signed.
constexpr DType widest_of(DType dtype) {
  switch (kind_of(dtype)) {
    case Kind::kUnsigned: return DType::kUInt64;
    case Kind::kFloat: return DType::kFloat64;
    case Kind::kComplex: return DType::kComplex128;
    default: return DType::kInt64;
  }
}

// np.promote_types, with bfloat16 treated like float16; the two together give float32.
DType promote(DType a, DType b);

// How elements are stored.
struct Encoding {
  DType dtype;
  bool swapped;

  [[nodiscard]] bool is_native(DType wanted) const { return dtype == wanted && !swapped; }
};

// Row-major, with the elements of `like`.
inline Layout dense_like(const Layout& like, Dims shape) {
  if (like.dtype() == DType::kOpaque) return Layout::opaque(like.element_bytes(), shape);
  if (like.byte_order() == ByteOrder::kNative) return {like.dtype(), shape};
  return {like.dtype(), shape, Layout(like.dtype(), shape).strides(), like.byte_order()};
}

inline Encoding encoding_of(const Layout& layout) {
  return {layout.dtype(), layout.byte_order() == ByteOrder::kSwapped};
}

}  // namespace tenfold
