// exp and log with the same bits on every instruction set, which libm's do not have.
//
// Only operations that round alike everywhere are used, so multiply-adds fuse only when exact.
#pragma once

#include <array>
#include <limits>

#include "simd/target.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// kSeries: e^r = 1 + r + r^2 (c0 + c1 r + ...) for |r| <= ln(2) / 2, fitted for the least greatest
// relative error: 0.9 eps in float32 and 0.02 eps in float64. kLn2High has few enough bits that its
// multiples are exact. Adding kRounder rounds to an integer, and leaves it biased in the low bits.
// Powers come out times kLift, so that none above e^kNegligible is subnormal.
template <class T>
struct ExpConstants;

template <>
struct ExpConstants<float> {
  static constexpr std::array kSeries = {0x1.fffdfcp-2F, 0x1.5557bp-3F, 0x1.572a68p-5F,
                                         0x1.10625ap-7F};
  static constexpr float kLn2High = 0x1.62e4p-1F;
  static constexpr float kLn2Low = 0x1.7f7d1cp-20F;
  static constexpr float kRounder = 0x1.8p23F + 127 + 40;
  static constexpr float kLift = 0x1p40F;
  static constexpr float kNegligible = -114;
};

template <>
struct ExpConstants<double> {
  static constexpr std::array kSeries = {
      0x1.000000000000ap-1,  0x1.55555555554fap-3,  0x1.555555555083bp-5,  0x1.1111111127c20p-7,
      0x1.6c16c18439318p-10, 0x1.a01a012a63bf6p-13, 0x1.a01999e1572abp-16, 0x1.71df24efa53aap-19,
      0x1.28ad9c41f9732p-22, 0x1.ad807cdc5210bp-26};
  static constexpr double kLn2High = 0x1.62e42ffp-1;
  static constexpr double kLn2Low = -0x1.718432a1b0e26p-35;
  static constexpr double kRounder = 0x1.8p52 + 1023 + 100;
  static constexpr double kLift = 0x1p100;
  static constexpr double kNegligible = -776;
};

inline constexpr double kLog2E = 0x1.71547652b82fep0;

// An even number of coefficients, in pairs, which halves the chain of dependent operations.
template <class V, class T, std::size_t kCount>
HWY_INLINE V polynomial(V x, const std::array<T, kCount>& coefficients) {
  static_assert(kCount % 2 == 0);
  const hn::DFromV<V> d;
  const auto pair = [&](std::size_t i) TENFOLD_INLINED {
    return hn::Add(hn::Mul(hn::Set(d, coefficients[i + 1]), x), hn::Set(d, coefficients[i]));
  };
  V sum = pair(kCount - 2);
  TENFOLD_UNROLL
  for (std::size_t i = 4; i <= kCount; i += 2) {
    sum = hn::Add(hn::Mul(sum, hn::Mul(x, x)), pair(kCount - i));
  }
  return sum;
}

// Accurate for |r| <= ln(2) / 2, and positive well beyond.
template <class V>
HWY_INLINE V exp_near_zero(V r) {
  const V rest = hn::Mul(hn::Mul(r, r), polynomial(r, ExpConstants<hn::TFromV<V>>::kSeries));
  return hn::Add(hn::Add(rest, r), hn::Set(hn::DFromV<V>(), 1));
}

// 2^k times kLift, given k + kRounder, if it is normal.
template <class V>
HWY_INLINE V power_of_two(V rounded) {
  const hn::DFromV<V> d;
  constexpr int kFraction = std::numeric_limits<hn::TFromV<V>>::digits - 1;
  return hn::BitCast(
      d, hn::ShiftLeft<kFraction>(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), rounded)));
}

// e^(x - top) times kLift, for x <= top: exact at the top, 0 far below it, and NaN if the
// difference is. The difference is never rounded on its own, as that would cost digits in
// proportion to it.
template <class V>
HWY_INLINE V exp_below(V x, V top) {
  using T = hn::TFromV<V>;
  using Constants = ExpConstants<T>;
  const hn::DFromV<V> d;
  const V distance = hn::Sub(x, top);
  const V rounder = hn::Set(d, Constants::kRounder);
  const V rounded = hn::Add(hn::Mul(distance, hn::Set(d, static_cast<T>(kLog2E))), rounder);
  const V k = hn::Sub(rounded, rounder);
  const V near_top = hn::NegMulAdd(k, hn::Set(d, Constants::kLn2High), x);
  const V r = hn::Sub(hn::Sub(near_top, top), hn::Mul(k, hn::Set(d, Constants::kLn2Low)));
  return hn::IfThenZeroElse(hn::Lt(distance, hn::Set(d, Constants::kNegligible)),
                            hn::Mul(exp_near_zero(r), power_of_two(rounded)));
}

// For finite float64 of at least 1. With x = 2^e m, log m = 2 atanh((m - 1) / (m + 1)).
template <class V>
HWY_INLINE V log_above_one(V x) {
  using Constants = ExpConstants<double>;
  static constexpr std::array kAtanhSeries = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                              2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const auto root_of_half = hn::BitCast(du, hn::Set(d, 0x1.6a09e667f3bcdp-1));
  const auto exponent = hn::ShiftRight<52>(hn::Sub(hn::BitCast(du, x), root_of_half));
  const V m = hn::BitCast(d, hn::Sub(hn::BitCast(du, x), hn::ShiftLeft<52>(exponent)));
  const V rounder = hn::Set(d, Constants::kRounder);
  const V e = hn::Sub(hn::BitCast(d, hn::Add(exponent, hn::BitCast(du, rounder))), rounder);
  const V s = hn::Div(hn::Sub(m, hn::Set(d, 1)), hn::Add(m, hn::Set(d, 1)));
  const V square = hn::Mul(s, s);
  const V small = hn::Add(hn::Mul(hn::Mul(s, square), polynomial(square, kAtanhSeries)),
                          hn::Mul(e, hn::Set(d, Constants::kLn2Low)));
  return hn::Add(hn::Add(small, hn::Add(s, s)), hn::Mul(e, hn::Set(d, Constants::kLn2High)));
}

// log(1 + x), for finite float64 of at least 0. The second term is what rounding took from 1 + x.
template <class V>
HWY_INLINE V log_of_one_plus(V x) {
  const V one = hn::Set(hn::DFromV<V>(), 1);
  const V sum = hn::Add(one, x);
  return hn::Add(log_above_one(sum), hn::Div(hn::Sub(x, hn::Sub(sum, one)), sum));
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
