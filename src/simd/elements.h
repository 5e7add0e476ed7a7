// Elements of any type as vector lanes of the type that a kernel works in.
#pragma once

#include <array>
#include <complex>
#include <type_traits>
#include <utility>

#include "simd/halves.h"
#include "simd/memory.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

// The type of a complex number's parts, and any other type itself.
template <class T>
using RealOf = std::conditional_t<Complex<T>, std::conditional_t<sizeof(T) == 8, float, double>, T>;

// A bool in memory may be any byte, which C++'s bool may not.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

// What wraps does so alike for both signs, which then share their loops.
template <class T>
using Signless = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>,
                                    hwy::UnsignedFromSize<sizeof(RealOf<T>)>, T>;

// Calls `use` with a value of that type.
template <class Use>
HWY_INLINE constexpr auto with_type(DType dtype, const Use& use) {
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
    case DType::kFloat16: return use(Float16{});
    case DType::kBFloat16: return use(BFloat16{});
    case DType::kFloat32: return use(float{});
    case DType::kFloat64: return use(double{});
    case DType::kComplex64: return use(std::complex<float>{});
    default: return use(std::complex<double>{});
  }
}

template <class V>
struct Parts {
  V re;
  V im;
};

template <class V>
HWY_INLINE V scaled(V x, V scale) {
  return hn::Mul(x, scale);
}
template <class V>
HWY_INLINE Parts<V> scaled(Parts<V> z, V scale) {
  return {hn::Mul(z.re, scale), hn::Mul(z.im, scale)};
}

// For a running total of integers. GCC would else carry it through a loop twice, as two types.
template <class V>
HWY_INLINE V in_one_register(V v) {
#ifdef __x86_64__
  asm("" : "+v"(v.raw));
#endif
  return v;
}

// A real number has one part and a complex number two.
template <class T>
inline constexpr std::size_t kPartsOf = Complex<T> ? 2 : 1;

// The vectors in a real number, in a complex one, or in an array of terms.
template <class V>
HWY_INLINE std::array<V, 1> parts_of(V x) {
  return {x};
}
template <class V>
HWY_INLINE std::array<V, 2> parts_of(Parts<V> z) {
  return {z.re, z.im};
}
template <class V, std::size_t kCount>
HWY_INLINE std::array<V, kCount> parts_of(const std::array<V, kCount>& terms) {
  return terms;
}

template <class X>
HWY_INLINE auto tag_of(X x) {
  return hn::DFromV<typename decltype(parts_of(x))::value_type>();
}

template <class Indices>
struct ArrayFrom;
template <std::size_t... kIndex>
struct ArrayFrom<std::index_sequence<kIndex...>> {
  template <class Make>
  HWY_INLINE auto operator()(const Make& make) const {
    return std::array<decltype(make(0U)), sizeof...(kIndex)>{make(kIndex)...};
  }
};

// array_from<n>(make) is {make(0), make(1), ...}. Its indices are constants, so that arrays of
// vectors stay in registers.
template <std::size_t kCount>
inline constexpr ArrayFrom<std::make_index_sequence<kCount>> array_from;

template <std::size_t kFirst, std::size_t kCount, class Array>
HWY_INLINE auto part_of(const Array& whole) {
  return array_from<kCount>([&](std::size_t i) TENFOLD_INLINED { return whole[kFirst + i]; });
}

template <class V, std::size_t kA, std::size_t kB>
HWY_INLINE auto joined(const std::array<V, kA>& a, const std::array<V, kB>& b) {
  return array_from<kA + kB>([&](std::size_t i)
                                 TENFOLD_INLINED { return i < kA ? a[i] : b[i - kA]; });
}

// The lower half of each of these vectors, or the upper half.
template <bool kUpper, class V, std::size_t kCount>
HWY_INLINE auto halves_of(const std::array<V, kCount>& v) {
  const hn::Half<hn::DFromV<V>> half;
  return array_from<kCount>([&](std::size_t i) TENFOLD_INLINED {
    return kUpper ? hn::UpperHalf(half, v[i]) : hn::LowerHalf(half, v[i]);
  });
}

// Converts exactly to lanes that are at least as wide. Integers extend by their own signedness.
template <class D, class V>
HWY_INLINE hn::Vec<D> widen(D d, V v) {
  using From = hn::TFromV<V>;
  using To = hn::TFromD<D>;
  if constexpr (sizeof(From) == sizeof(To)) {
    return hn::BitCast(d, v);
  } else if constexpr (std::is_floating_point_v<From>) {
    return hn::PromoteTo(d, v);
  } else {
    // Highway 1.0.3 reaches 64 bits only from 32.
    using Unsigned = hwy::UnsignedFromSize<(sizeof(To) == 8 && sizeof(From) < 4) ? 4 : sizeof(To)>;
    using Next = std::conditional_t<std::is_signed_v<From>, std::make_signed_t<Unsigned>, Unsigned>;
    return widen(d, hn::PromoteTo(hn::Rebind<Next, D>(), v));
  }
}

// Calls use(tag, first lane, vectors) on each piece of `v`, widened to lanes of type To.
template <class To, class V, std::size_t kCount, class Use>
HWY_INLINE void for_each_widened(const std::array<V, kCount>& v, const Use& use,
                                 std::int64_t first = 0) {
  using D = hn::DFromV<V>;
  if constexpr (kLanes<D> <= kLanes<Full<To>>) {
    const hn::Rebind<To, D> d;
    use(d, first,
        array_from<kCount>([&](std::size_t i) TENFOLD_INLINED { return widen(d, v[i]); }));
  } else {
    for_each_widened<To>(halves_of<false>(v), use, first);
    for_each_widened<To>(halves_of<true>(v), use, first + kLanes<D> / 2);
  }
}

// Which lanes have a zero among these bytes, one to a lane.
template <class D>
HWY_INLINE hn::Mask<D> load_zero_bytes(D d, const std::byte* from) {
  const hn::RebindToUnsigned<D> du;
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    // A broadcast is part of the load, whereas widening would take two shuffles.
    using Bytes = hwy::UnsignedFromSize<kLanes<D>>;
    alignas(64) static constexpr std::array<std::uint64_t, 8> kOwnByte = {
        0xFFULL,       0xFFULL << 8,  0xFFULL << 16, 0xFFULL << 24,
        0xFFULL << 32, 0xFFULL << 40, 0xFFULL << 48, 0xFFULL << 56};
    const auto all = hn::BitCast(du, hn::Set(hn::Repartition<Bytes, D>(), read<Bytes>(from)));
    return hn::RebindMask(d, hn::Eq(hn::And(all, hn::Load(du, kOwnByte.data())), hn::Zero(du)));
  } else {
    const auto bytes = widen(du, load(hn::Rebind<std::uint8_t, D>(), from));
    return hn::RebindMask(d, hn::Eq(bytes, hn::Zero(du)));
  }
}

template <class Real, class D>
HWY_INLINE Parts<hn::Vec<D>> load_complex(D d, const std::byte* from) {
  const hn::Rebind<Real, D> dr;
  if constexpr (kLanes<D> == 1) {
    return {widen(d, load(dr, from)), widen(d, load(dr, from + kBytes<Real>))};
  } else {
    const auto low = load(dr, from);
    const auto high = load(dr, from + kLanes<D> * kBytes<Real>);
    return {widen(d, hn::ConcatEven(dr, high, low)), widen(d, hn::ConcatOdd(dr, high, low))};
  }
}

// One element of type T per lane. Bools become 0 or 1; integer lanes get a float's bits.
template <class T, class D>
HWY_INLINE auto load_as(D d, const std::byte* from) {
  if constexpr (std::is_same_v<T, bool>) {
    const hn::Rebind<std::uint8_t, D> bytes;
    return widen(d, hn::Min(load(bytes, from), hn::Set(bytes, 1)));
  } else if constexpr (sizeof(T) == sizeof(hn::TFromD<D>) && !Complex<T>) {
    return load(d, from);
  } else if constexpr (Half<T>) {
    return widen(d, load_half<T>(hn::Rebind<float, D>(), from));
  } else if constexpr (Complex<T>) {
    return load_complex<RealOf<T>>(d, from);
  } else {
    return widen(d, load(hn::Rebind<T, D>(), from));
  }
}

// One element of type T per lane. Floats that are wider than T are rounded once.
template <class T, class V>
HWY_INLINE void store_as(V v, std::byte* to) {
  const hn::DFromV<V> d;
  if constexpr (sizeof(hn::TFromV<V>) == sizeof(T)) {
    store(v, to);
  } else if constexpr (sizeof(hn::TFromV<V>) == 4) {
    store_half<T>(v, to);
  } else {
    if constexpr (Half<T>) {
      // Keeps 13 bits, and sets the last of them if any others were set. float32 holds that exactly
      // unless it is far below the least 16-bit float.
      const hn::RebindToUnsigned<decltype(d)> du;
      const auto dropped = hn::Set(du, (std::uint64_t{1} << 40) - 1);
      const auto bits = hn::BitCast(du, v);
      v = hn::BitCast(d,
                      hn::AndNot(dropped, hn::Or(bits, hn::Add(hn::And(bits, dropped), dropped))));
    }
    store_as<T>(hn::DemoteTo(hn::Rebind<float, decltype(d)>(), v), to);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
