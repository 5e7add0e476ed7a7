// Which elements count, and how much: one type for each cpu::Gate.
//
//   value(e)        the number in an element
//   admit(e, term)  zero for an element that is left out, whatever the term is
//   weigh(e, term)  the term times the element's weight
//   weight(e)       zero for an element that is left out
#pragma once

#include "reduce/kernels/forms/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

struct OpenGate {
  using Partner = void;
  template <class X>
  static HWY_INLINE X value(X x) {
    return x;
  }
  template <class X, class V>
  static HWY_INLINE V admit(X, V term) {
    return term;
  }
  template <class X, class V>
  static HWY_INLINE V weigh(X, V term) {
    return term;
  }
};

struct NumbersGate : OpenGate {
  template <class V>
  static HWY_INLINE V admit(V x, V term) {
    return hn::IfThenElseZero(hn::Eq(x, x), term);
  }
  template <class V>
  static HWY_INLINE V weight(V x) {
    return admit(x, hn::Set(hn::DFromV<V>(), 1));
  }
};

struct MaskGate : OpenGate {
  using Partner = bool;
  template <class X, class M>
  static HWY_INLINE X value(Pair<X, M> e) {
    return e.x;
  }
  template <class V, class M>
  static HWY_INLINE V admit(Pair<V, M> e, V term) {
    return hn::IfThenZeroElse(e.y, term);
  }
  template <class V, class M>
  static HWY_INLINE V admit(Pair<V, Opposite<M>> e, V term) {
    return hn::IfThenElseZero(e.y.mask, term);
  }
  template <class V, class M>
  static HWY_INLINE V weight(Pair<V, M> e) {
    return admit(e, hn::Set(hn::DFromV<V>(), 1));
  }
};

struct WeightsGate {
  using Partner = double;
  template <class X, class V>
  static HWY_INLINE X value(Pair<X, V> e) {
    return e.x;
  }
  template <class X, class V>
  static HWY_INLINE V admit(Pair<X, V> e, V term) {
    return hn::IfThenZeroElse(hn::Eq(e.y, hn::Zero(hn::DFromV<V>())), term);
  }
  template <class X, class V>
  static HWY_INLINE V weigh(Pair<X, V> e, V term) {
    return hn::Mul(term, e.y);
  }
  template <class X, class V>
  static HWY_INLINE V weight(Pair<X, V> e) {
    return e.y;
  }
};

struct WeightedNumbersGate : WeightsGate {
  template <class V>
  static HWY_INLINE V admit(Pair<V, V> e, V term) {
    return WeightsGate::admit(Pair<V, V>{e.x, weight(e)}, term);
  }
  template <class V>
  static HWY_INLINE V weigh(Pair<V, V> e, V term) {
    return hn::Mul(term, weight(e));
  }
  template <class V>
  static HWY_INLINE V weight(Pair<V, V> e) {
    return NumbersGate::admit(e.x, e.y);
  }
};

// As terms: the parts of an element as its gate lets them in, and then its weight if kWeighs.
template <class Gate, bool kWeighs = false>
struct Gated {
  static constexpr bool kAddsOnMultipliers = true;
  template <class E>
  HWY_INLINE auto operator()(E e) const {
    const auto parts = parts_of(Gate::value(e));
    constexpr std::size_t kParts = std::tuple_size_v<decltype(parts)>;
    return array_from<kParts + (kWeighs ? 1 : 0)>([&](std::size_t i) TENFOLD_INLINED {
      if constexpr (kWeighs) {
        if (i == kParts) return Gate::weight(e);
      }
      return Gate::weigh(e, Gate::admit(e, parts[i]));
    });
  }
};

// The element itself.
using Value = Gated<OpenGate>;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
