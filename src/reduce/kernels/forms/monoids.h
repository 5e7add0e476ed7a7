// Ways to combine the terms of a draft.
//
// A monoid has identity(d) and combine(a, b) for single vectors, and is then applied to each term.
// Or it says kWhole, and has them for the whole array of terms.
#pragma once

#include <array>

#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

struct FromZero {
  template <class D>
  static HWY_INLINE hn::Vec<D> identity(D d) {
    return hn::Zero(d);
  }
};

struct Plus : FromZero {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Add(a, b);
  }
};

struct Times {
  template <class D>
  static HWY_INLINE hn::Vec<D> identity(D d) {
    return hn::Set(d, 1);
  }
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Mul(a, b);
  }
};

// For integer lanes only: Highway's Max treats NaN differently on each instruction set.
struct Greatest {
  template <class D>
  static HWY_INLINE hn::Vec<D> identity(D d) {
    return hn::Set(d, hwy::LimitsMin<hn::TFromD<D>>());
  }
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Max(a, b);
  }
};

template <class Monoid, std::size_t kCount, class D>
HWY_INLINE std::array<hn::Vec<D>, kCount> identities(D d) {
  if constexpr (requires { Monoid::kWhole; }) {
    return Monoid::identity(d);
  } else {
    return array_from<kCount>([d](std::size_t) TENFOLD_INLINED { return Monoid::identity(d); });
  }
}

template <class Monoid, class V, std::size_t kCount>
HWY_INLINE std::array<V, kCount> combine(const std::array<V, kCount>& a,
                                         const std::array<V, kCount>& b) {
  if constexpr (requires { Monoid::kWhole; }) {
    return Monoid::combine(a, b);
  } else {
    return array_from<kCount>([&](std::size_t i)
                                  TENFOLD_INLINED { return Monoid::combine(a[i], b[i]); });
  }
}

// a + b. AMD cores widen floats on their adders and leave the multipliers idle, so this adds there:
// b * 1 + a has the same bits, fused or not.
template <class V>
HWY_INLINE V add_on_multipliers(V a, V b) {
  if constexpr (HWY_TARGET == HWY_AVX2 && std::is_floating_point_v<hn::TFromV<V>>) {
    return hn::MulAdd(b, hn::Set(hn::DFromV<V>(), 1), a);
  } else {
    return hn::Add(a, b);
  }
}

// A monoid may first lift a term into wider lanes.
template <class Monoid, class Terms>
HWY_INLINE auto lifted(const Terms& terms) {
  if constexpr (requires { Monoid::lift(terms[0]); }) {
    return std::array{Monoid::lift(terms[0])};
  } else {
    return terms;
  }
}

// Combines the terms map(x, parameters...) into the totals of an inner loop. A map may have add_to,
// a quicker way to the same bits: an exact product is added alike whether or not the CPU fuses.
template <class Monoid, class V, std::size_t kCount, class Map, class X, class... Parameters>
HWY_INLINE std::array<V, kCount> take_in(const std::array<V, kCount>& totals, const Map& map, X x,
                                         Parameters... parameters) {
  if constexpr (requires { Map::add_to(totals, x); }) {
    return Map::add_to(totals, x);
  } else if constexpr (std::is_same_v<Monoid, Plus> && requires { Map::kAddsOnMultipliers; }) {
    const auto terms = map(x, parameters...);
    return array_from<kCount>([&](std::size_t i) TENFOLD_INLINED {
      // Three terms would crowd the multipliers in turn.
      return kCount > 2 && i == 0 ? hn::Add(totals[i], terms[i])
                                  : add_on_multipliers(totals[i], terms[i]);
    });
  } else {
    return combine<Monoid>(totals, lifted<Monoid>(parts_of(map(x, parameters...))));
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
