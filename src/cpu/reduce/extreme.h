// Minima, maxima and where they are.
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
struct Extreme : Policy<T, hwy::SignedFromSize<sizeof(T)>, hwy::SignedFromSize<sizeof(T)>, 1> {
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
  template <class Block, class Into>
  static HWY_INLINE void absorb(const Block& block, Into into) {
    into.add(typename Block::Tag(), {block.template reduce<Greatest>(Order())});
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

// The state is the best rank and its key. A block is searched for the key only if it might win.
template <class T, Want kWant>
struct ArgExtreme : Policy<T, hwy::SignedFromSize<sizeof(T)>, std::int64_t, 2> {
  static constexpr bool kKeyed = true;
  using Order = Ranking<T, kWant>;
  template <class D>
  using State = std::array<hn::Vec<D>, 2>;

  // The key loses every tie, yet leaves room to be shifted.
  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {Greatest::identity(d), hn::Set(d, std::int64_t{1} << 62)};
  }

  template <class Block, class Into>
  static HWY_INLINE void absorb(const Block& block, Into into) {
    const auto best = Order::lowest_tie(block.template reduce<Greatest>(Order()));
    if (!into.empty && !might_win(block, best, into)) return;
    const auto wanted = block.spread(best);
    const auto index =
        block.find([&](auto x) HWY_ATTR { return hn::Not(hn::Lt(Order()(x), wanted)); });

    if constexpr (Block::kAlongRow) {
      const Single<std::int64_t> d;
      into.add(d, {widen(d, best), hn::Set(d, block.key + index * block.key_step)});
    } else {
      alignas(HWY_MAX_BYTES) std::array<std::byte, HWY_MAX_BYTES> ranks;
      store(best, ranks.data());
      for_each_widened<std::int64_t>(index, [&](auto d, std::int64_t lane, auto row) HWY_ATTR {
        const auto rank = load_as<typename Order::Rank>(d, ranks.data() + lane * kBytes<T>);
        const auto steps = block.key_step == 1 ? row : hn::Mul(row, hn::Set(d, block.key_step));
        into.at(lane).add(d, {rank, hn::Add(hn::Set(d, block.key), steps)});
      });
    }
  }

  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    const auto b_wins = beats<D>(b, a);
    return {hn::IfThenElse(b_wins, b[0], a[0]), hn::IfThenElse(b_wins, b[1], a[1])};
  }
  template <class D>
  static HWY_INLINE State<D> shift(D d, const State<D>& state, std::int64_t key) {
    return {state[0], hn::Add(state[1], hn::Set(d, key))};
  }

 private:
  template <class D>
  static HWY_INLINE hn::Mask<D> beats(const State<D>& a, const State<D>& b) {
    return hn::Or(hn::Gt(a[0], b[0]), hn::And(hn::Eq(a[0], b[0]), hn::Lt(a[1], b[1])));
  }

  template <class Block, class V, class Into>
  static HWY_INLINE bool might_win(const Block& block, V best, Into into) {
    using D = std::conditional_t<Block::kAlongRow, Single<std::int64_t>, Full<std::int64_t>>;
    const std::int64_t lowest_key =
        block.key + std::min<std::int64_t>(block.key_step, 0) * (block.count - 1);
    auto wins = hn::FirstN(D(), 0);
    for_each_widened<std::int64_t>(best, [&](D d, std::int64_t lane, auto rank) HWY_ATTR {
      wins = hn::Or(wins, beats<D>({rank, hn::Set(d, lowest_key)}, into.at(lane).get(d)));
    });
    return !hn::AllFalse(D(), wins);
  }
};

// Keys are indices, negated if the last of equals is wanted.
struct IndexOfKey {
  using Result = std::int64_t;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, std::int64_t, std::byte* out) {
    store(hn::Abs(state[1]), out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
