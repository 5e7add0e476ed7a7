// float16 and bfloat16 to and from float32, rounding to nearest even on every instruction set.
//
// Highway 1.0.3 truncates to bfloat16, and without F16C its float16 loses infinities and NaN.
#pragma once

#include <type_traits>

#include "simd/memory.h"
#include "tenfold/dtype.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T>
concept Half = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

inline constexpr bool kNativeFloat16 = HWY_TARGET != HWY_SSE4;
inline constexpr std::int32_t kFloat16Rebias = (127 - 15) << 23;
inline constexpr std::int32_t kLeastNormalFloat16 = (127 - 14) << 23;  // as float32 bits

template <Half T, class DF>
HWY_INLINE hn::Vec<DF> load_half(DF df, const std::byte* from) {
  const hn::RebindToSigned<DF> di;
  const auto raw = load(hn::Rebind<std::uint16_t, DF>(), from);
  if constexpr (std::is_same_v<T, BFloat16> && kLanes<DF> == 4) {
    const hn::Repartition<std::uint16_t, DF> d16;
    return hn::BitCast(df, hn::InterleaveLower(d16, hn::Zero(d16), hn::ZeroExtendVector(d16, raw)));
  } else if constexpr (std::is_same_v<T, BFloat16> && kLanes<DF> == 8) {
    // The broadcast is part of the load, and an index of 0x80 stands for a zero.
    alignas(32) static constexpr auto kSources = [] {
      std::array<std::uint8_t, 32> sources = {};
      for (std::size_t i = 0; i < sources.size(); ++i)
        sources[i] = static_cast<std::uint8_t>(i % 4 < 2 ? 0x80 : i / 4 * 2 + i % 2);
      return sources;
    }();
    const hn::Repartition<std::uint8_t, DF> d8;
    const auto both = hn::LoadDup128(d8, reinterpret_cast<const std::uint8_t*>(from));
    return hn::BitCast(df, hn::TableLookupBytesOr0(both, hn::Load(d8, kSources.data())));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::BitCast(df, hn::ShiftLeft<16>(hn::PromoteTo(di, raw)));
  } else if constexpr (kNativeFloat16) {
    return hn::PromoteTo(df, hn::BitCast(hn::Rebind<hwy::float16_t, DF>(), raw));
  } else {
    const auto bits = hn::PromoteTo(di, raw);
    const auto sign = hn::ShiftLeft<31>(hn::ShiftRight<15>(bits));
    const auto rebias = hn::Set(di, kFloat16Rebias);
    const auto least = hn::Set(di, kLeastNormalFloat16);
    const auto shifted = hn::ShiftLeft<13>(hn::And(bits, hn::Set(di, 0x7FFF)));
    const auto special = hn::Gt(shifted, hn::Set(di, 0x7BFF << 13));
    const auto normal = hn::Add(hn::Add(shifted, rebias), hn::IfThenElseZero(special, rebias));
    const auto subnormal = hn::Sub(hn::BitCast(df, hn::Or(shifted, least)), hn::BitCast(df, least));
    const auto magnitude =
        hn::IfThenElse(hn::Lt(normal, least), hn::BitCast(di, subnormal), normal);
    return hn::BitCast(df, hn::Or(magnitude, sign));
  }
}

// Drops the low kDropped bits of an unsigned or non-negative number, rounding to nearest even.
template <int kDropped, class V>
HWY_INLINE V round_off(V bits) {
  const hn::DFromV<V> d;
  const auto odd = hn::And(hn::ShiftRight<kDropped>(bits), hn::Set(d, 1));
  return hn::ShiftRight<kDropped>(
      hn::Add(hn::Add(bits, odd), hn::Set(d, (1 << (kDropped - 1)) - 1)));
}

template <Half T, class VF>
HWY_INLINE void store_half(VF v, std::byte* to) {
  using DF = hn::DFromV<VF>;
  const hn::Rebind<std::uint16_t, DF> d16;
  if constexpr (std::is_same_v<T, Float16> && kNativeFloat16) {
    store(hn::BitCast(d16, hn::DemoteTo(hn::Rebind<hwy::float16_t, DF>(), v)), to);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    // A carry out of the fraction raises the exponent, as it should, unless the value is NaN.
    const hn::RebindToUnsigned<DF> du;
    const auto quiet =
        hn::Or(hn::And(v, hn::SignBit(DF())), hn::BitCast(DF(), hn::Set(du, 0x7FC00000)));
    const auto bits = round_off<16>(hn::BitCast(du, hn::IfThenElse(hn::Eq(v, v), v, quiet)));
    store(hn::DemoteTo(d16, hn::BitCast(hn::RebindToSigned<DF>(), bits)), to);
  } else {
    const hn::RebindToSigned<DF> di;
    const auto bits = hn::BitCast(di, hn::Abs(v));
    const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(di, v)), hn::Set(di, 0x8000));
    const auto infinity = hn::Set(di, 0x7F800000);
    const auto is_nan = hn::Gt(bits, infinity);
    const auto clamped = hn::Min(bits, hn::Set(di, (127 + 16) << 23));
    const auto normal = round_off<13>(hn::Sub(clamped, hn::Set(di, kFloat16Rebias)));
    // The last place of 0.5 is worth the least float16, so adding it rounds to subnormals.
    const auto magic = hn::Set(DF(), 0.5F);
    const auto subnormal =
        hn::Sub(hn::BitCast(di, hn::Add(hn::Abs(v), magic)), hn::BitCast(di, magic));
    auto half = hn::IfThenElse(hn::Lt(bits, hn::Set(di, kLeastNormalFloat16)), subnormal, normal);
    half = hn::IfThenElse(is_nan, hn::Set(di, 0x7E00), half);
    store(hn::DemoteTo(d16, hn::Or(half, sign)), to);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
