// The minimum and the maximum of floats, for the price of one.
//
// Both are among the two ends of the order from -NaN to NaN, which a state keeps as signed
// integers.
#pragma once

#include "reduce/kernels/policies/extreme.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Those two ends.
template <class T>
struct OrderedEnds {
  static constexpr bool kWhole = true;
  template <class D>
  static HWY_INLINE std::array<hn::Vec<D>, 2> identity(D d) {
    return {hn::Set(d, hwy::LimitsMax<hn::TFromD<D>>()), Greatest::identity(d)};
  }
  template <class V>
  HWY_INLINE std::array<V, 2> operator()(V bits) const {
    const V key = Ranking<T>::invert_negatives(bits);
    return {key, key};
  }
  template <class V>
  static HWY_INLINE std::array<V, 2> combine(const std::array<V, 2>& a, const std::array<V, 2>& b) {
    return {hn::Min(a[0], b[0]), hn::Max(a[1], b[1])};
  }
  template <class V>
  static HWY_INLINE std::array<V, 2> ends(const std::array<V, 2>& draft) {
    return draft;
  }
};

// Cheaper where unsigned lanes have a Min and a Max. Of the bits as they are, the greatest signed
// is the top if any float is positive, the greatest unsigned is the bottom if any is negative, and
// the least unsigned stands in for either.
template <class T>
struct RawEnds {
  static constexpr bool kWhole = true;
  template <class D>
  static HWY_INLINE std::array<hn::Vec<D>, 3> identity(D d) {
    return {Greatest::identity(d), hn::Zero(d), hn::Set(d, -1)};
  }
  template <class V>
  HWY_INLINE std::array<V, 3> operator()(V bits) const {
    return {bits, bits, bits};
  }
  template <class V>
  static HWY_INLINE std::array<V, 3> combine(const std::array<V, 3>& a, const std::array<V, 3>& b) {
    const hn::DFromV<V> d;
    const hn::RebindToUnsigned<decltype(d)> du;
    return {hn::Max(a[0], b[0]),
            hn::BitCast(d, hn::Max(hn::BitCast(du, a[1]), hn::BitCast(du, b[1]))),
            hn::BitCast(d, hn::Min(hn::BitCast(du, a[2]), hn::BitCast(du, b[2])))};
  }
  template <class V>
  static HWY_INLINE std::array<V, 2> ends(const std::array<V, 3>& draft) {
    using Ends = OrderedEnds<T>;
    return Ends::combine(Ends::combine(Ends()(draft[0]), Ends()(draft[1])), Ends()(draft[2]));
  }
};

template <class T>
using EndsOf = std::conditional_t<sizeof(T) == 8, OrderedEnds<T>, RawEnds<T>>;

// A state of the two ends, for the order of T. A draft's `Ends` combine its `Terms`.
template <class T, class Ends, class Terms = Ends>
struct TwoEnds : Policy<Signed<T>, RankOf<T>, RankOf<T>, 2>, Folding<Ends, Terms> {
  template <class D>
  static HWY_INLINE Vectors<D, 2> identity(D d) {
    return OrderedEnds<T>::identity(d);
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    into.add(typename Block::Tag(), Ends::ends(draft));
  }
  template <class D>
  static HWY_INLINE Vectors<D, 2> merge(D, const Vectors<D, 2>& a, const Vectors<D, 2>& b) {
    return OrderedEnds<T>::combine(a, b);
  }
};

template <class T>
struct Range : TwoEnds<T, EndsOf<T>> {
  static constexpr std::size_t kRowTerms = 3;
};

template <class T, Want kWant>
struct EndOfRange {
  using Result = T;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    const auto rank = [d](auto key) TENFOLD_INLINED {
      return Ranking<T>()(
          hn::Xor(Ranking<T>::invert_negatives(key), hn::Set(d, kFlipFor<T, kWant>)));
    };
    ValueOfRank<T, kWant>::finish(d, std::array{hn::Max(rank(state[0]), rank(state[1]))}, how, out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
