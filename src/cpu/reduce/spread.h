// Variances and standard deviations, from moments or from distances to a given mean.
#pragma once

#include <limits>

#include "cpu/reduce/float_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Divides a sum of squares by the degrees of freedom, as NumPy does where there are none.
template <class V>
HWY_INLINE V per_degree_of_freedom(V squares, V weight, const Finishing& how) {
  const hn::DFromV<V> d;
  const V nan = hn::Set(d, std::numeric_limits<double>::quiet_NaN());
  const V freedom = hn::Sub(weight, hn::Set(d, how.ddof));
  const V divisor =
      hn::IfThenElse(hn::Gt(freedom, hn::Zero(d)), freedom, how.needs_freedom ? nan : hn::Zero(d));
  const V variance = hn::IfThenElse(hn::IsInf(weight), nan, hn::Div(squares, divisor));
  return hn::IfThenElse(hn::Gt(weight, hn::Zero(d)), variance, nan);
}

// Finishes the states of variance.h.
template <class T, bool kRoot>
struct Spread {
  using Result = double;
  template <class D, class V, std::size_t kSlots>
  static HWY_INLINE void finish(D, const std::array<V, kSlots>& state, const Finishing& how,
                                std::byte* out) {
    const auto total = [&](std::size_t i) TENFOLD_INLINED {
      return InDoubles<T, 1>::kNoSpareBits ? compensated_total(state[i], state[kSlots - 2 + i])
                                           : state[i];
    };
    const V variance = per_degree_of_freedom(total(1), total(0), how);
    store(kRoot ? hn::Sqrt(variance) : variance, out);
  }
};

// For a mean that the caller gives, as the partner.
struct SquaredDistance {
  template <class V>
  HWY_INLINE V operator()(Pair<V, V> e) const {
    return Square()(hn::Sub(e.x, e.y));
  }
  template <class V>
  HWY_INLINE V operator()(Pair<Parts<V>, Parts<V>> e) const {
    return Square()(Parts<V>{hn::Sub(e.x.re, e.y.re), hn::Sub(e.x.im, e.y.im)});
  }
};

struct DividedByFreedom {
  template <class V, class State>
  static HWY_INLINE V apply(V total, const State&, const Finishing& how) {
    return per_degree_of_freedom(total, counts_of(hn::DFromV<V>(), how), how);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
