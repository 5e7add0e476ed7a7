// The minimum and the maximum, for the price of one.
//
// Those of floats are among the two ends of the order from -NaN to NaN. A state keeps both ends as
// signed integers of the same order, their keys.
#pragma once

#include "reduce/kernels/policies/extreme.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Those two ends. Unsigned integers come with their sign bit flipped.
template <class T>
struct OrderedEnds {
  static constexpr bool kWhole = true;
  template <class D>
  static HWY_INLINE std::array<hn::Vec<D>, 2> identity(D d) {
    return {hn::Set(d, hwy::LimitsMax<hn::TFromD<D>>()), Greatest::identity(d)};
  }
  template <class V>
  HWY_INLINE std::array<V, 2> operator()(V bits) const {
    const V key = std::is_integral_v<T> ? bits : Ranking<T>::invert_negatives(bits);
    return {key, key};
  }
  // With a mask, which marks the lanes to leave out.
  template <class V, class M>
  HWY_INLINE std::array<V, 2> operator()(Pair<V, M> e) const {
    const auto nothing = identity(hn::DFromV<V>());
    const V key = (*this)(e.x)[0];
    return {hn::IfThenElse(e.y, nothing[0], key), hn::IfThenElse(e.y, nothing[1], key)};
  }
  template <class V>
  static HWY_INLINE std::array<V, 2> combine(const std::array<V, 2>& a, const std::array<V, 2>& b) {
    return {hn::Min(a[0], b[0]), hn::Max(a[1], b[1])};
  }
};

// A state is the least key and the greatest. A partner is a mask.
template <class T, class PartnerType = void,
          class Ends = std::conditional_t<std::is_same_v<T, float> && std::is_void_v<PartnerType>,
                                          RawEnds, OrderedEnds<T>>>
struct Range : Policy<T, RankOf<T>, RankOf<T>, 2>, Folding<Ends, Ends> {
  using Partner = PartnerType;
  static constexpr std::size_t kRowTerms = std::is_same_v<Ends, RawEnds> ? 3 : 2;
  static constexpr bool kIsRare = std::is_integral_v<T> || !std::is_void_v<Partner>;
  static constexpr bool kFlips = std::is_integral_v<T>;

  template <class D>
  static HWY_INLINE Vectors<D, 2> identity(D d) {
    return OrderedEnds<T>::identity(d);
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    const typename Block::Tag d;
    if constexpr (std::is_same_v<Ends, RawEnds>) {
      const OrderedEnds<T> keys;
      into.add(d, merge(d, merge(d, keys(draft[0]), keys(draft[1])), keys(draft[2])));
    } else {
      into.add(d, draft);
    }
  }
  template <class D>
  static HWY_INLINE Vectors<D, 2> merge(D, const Vectors<D, 2>& a, const Vectors<D, 2>& b) {
    return OrderedEnds<T>::combine(a, b);
  }
};

template <class T, Want kWant>
struct EndOfRange {
  using Result = T;
  static constexpr RankOf<T> kFlip = kFlipFor<T, Want::kGreatest>;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    if constexpr (std::is_integral_v<T>)
      return store(hn::Xor(state[kWant == Want::kLeast ? 0 : 1], hn::Set(d, kFlip)), out);
    const auto rank = [d](auto key) TENFOLD_INLINED {
      return Ranking<T>()(
          hn::Xor(Ranking<T>::invert_negatives(key), hn::Set(d, kFlipFor<T, kWant>)));
    };
    ValueOfRank<T, kWant>::finish(d, std::array{hn::Max(rank(state[0]), rank(state[1]))}, how, out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
