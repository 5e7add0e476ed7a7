// Elements as kernels hold them. Integers are unsigned bits, whose sign is known at run time. Only
// the reductions of bytes cannot afford that, and have a type for each kind.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "core/dtypes.h"
#include "cuda/kernels/packs.h"
#include "numerics/rounding.h"

namespace tenfold::cuda {

template <class Part>
struct Complex {
  Part re;
  Part im;
};

template <class T>
inline constexpr bool kIsComplex = false;
template <class Part>
inline constexpr bool kIsComplex<Complex<Part>> = true;

// Each product and sum is rounded, as on the CPU.
template <class Part>
TENFOLD_DEVICE Complex<Part> operator*(Complex<Part> a, Complex<Part> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

TENFOLD_DEVICE Complex<double> operator*(Complex<double> z, double factor) {
  return {z.re * factor, z.im * factor};
}

TENFOLD_DEVICE float widened(Float16 x) { return __half2float(__half(__half_raw{x.bits})); }
TENFOLD_DEVICE float widened(BFloat16 x) {
  return std::bit_cast<float>(std::uint32_t{x.bits} << 16);
}

template <class Half>
TENFOLD_DEVICE Half narrowed(float x) {
  if constexpr (std::is_same_v<Half, Float16>) {
    return {static_cast<__half_raw>(__float2half_rn(x)).x};
  } else {
    return {static_cast<__nv_bfloat16_raw>(__float2bfloat16_rn(x)).x};
  }
}

template <class T>
inline constexpr bool kIsInteger = std::is_integral_v<T> || std::is_same_v<T, Bool>;

// `Wide` is signed and wider than the bits, or else the result wraps.
template <class Wide, class Bits>
TENFOLD_DEVICE Wide integer_of(Bits bits, const Recipe& recipe) {
  if constexpr (sizeof(Bits) == 1) {
    return static_cast<Wide>(bits);
  } else {
    const auto sign = static_cast<Bits>(recipe.sign);
    return static_cast<Wide>(static_cast<Bits>(bits ^ sign)) - static_cast<Wide>(sign);
  }
}

// A double, or a complex number of them. A GPU converts too slowly to do so for every byte, so a
// byte gives an int.
template <class T>
TENFOLD_DEVICE auto number_of(T x, const Recipe& recipe) {
  if constexpr (sizeof(T) == 1) {
    return integer_of<int>(x, recipe);
  } else if constexpr (kIsComplex<T>) {
    return Complex<double>{x.re, x.im};
  } else if constexpr (std::is_floating_point_v<T>) {
    return double{x};
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return recipe.sign != 0 ? static_cast<double>(static_cast<std::int64_t>(x))
                            : static_cast<double>(x);
  } else if constexpr (std::is_integral_v<T>) {
    using Wide = std::conditional_t<sizeof(T) == 4, std::int64_t, std::int32_t>;
    return static_cast<double>(integer_of<Wide>(x, recipe));
  } else {
    return double{widened(x)};
  }
}

TENFOLD_DEVICE int square_of(int x) { return x * x; }
TENFOLD_DEVICE double square_of(double x) { return x * x; }
TENFOLD_DEVICE double square_of(Complex<double> z) { return z.re * z.re + z.im * z.im; }
TENFOLD_DEVICE int magnitude_of(int x) { return std::abs(x); }
TENFOLD_DEVICE double magnitude_of(double x) { return std::fabs(x); }
TENFOLD_DEVICE double magnitude_of(Complex<double> z) { return std::hypot(z.re, z.im); }

// Sign-extended if the type is signed.
TENFOLD_DEVICE std::int64_t load_integer(const std::byte* address, DType dtype) {
  switch (dtype) {
    case DType::kBool: return load<std::uint8_t>(address) != 0 ? 1 : 0;
    case DType::kInt8: return load<std::int8_t>(address);
    case DType::kUInt8: return load<std::uint8_t>(address);
    case DType::kInt16: return load<std::int16_t>(address);
    case DType::kUInt16: return load<std::uint16_t>(address);
    case DType::kInt32: return load<std::int32_t>(address);
    case DType::kUInt32: return load<std::uint32_t>(address);
    default: return load<std::int64_t>(address);
  }
}

// Keeps the low bits.
TENFOLD_DEVICE void store_bits(std::byte* address, DType dtype, std::uint64_t bits) {
  switch (size_of(dtype)) {
    case 1: return store(address, static_cast<std::uint8_t>(bits));
    case 2: return store(address, static_cast<std::uint16_t>(bits));
    case 4: return store(address, static_cast<std::uint32_t>(bits));
    default: return store(address, bits);
  }
}

// Rounds once.
TENFOLD_DEVICE void store_real(std::byte* address, DType dtype, double value) {
  if (dtype == DType::kFloat64) return store(address, value);
  if (dtype == DType::kFloat32) return store(address, static_cast<float>(value));
  const float odd = numerics::round_to_odd(value);
  if (dtype == DType::kFloat16) return store(address, narrowed<Float16>(odd));
  store(address, narrowed<BFloat16>(odd));
}

// These call `choose` with a value of the type that kernels hold `dtype` in.
template <class Choose>
auto with_bits(std::int64_t bytes, const Choose& choose) {
  if (bytes == 1) return choose(std::uint8_t{});
  if (bytes == 2) return choose(std::uint16_t{});
  if (bytes == 4) return choose(std::uint32_t{});
  return choose(std::uint64_t{});
}

template <class Choose>
auto with_element(DType dtype, const Choose& choose) {
  switch (dtype) {
    case DType::kFloat16: return choose(Float16{});
    case DType::kBFloat16: return choose(BFloat16{});
    case DType::kFloat32: return choose(float{});
    case DType::kFloat64: return choose(double{});
    case DType::kComplex64: return choose(Complex<float>{});
    case DType::kComplex128: return choose(Complex<double>{});
    default: return with_bits(size_of(dtype), choose);
  }
}

template <class Choose>
auto with_reduced_element(DType dtype, const Choose& choose) {
  if (dtype == DType::kBool) return choose(Bool{});
  if (dtype == DType::kInt8) return choose(std::int8_t{});
  return with_element(dtype, choose);
}

}  // namespace tenfold::cuda
