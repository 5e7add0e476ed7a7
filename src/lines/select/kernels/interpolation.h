// A point between two float64, with one rounding that matters and no overflow.
//
// The distance and the fraction are each cut into halves, so that the larger part of their product
// is exact without a fused multiply-add. What is rounded on the way is below 2^-76 of that product.
#pragma once

#include <limits>

#include "lines/select/kernels/kernels.h"
#include "simd/memory.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// It starts from the nearer of the two.
template <class V>
HWY_INLINE V between(V lower, V upper, V given) {
  const hn::DFromV<V> d;
  const auto turns = hn::Gt(given, hn::Set(d, 0.5));
  const V a = hn::IfThenElse(turns, upper, lower);
  const V b = hn::IfThenElse(turns, lower, upper);
  const V fraction = hn::IfThenElse(turns, hn::Sub(hn::Set(d, 1), given), given);
  const auto upper_half = [d](V x) TENFOLD_INLINED {
    return hn::And(x, hn::BitCast(d, hn::Set(hn::RebindToSigned<decltype(d)>(), -(1LL << 27))));
  };
  const auto [distance, lost] = two_sum(b, hn::Neg(a));
  const V most = upper_half(distance);
  const V share = upper_half(fraction);
  const V rest = hn::Add(hn::Mul(most, hn::Sub(fraction, share)),
                         hn::Mul(hn::Add(hn::Sub(distance, most), lost), fraction));
  const auto [sum, error] = two_sum(a, hn::Mul(most, share));
  return hn::Add(sum, hn::Add(error, rest));
}

// Calls inner(a, b, fraction) on pairs that are scaled so that their distance is finite.
template <class Inner>
HWY_INLINE void interpolate_by(const Neighbours pairs, const Inner& inner) {
  const Full<double> d;
  const auto one = hn::Set(d, 1);
  for (std::int64_t i = 0; i < pairs.count; i += kLanes<Full<double>>) {
    const auto a = hn::LoadU(d, pairs.lower + i);
    const auto b = hn::LoadU(d, pairs.upper + i);
    const auto fraction =
        pairs.fractions != nullptr ? hn::LoadU(d, pairs.fractions + i) : hn::Set(d, pairs.fraction);
    const auto size = hn::Add(hn::Abs(a), hn::Abs(b));
    const auto is_plain = hn::Lt(size, hn::Set(d, 0x1p1022));
    auto result = inner(a, b, fraction);
    if (HWY_UNLIKELY(!hn::AllTrue(d, is_plain))) {
      const auto down = hn::Set(d, 0.125);
      const auto scaled =
          hn::Mul(inner(hn::Mul(a, down), hn::Mul(b, down), fraction), hn::Div(one, down));
      // An infinite neighbour gives itself, and two opposite ones give NaN.
      const auto sum = hn::Add(a, b);
      const auto endless = hn::IfThenElse(hn::Eq(sum, sum), sum,
                                          hn::Set(d, std::numeric_limits<double>::quiet_NaN()));
      const auto is_finite = hn::And(hn::IsFinite(a), hn::IsFinite(b));
      result = hn::IfThenElse(is_plain, result, hn::IfThenElse(is_finite, scaled, endless));
    }
    // Among subnormals, the roundings could carry it past a neighbour.
    result = hn::IfThenElse(hn::Ge(result, b), b, result);
    const auto is_lower = hn::Or(hn::Le(result, a), hn::Eq(fraction, hn::Zero(d)));
    hn::StoreU(hn::IfThenElse(is_lower, a, result), d, pairs.lower + i);
  }
}

inline void interpolate(const Neighbours& pairs) {
  if (pairs.fractions != nullptr) {
    return interpolate_by(pairs, [](auto a, auto b, auto fraction) TENFOLD_INLINED {
      const auto is_half = hn::Eq(fraction, hn::Set(Full<double>(), 0.5));
      const auto middle = hn::Mul(hn::Add(a, b), fraction);
      // Medians have no other fractions. The caller replaces the lanes whose fraction is zero.
      if (hn::AllTrue(Full<double>(), hn::Or(is_half, hn::Eq(fraction, hn::Zero(Full<double>())))))
        return middle;
      return hn::IfThenElse(is_half, middle, between(a, b, fraction));
    });
  }
  if (pairs.fraction != 0.5) {
    return interpolate_by(pairs, [](auto a, auto b, auto fraction)
                                     TENFOLD_INLINED { return between(a, b, fraction); });
  }
  interpolate_by(pairs, [](auto a, auto b, auto half)
                            TENFOLD_INLINED { return hn::Mul(hn::Add(a, b), half); });
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
