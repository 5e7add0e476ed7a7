#include "support/number.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>

namespace tenfold::test {
namespace {

static_assert(std::endian::native == std::endian::little, "load and store copy the low bytes");

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A 16-bit float: a sign, a biased exponent and a fraction.
struct HalfFormat {
  int fraction_bits;
  int bias;

  [[nodiscard]] int infinity() const { return (2 * bias + 1) << fraction_bits; }

  [[nodiscard]] double decode(std::uint16_t bits) const {
    const int magnitude = bits & 0x7FFF;
    if (magnitude > infinity()) return std::nan("");
    const int binade = std::max((magnitude >> fraction_bits) - 1, 0);
    const double value = magnitude == infinity() ? kInfinity
                                                 : std::ldexp(magnitude - (binade << fraction_bits),
                                                              binade + 1 - bias - fraction_bits);
    return bits & 0x8000 ? -value : value;
  }

  // Neighbouring values have neighbouring codes, so rounding up carries into the exponent.
  template <class Float>
  [[nodiscard]] std::uint16_t encode(Float value) const {
    int code = std::isnan(value) ? 0x7FFF : infinity();
    if (std::isfinite(value)) {
      const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
      const auto steps = std::lrint(std::ldexp(std::abs(value), fraction_bits - exponent));
      code = std::min(code, ((exponent + bias - 1) << fraction_bits) + static_cast<int>(steps));
    }
    return static_cast<std::uint16_t>(std::signbit(value) ? code | 0x8000 : code);
  }
};

HalfFormat half_format(DType dtype) {
  return dtype == kFloat16 ? HalfFormat{10, 15} : HalfFormat{7, 127};
}

template <class T>
T read(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
void write(T value, std::byte* bytes) {
  std::memcpy(bytes, &value, sizeof value);
}

// Whether NumPy casts `from` to `to` safely.
bool fits(DType from, DType to) {
  if (from == to || from == kBool) return true;
  if (kind_of(to) < kind_of(from)) return false;
  const std::int64_t have = size_of(real_type(from));
  const std::int64_t room = size_of(real_type(to));
  if (is_integer(to)) return room > have;
  if (is_integer(from)) return room > have || room == 8;
  return room > have || (room == have && is_complex(to));
}

}  // namespace

Kind kind_of(DType dtype) {
  if (dtype == kBool) return Kind::kBoolean;
  if (dtype <= kInt64) return Kind::kSigned;
  if (dtype <= kUInt64) return Kind::kUnsigned;
  return dtype <= kFloat64 ? Kind::kFloating : Kind::kComplex;
}

DType real_type(DType dtype) {
  if (dtype == kComplex64) return kFloat32;
  return dtype == kComplex128 ? kFloat64 : dtype;
}

DType promoted(DType a, DType b) {
  for (const DType dtype : {kBool, kUInt8, kInt8, kUInt16, kInt16, kUInt32, kInt32, kUInt64, kInt64,
                            kFloat16, kBFloat16, kFloat32, kFloat64, kComplex64}) {
    if (fits(a, dtype) && fits(b, dtype)) return dtype;
  }
  return kComplex128;
}

std::vector<DType> types_between(Kind first, Kind last) {
  std::vector<DType> types;
  for (int code = 0; code <= static_cast<int>(kComplex128); ++code) {
    const auto dtype = static_cast<DType>(code);
    if (first <= kind_of(dtype) && kind_of(dtype) <= last) types.push_back(dtype);
  }
  return types;
}

bool identical(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

bool identical(const Number& a, const Number& b) {
  return a.integer == b.integer && identical(a.re, b.re) && identical(a.im, b.im);
}

std::string describe(const Number& number, DType dtype) {
  if (kind_of(dtype) == Kind::kSigned) {
    return std::to_string(static_cast<std::int64_t>(number.integer));
  }
  if (is_integer(dtype)) return std::to_string(static_cast<std::uint64_t>(number.integer));
  char text[64];
  std::snprintf(text, sizeof text, is_complex(dtype) ? "%.17g%+.17gi" : "%.17g", number.re,
                number.im);
  return text;
}

Int128 lowest(DType integer_type) {
  if (kind_of(integer_type) != Kind::kSigned) return 0;
  return -(Int128{1} << (8 * size_of(integer_type) - 1));
}

Int128 highest(DType integer_type) {
  if (integer_type == kBool) return 1;
  return lowest(integer_type) + (Int128{1} << (8 * size_of(integer_type))) - 1;
}

Int128 wrap_to(DType dtype, Int128 value) {
  if (dtype == kBool) return value != 0;
  const Int128 modulus = Int128{1} << (8 * size_of(dtype));
  const Int128 low_bits = value & (modulus - 1);
  return low_bits > highest(dtype) ? low_bits - modulus : low_bits;
}

double round_to(DType dtype, long double value) {
  switch (real_type(dtype)) {
    case kFloat64: return static_cast<double>(value);
    case kFloat32: return static_cast<float>(value);
    default: return half_format(dtype).decode(half_format(dtype).encode(value));
  }
}

double ulp_of(DType dtype, double value) {
  const auto ulp = [value](int fraction_bits, int bias) {
    return std::ldexp(1.0, std::clamp(std::ilogb(value), 1 - bias, bias) - fraction_bits);
  };
  if (real_type(dtype) == kFloat64) return ulp(52, 1023);
  if (real_type(dtype) == kFloat32) return ulp(23, 127);
  return ulp(half_format(dtype).fraction_bits, half_format(dtype).bias);
}

Number load(DType dtype, const std::byte* bytes) {
  switch (dtype) {
    case kFloat16:
    case kBFloat16: return half_format(dtype).decode(read<std::uint16_t>(bytes));
    case kFloat32: return static_cast<double>(read<float>(bytes));
    case kFloat64: return read<double>(bytes);
    case kComplex64: return {read<float>(bytes), read<float>(bytes + 4)};
    case kComplex128: return {read<double>(bytes), read<double>(bytes + 8)};
    default: {
      std::uint64_t bits = 0;
      std::memcpy(&bits, bytes, static_cast<std::size_t>(size_of(dtype)));
      return wrap_to(dtype, bits);
    }
  }
}

void store(DType dtype, const Number& number, std::byte* bytes) {
  switch (dtype) {
    case kFloat16:
    case kBFloat16: write(half_format(dtype).encode(number.re), bytes); break;
    case kFloat32: write(static_cast<float>(number.re), bytes); break;
    case kFloat64: write(number.re, bytes); break;
    case kComplex64:
    case kComplex128:
      store(real_type(dtype), number.re, bytes);
      store(real_type(dtype), number.im, bytes + size_of(dtype) / 2);
      break;
    default: std::memcpy(bytes, &number.integer, static_cast<std::size_t>(size_of(dtype)));
  }
}

}  // namespace tenfold::test
