// The exponential of a softmax, whose small results need all their digits too.
#pragma once

#include "simd/exp_log.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Powers come out times 2 to this, so that whatever underflows is far below the least result.
template <class T>
inline constexpr int kLiftExponent = sizeof(T) == 8 ? 200 : 80;
template <class T>
inline constexpr double kUnlift = sizeof(T) == 8 ? 0x1p-200 : 0x1p-80;

// From here on, a top's distance to any element that matters is exact.
template <class T>
inline constexpr double kLargeTop = sizeof(T) == 8 ? 2048 : 256;

// e^(x - top), lifted, for x <= top. It is exact at the top, 0 far below it, and NaN if the
// difference is. Only if it `kShifts` may a top be large.
//
// The distance to a small top would be rounded, which costs digits in proportion to it. So x itself
// is reduced by a multiple of ln 2, and what that leaves of the top is taken away afterwards.
template <class V, bool kShifts>
class RelativeExp {
 public:
  HWY_INLINE explicit RelativeExp(V top)
      : shift_(hn::IfThenZeroElse(hn::Lt(hn::Abs(top), all(kLargeTop<T>)), top)) {
    if constexpr (kShifts) top = hn::Sub(top, shift_);
    const V rounder = all((kIsWide ? 0x1.8p52 : 0x1.8p23) + kBias);
    const V k = hn::Sub(hn::Add(hn::Mul(top, all(kLog2E)), rounder), rounder);
    rounder_ = hn::Sub(rounder, k);
    rest_ = reduced(top, k);
    floor_ = hn::Sub(top, all(kBias / kLog2E));  // where the power's exponent field is 0
  }

  HWY_INLINE V operator()(V x) const {
    x = at_least(floor_, kShifts ? hn::Sub(x, shift_) : x);
    const V rounded = hn::Add(hn::Mul(hn::Sub(x, rest_), all(kLog2E)), rounder_);
    const V r = hn::Sub(reduced(x, hn::Sub(rounded, rounder_)), rest_);
    const V excess = hn::Add(hn::Mul(hn::Mul(r, r), polynomial(r, Constants::kSeries)), r);
    const V power = power_of_two(rounded);
    return hn::MulAdd(excess, power, power);  // the product is exact, so it may be fused
  }

 private:
  using T = hn::TFromV<V>;
  using Constants = ExpConstants<T>;
  static constexpr bool kIsWide = sizeof(T) == 8;
  static constexpr double kBias = (kIsWide ? 1023 : 127) + kLiftExponent<T>;

  static HWY_INLINE V all(double value) { return hn::Set(hn::DFromV<V>(), static_cast<T>(value)); }

  // It keeps NaN in x. Of two that do not compare, x86 gives the second, and Highway on Arm the
  // number.
  static HWY_INLINE V at_least(V floor, V x) {
    return HWY_ARCH_X86 ? hn::Max(floor, x) : hn::IfThenElse(hn::Lt(x, floor), floor, x);
  }

  // x - k ln 2. In float32 the low part is cut short, so that its multiples are exact too.
  static HWY_INLINE V reduced(V x, V k) {
    const V near = hn::NegMulAdd(k, all(Constants::kLn2High), x);
    if constexpr (kIsWide) return hn::Sub(near, hn::Mul(k, all(Constants::kLn2Low)));
    return hn::NegMulAdd(k, all(0x1.7f7cp-20), near);
  }

  V shift_, rounder_, rest_, floor_;
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
