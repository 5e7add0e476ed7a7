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

template <class V>
struct Parts {
  V re;
  V im;
};

// A real number has one part and a complex number two.
template <class T>
inline constexpr std::size_t kPartsOf = Complex<T> ? 2 : 1;

template <class V>
HWY_INLINE std::array<V, 1> parts_of(V x) {
  return {x};
}
template <class V>
HWY_INLINE std::array<V, 2> parts_of(Parts<V> z) {
  return {z.re, z.im};
}

template <class X>
HWY_INLINE auto tag_of(X x) {
  return hn::DFromV<typename decltype(parts_of(x))::value_type>();
}

// {make(0), make(1), ...}, with constant indices, so that arrays of vectors stay in registers.
template <class Make, std::size_t... kIndex>
HWY_INLINE auto array_from(const Make& make, std::index_sequence<kIndex...>) {
  return std::array{make(kIndex)...};
}
template <std::size_t kCount, class Make>
HWY_INLINE auto array_from(const Make& make) {
  return array_from(make, std::make_index_sequence<kCount>());
}

template <std::size_t kFirst, std::size_t kCount, class Array>
HWY_INLINE auto part_of(const Array& whole) {
  return array_from<kCount>([&](std::size_t i) TENFOLD_INLINED { return whole[kFirst + i]; });
}

template <class V, std::size_t kA, std::size_t kB>
HWY_INLINE auto joined(const std::array<V, kA>& a, const std::array<V, kB>& b) {
  return array_from<kA + kB>([&](std::size_t i)
                                 TENFOLD_INLINED { return i < kA ? a[i] : b[i - kA]; });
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

// Calls use(tag, first lane, vector) on each piece of `v`, widened to lanes of type To.
template <class To, class V, class Use>
HWY_INLINE void for_each_widened(V v, const Use& use, std::int64_t first = 0) {
  using D = hn::DFromV<V>;
  if constexpr (kLanes<D> <= kLanes<Full<To>>) {
    const hn::Rebind<To, D> d;
    use(d, first, widen(d, v));
  } else {
    const hn::Half<D> half;
    for_each_widened<To>(hn::LowerHalf(half, v), use, first);
    for_each_widened<To>(hn::UpperHalf(half, v), use, first + kLanes<D> / 2);
  }
}

// The same for several vectors side by side.
template <class To, class V, std::size_t kCount, class Use>
HWY_INLINE void for_each_widened(const std::array<V, kCount>& v, const Use& use,
                                 std::int64_t first = 0) {
  using D = hn::DFromV<V>;
  if constexpr (kLanes<D> <= kLanes<Full<To>>) {
    const hn::Rebind<To, D> d;
    use(d, first,
        array_from<kCount>([&](std::size_t i) TENFOLD_INLINED { return widen(d, v[i]); }));
  } else {
    const hn::Half<D> half;
    const auto lower = [&](std::size_t i) TENFOLD_INLINED { return hn::LowerHalf(half, v[i]); };
    const auto upper = [&](std::size_t i) TENFOLD_INLINED { return hn::UpperHalf(half, v[i]); };
    for_each_widened<To>(array_from<kCount>(lower), use, first);
    for_each_widened<To>(array_from<kCount>(upper), use, first + kLanes<D> / 2);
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
    return load_complex<typename T::value_type>(d, from);
  } else {
    return widen(d, load(hn::Rebind<T, D>(), from));
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
