// Sums and means of only some elements, of weighted ones, and of products.
#pragma once

#include "reduce/kernels/policies/unbounded_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// The parts of an element as its gate lets them in, and then its weight if kWeighs.
template <class T, class Gate, bool kWeighs>
struct GatedTerms {
  static constexpr bool kAddsOnMultipliers = true;
  static constexpr std::size_t kCount = kPartsOf<T> + (kWeighs ? 1 : 0);
  template <class E>
  HWY_INLINE auto operator()(E e) const {
    const auto parts = parts_of(Gate::value(e));
    return array_from<kCount>([&](std::size_t i) TENFOLD_INLINED {
      if constexpr (kWeighs) {
        if (i == kPartsOf<T>) return Gate::weight(e);
      }
      return Gate::weigh(e, Gate::admit(e, parts[i]));
    });
  }
};

template <class T, class Gate, bool kWeighs>
using GatedSum =
    FloatSum<T, GatedTerms<T, Gate, kWeighs>, GatedTerms<T, Gate, kWeighs>::kCount, Gate>;

template <bool kConjugatesPartner>
struct PairProduct {
  template <class V>
  HWY_INLINE V operator()(Pair<V, V> e) const {
    return hn::Mul(e.x, e.y);
  }
  template <class V>
  HWY_INLINE std::array<V, 2> operator()(Pair<Parts<V>, Parts<V>> e) const {
    const V re_re = hn::Mul(e.x.re, e.y.re);
    const V im_im = hn::Mul(e.x.im, e.y.im);
    const V re_im = hn::Mul(e.x.re, e.y.im);
    const V im_re = hn::Mul(e.x.im, e.y.re);
    if constexpr (kConjugatesPartner) {
      return {hn::Add(re_re, im_im), hn::Sub(im_re, re_im)};
    } else {
      return {hn::Sub(re_re, im_im), hn::Add(im_re, re_im)};
    }
  }
};

// Of two float32 that were widened to float64.
struct ExactPairProduct : PairProduct<false> {
  static constexpr bool kHasOwnStep = true;
  template <class V>
  static HWY_INLINE std::array<V, 1> add_to(const std::array<V, 1>& total, Pair<V, V> e) {
    return {hn::MulAdd(e.x, e.y, total[0])};
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
