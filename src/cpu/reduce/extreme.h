// Minima and maxima.
//
// Every element maps to a signed integer of its own width, its rank, such that the wanted element
// has the greatest. Integer instructions then serve all types alike, 16-bit floats included, and
// agree about NaN and signed zeros on every instruction set.
#pragma once

#include <limits>

#include "cpu/reduce/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

enum class Want { kLeast, kGreatest };
enum class Nan { kWins, kLoses };

template <class T>
inline constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
template <>
inline constexpr int kFractionBits<Float16> = 10;
template <>
inline constexpr int kFractionBits<BFloat16> = 7;

template <class T, Want kWant, Nan kNan = Nan::kWins>
struct Ranking {
  using Rank = hwy::SignedFromSize<sizeof(T)>;
  static constexpr bool kIsFloat = !std::is_integral_v<T>;
  static constexpr Rank kSignBit = std::numeric_limits<Rank>::min();
  static constexpr Rank kOtherBits = std::numeric_limits<Rank>::max();
  static constexpr auto kFraction =
      static_cast<Rank>(kIsFloat ? (std::uint64_t{1} << kFractionBits<T>)-1 : 0);
  static constexpr auto kTurn = static_cast<Rank>(kNan == Nan::kWins ? -kFraction : kFraction);

  // For a float: negate it if the least is wanted, and invert a negative one's magnitude bits. The
  // order is then -NaN, -inf, ..., -0, +0, ..., inf, NaN. Subtracting the number of negative NaNs
  // wraps those round to the top; adding it wraps the others round to the bottom.
  template <class V>
  HWY_INLINE V operator()(V bits) const {
    if constexpr (kIsFloat) {
      return hn::Add(invert_negatives(flip(bits)), hn::Set(hn::DFromV<V>(), kTurn));
    } else {
      return flip(bits);
    }
  }

  template <class V>
  static HWY_INLINE V bits_of(V rank) {
    if constexpr (kIsFloat) {
      return flip(invert_negatives(hn::Sub(rank, hn::Set(hn::DFromV<V>(), kTurn))));
    } else {
      return flip(rank);
    }
  }

  // The lowest rank that the arg forms count as equal: the zeros tie, and so do NaNs that win.
  template <class V>
  static HWY_INLINE V lowest_tie(V rank) {
    if constexpr (kIsFloat) {
      const hn::DFromV<V> d;
      const V lowest_nan = hn::Set(d, static_cast<Rank>(kOtherBits - 2 * kFraction + 1));
      const auto is_upper_zero = hn::Eq(rank, hn::Set(d, kTurn));
      return hn::Add(kNan == Nan::kWins ? hn::Min(rank, lowest_nan) : rank, hn::VecFromMask(d, is_upper_zero));
    } else {
      return rank;
    }
  }

   // Its own inverse.
  template <class V>
  static HWY_INLINE V invert_negatives(V bits) {
    return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(hn::DFromV<V>(), kOtherBits)));
  }

 private:
template <class V>
  static HWY_INLINE V flip(V bits) {
    constexpr Rank kToSigned = std::is_unsigned_v<T> ? kSignBit : 0;
    constexpr Rank kReverse = kWant == Want::kGreatest ? 0 : (kIsFloat ? kSignBit : -1);
    constexpr auto kFlip = static_cast<Rank>(kToSigned ^ kReverse);
    return kFlip == 0 ? bits : hn::Xor(bits, hn::Set(hn::DFromV<V>(), kFlip));
  }
};

// Its own finisher.
template <class T, Want kWant, Nan kNan = Nan::kWins>
struct Extreme : Policy<T, hwy::SignedFromSize<sizeof(T)>, hwy::SignedFromSize<sizeof(T)>, 1>,
                 Folding<Greatest, Ranking<T, kWant, kNan>> {
  using Result = T;
  using Order = Ranking<T, kWant, kNan>;
  template <class D>
  using State = std::array<hn::Vec<D>, 1>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {Greatest::identity(d)};
  }
  template <class D>
  static HWY_INLINE State<D> seed(D d, const std::byte* value) {
    return {Order()(hn::Set(d, read<typename Order::Rank>(value)))};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    into.add(typename Block::Tag(), draft);
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    return {hn::Max(a[0], b[0])};
  }
  template <class D>
  static HWY_INLINE void finish(D, const State<D>& state, const Finishing&, std::byte* out) {
    store(Order::bits_of(state[0]), out);
  }
};

// Both ends of the signed integers.
struct Span {
  static constexpr bool kWhole = true;
  template <class D>
  static HWY_INLINE std::array<hn::Vec<D>, 2> identity(D d) {
    return {hn::Set(d, hwy::LimitsMax<hn::TFromD<D>>()), Greatest::identity(d)};
  }
  template <class V>
  static HWY_INLINE std::array<V, 2> combine(const std::array<V, 2>& a, const std::array<V, 2>& b) {
    return {hn::Min(a[0], b[0]), hn::Max(a[1], b[1])};
  }
};

template <class T>
struct InTotalOrder {
  template <class V>
  HWY_INLINE std::array<V, 2> operator()(V bits) const {
    const V key = Ranking<T, Want::kGreatest>::invert_negatives(bits);
    return {key, key};
  }
};

// The minimum and the maximum of floats, for the price of one: both are among the two ends of the
// order from -NaN to NaN.
template <class T>
struct Range : Policy<T, hwy::SignedFromSize<sizeof(T)>, hwy::SignedFromSize<sizeof(T)>, 2>,
               Folding<Span, InTotalOrder<T>> {
  static constexpr std::size_t kRowTerms = 2;
  template <class D>
  using State = std::array<hn::Vec<D>, 2>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return Span::identity(d);
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    into.add(typename Block::Tag(), draft);
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    return Span::combine(a, b);
  }
};

template <class T, Want kWant>
struct EndOfRange {
  using Result = T;
  using Order = Ranking<T, kWant>;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, const Finishing&, std::byte* out) {
    store(Order::bits_of(hn::Max(Order()(Order::invert_negatives(state[0])),
                                 Order()(Order::invert_negatives(state[1])))),
          out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
