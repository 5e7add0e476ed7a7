// Converts between element types. The plain loops are left to the compiler's vectoriser; 16-bit
// floats go by way of float32, and complex numbers by way of their parts.
#include <algorithm>
#include <array>
#include <type_traits>

#include "core/dtypes.h"
#include "numerics/rounding.h"
#include "pack/entry_points.h"
#include "simd/halves.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class Use>
HWY_INLINE void with_arithmetic_type(DType dtype, const Use& use) {
  switch (dtype) {
    case DType::kBool: return use(bool{});
    case DType::kInt8: return use(std::int8_t{});
    case DType::kInt16: return use(std::int16_t{});
    case DType::kInt32: return use(std::int32_t{});
    case DType::kInt64: return use(std::int64_t{});
    case DType::kUInt8: return use(std::uint8_t{});
    case DType::kUInt16: return use(std::uint16_t{});
    case DType::kUInt32: return use(std::uint32_t{});
    case DType::kUInt64: return use(std::uint64_t{});
    case DType::kFloat32: return use(float{});
    default: return use(double{});
  }
}

// A bool in memory may be any byte, which C++'s bool may not.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class From, class To>
HWY_INLINE Stored<To> cast(Stored<From> value) {
  if constexpr (std::is_same_v<From, bool> || std::is_same_v<To, bool>) {
    return static_cast<Stored<To>>(value != 0 ? 1 : 0);
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return numerics::saturate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
HWY_NOINLINE void cast_each(const std::byte* HWY_RESTRICT in, std::byte* HWY_RESTRICT out,
                            std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    write(cast<From, To>(read<Stored<From>>(in + i * kBytes<From>)), out + i * kBytes<To>);
  }
}

template <Half T>
void widen_halves(const std::byte* in, std::byte* out, std::int64_t count) {
  for_each_vector<float>(count, [=](auto d, std::int64_t i) TENFOLD_INLINED {
    store(load_half<T>(d, in + 2 * i), out + 4 * i);
  });
}

template <Half T>
void narrow_to_halves(const std::byte* in, std::byte* out, std::int64_t count) {
  for_each_vector<float>(count, [=](auto d, std::int64_t i) TENFOLD_INLINED {
    store_half<T>(load(d, in + 4 * i), out + 2 * i);
  });
}

void round_each_to_odd(const std::byte* HWY_RESTRICT in, std::byte* HWY_RESTRICT out,
                       std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    write(numerics::round_to_odd(read<double>(in + 8 * i)), out + 4 * i);
  }
}

template <class T>
void add_imaginary_zeros(const std::byte* HWY_RESTRICT in, std::byte* HWY_RESTRICT out,
                         std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    write(read<T>(in + i * kBytes<T>), out + 2 * i * kBytes<T>);
    write(T{0}, out + (2 * i + 1) * kBytes<T>);
  }
}

// The type to pass through, or `from` if there is a direct way.
DType stopover(DType from, DType to) {
  if (is_complex(to)) return is_complex(from) ? from : real_of(to);
  if (is_half(from)) return to == DType::kFloat32 ? from : DType::kFloat32;
  if (!is_half(to) || from == DType::kFloat32) return from;
  return from == DType::kFloat64 || size_of(from) <= 2 ? DType::kFloat32 : DType::kFloat64;
}

void convert_by_way_of(DType via, DType from, const std::byte* in, DType to, std::byte* out,
                       std::int64_t count) {
  constexpr std::int64_t kChunk = 256;
  alignas(HWY_MAX_BYTES) std::array<std::byte, kChunk * 8> buffer;
  for (std::int64_t at = 0; at < count; at += kChunk) {
    const std::int64_t chunk = std::min(kChunk, count - at);
    if (from == DType::kFloat64 && is_half(to)) {
      round_each_to_odd(in + at * 8, buffer.data(), chunk);
    } else {
      convert(from, in + at * size_of(from), via, buffer.data(), chunk);
    }
    convert(via, buffer.data(), to, out + at * size_of(to), chunk);
  }
}

}  // namespace

void convert(DType from, const std::byte* in, DType to, std::byte* out, std::int64_t count) {
  if (from == to) {
    std::memcpy(out, in, static_cast<std::size_t>(count * size_of(from)));
  } else if (const DType via = stopover(from, to); via != from) {
    convert_by_way_of(via, from, in, to, out, count);
  } else if (is_complex(from)) {
    convert(real_of(from), in, real_of(to), out, 2 * count);
  } else if (is_complex(to)) {
    (from == DType::kFloat32 ? add_imaginary_zeros<float> : add_imaginary_zeros<double>)(in, out,
                                                                                         count);
  } else if (is_half(from)) {
    (from == DType::kFloat16 ? widen_halves<Float16> : widen_halves<BFloat16>)(in, out, count);
  } else if (is_half(to)) {
    (to == DType::kFloat16 ? narrow_to_halves<Float16> : narrow_to_halves<BFloat16>)(in, out,
                                                                                     count);
  } else {
    with_arithmetic_type(from, [&]<class From>(From) HWY_ATTR {
      with_arithmetic_type(to, [&]<class To>(To) HWY_ATTR { cast_each<From, To>(in, out, count); });
    });
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
