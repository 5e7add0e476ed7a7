// Addition that loses nothing.
#pragma once

#include <array>

#include "simd/target.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Knuth's two-sum: the rounded sum, and exactly what the rounding lost.
template <class V>
HWY_INLINE std::array<V, 2> two_sum(V a, V b) {
  const V sum = hn::Add(a, b);
  const V b_taken = hn::Sub(sum, a);
  return {sum, hn::Add(hn::Sub(a, hn::Sub(sum, b_taken)), hn::Sub(b, b_taken))};
}

// What an infinite total has lost is NaN, and is then ignored.
template <class V>
HWY_INLINE V zero_if_nan(V lost) {
  return hn::IfThenElseZero(hn::Eq(lost, lost), lost);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
