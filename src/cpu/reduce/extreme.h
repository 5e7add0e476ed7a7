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

template <class T>
inline constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
template <>
inline constexpr int kFractionBits<Float16> = 10;
template <>
inline constexpr int kFractionBits<BFloat16> = 7;

template <class T, Want kWant>
struct Ranking {
  using Rank = hwy::SignedFromSize<sizeof(T)>;
  static constexpr bool kIsFloat = !std::is_integral_v<T>;
  static constexpr Rank kSignBit = std::numeric_limits<Rank>::min();
  static constexpr Rank kOtherBits = std::numeric_limits<Rank>::max();
  static constexpr auto kFraction =
      static_cast<Rank>(kIsFloat ? (std::uint64_t{1} << kFractionBits<T>)-1 : 0);

  // For a float: negate it if the least is wanted, and invert a negative one's magnitude bits. The
  // order is then -NaN, -inf, ..., -0, +0, ..., inf, NaN. Subtracting the number of negative NaNs
  // wraps those round to the top.
  template <class V>
  HWY_INLINE V operator()(V bits) const {
    if constexpr (kIsFloat) {
      return hn::Sub(invert_negatives(flip(bits)), hn::Set(hn::DFromV<V>(), kFraction));
    } else {
      return flip(bits);
    }
  }

  template <class V>
  static HWY_INLINE V bits_of(V rank) {
    if constexpr (kIsFloat) {
      return flip(invert_negatives(hn::Add(rank, hn::Set(hn::DFromV<V>(), kFraction))));
    } else {
      return flip(rank);
    }
  }

  // The lowest rank that the arg forms count as equal: all NaNs tie, and so do the zeros.
  template <class V>
  static HWY_INLINE V lowest_tie(V rank) {
    if constexpr (kIsFloat) {
      const hn::DFromV<V> d;
      const V lowest_nan = hn::Set(d, static_cast<Rank>(kOtherBits - 2 * kFraction + 1));
      const auto is_upper_zero = hn::Eq(rank, hn::Set(d, static_cast<Rank>(-kFraction)));
      return hn::Add(hn::Min(rank, lowest_nan), hn::VecFromMask(d, is_upper_zero));
    } else {
      return rank;
    }
  }

 private:
  template <class V>
  static HWY_INLINE V flip(V bits) {
    constexpr Rank kToSigned = std::is_unsigned_v<T> ? kSignBit : 0;
    constexpr Rank kReverse = kWant == Want::kGreatest ? 0 : (kIsFloat ? kSignBit : -1);
    constexpr auto kFlip = static_cast<Rank>(kToSigned ^ kReverse);
    return kFlip == 0 ? bits : hn::Xor(bits, hn::Set(hn::DFromV<V>(), kFlip));
  }

  template <class V>
  static HWY_INLINE V invert_negatives(V bits) {
    return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(hn::DFromV<V>(), kOtherBits)));
  }
};

// Its own finisher.
template <class T, Want kWant>
struct Extreme : Policy<T, hwy::SignedFromSize<sizeof(T)>, hwy::SignedFromSize<sizeof(T)>, 1>,
                 Folding<Greatest, Ranking<T, kWant>> {
  using Result = T;
  using Order = Ranking<T, kWant>;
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
  static HWY_INLINE void finish(D, const State<D>& state, std::int64_t, std::byte* out) {
    store(Order::bits_of(state[0]), out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
