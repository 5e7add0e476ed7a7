// Minima and maxima.
//
// Every element maps to a signed integer of its own width, its rank, such that the wanted element
// has the greatest. Integer instructions then serve all types alike, 16-bit floats included, and
// agree about NaN and signed zeros on every instruction set. Minima and unsigned types only flip
// some bits first, so they share the loops of a signed maximum.
#pragma once

#include <limits>

#include "reduce/kernels/forms/row_block.h"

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

template <class T>
using RankOf = hwy::SignedFromSize<sizeof(T)>;

// The type whose maximum has the loops for T's extremes, and the bits to flip for them.
template <class T>
using Signed = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, RankOf<T>, T>;

template <class T, Want kWant>
inline constexpr auto kFlipFor = [] {
  constexpr RankOf<T> kSignBit = std::numeric_limits<RankOf<T>>::min();
  constexpr RankOf<T> kReverse = std::is_integral_v<T> ? -1 : kSignBit;
  return static_cast<RankOf<T>>((std::is_unsigned_v<T> ? kSignBit : 0) ^
                                (kWant == Want::kLeast ? kReverse : 0));
}();

template <class T, Nan kNan = Nan::kWins>
struct Ranking {
  using Rank = RankOf<T>;
  static constexpr bool kIsFloat = !std::is_integral_v<T>;
  static constexpr Rank kSignBit = std::numeric_limits<Rank>::min();
  static constexpr Rank kOtherBits = std::numeric_limits<Rank>::max();
  static constexpr auto kFraction =
      static_cast<Rank>(kIsFloat ? (std::uint64_t{1} << kFractionBits<T>)-1 : 0);
  static constexpr auto kTurn = static_cast<Rank>(kNan == Nan::kWins ? -kFraction : kFraction);

  // For a float: invert a negative one's magnitude bits. The order is then -NaN, -inf, ..., -0, +0,
  // ..., inf, NaN. Subtracting the number of negative NaNs wraps those round to the top; adding it
  // wraps the others round to the bottom.
  template <class V>
  HWY_INLINE V operator()(V bits) const {
    if constexpr (kIsFloat) {
      return hn::Add(invert_negatives(bits), hn::Set(hn::DFromV<V>(), kTurn));
    } else {
      return bits;
    }
  }

  template <class V>
  static HWY_INLINE V bits_of(V rank) {
    if constexpr (kIsFloat) {
      return invert_negatives(hn::Sub(rank, hn::Set(hn::DFromV<V>(), kTurn)));
    } else {
      return rank;
    }
  }

  // The lowest rank that the arg forms count as equal: the zeros tie, and so do NaNs that win.
  template <class V>
  static HWY_INLINE V lowest_tie(V rank) {
    if constexpr (kIsFloat) {
      const hn::DFromV<V> d;
      const V lowest_nan = hn::Set(d, static_cast<Rank>(kOtherBits - 2 * kFraction + 1));
      const auto is_upper_zero = hn::Eq(rank, hn::Set(d, kTurn));
      return hn::Add(kNan == Nan::kWins ? hn::Min(rank, lowest_nan) : rank,
                     hn::VecFromMask(d, is_upper_zero));
    } else {
      return rank;
    }
  }

  // Its own inverse.
  template <class V>
  static HWY_INLINE V invert_negatives(V bits) {
    return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(hn::DFromV<V>(), kOtherBits)));
  }
};

// Three elements among which the least and the greatest float are. That takes fewer instructions
// than ranking each, at the widths at which unsigned lanes have a Min and a Max. Of the bits as
// they are, the greatest signed is the top if any float is positive, the greatest unsigned is the
// bottom if any is negative, and the least unsigned stands in for either.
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
    return {in_one_register(hn::Max(a[0], b[0])),
            in_one_register(hn::BitCast(d, hn::Max(hn::BitCast(du, a[1]), hn::BitCast(du, b[1])))),
            in_one_register(hn::BitCast(d, hn::Min(hn::BitCast(du, a[2]), hn::BitCast(du, b[2]))))};
  }
};

template <class T, Nan kNan>
inline constexpr bool kRanksOnlyEnds =
    !std::is_integral_v<T> && sizeof(T) < 8 && kNan == Nan::kWins;

// Those three for each row, of at least a cache line. Inlined, this would lose its totals to the
// stack.
template <class Rank, std::size_t kRows>
HWY_NOINLINE auto raw_ends(const std::array<const std::byte*, kRows> rows, std::int64_t bytes,
                           std::int64_t ahead) {
  const Full<Rank> d;
  auto ends = array_from<kRows>([d](std::size_t) TENFOLD_INLINED { return RawEnds::identity(d); });
  for (std::int64_t next = 0; next < bytes; next += kCacheLine) {
    const std::int64_t at = std::min(next, bytes - kCacheLine);
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kRows; ++row) {
      prefetch(rows[row], at + ahead);
      TENFOLD_UNROLL
      for (std::int64_t lane = 0; lane < kCacheLine; lane += HWY_MAX_BYTES)
        ends[row] = RawEnds::combine(ends[row], RawEnds()(load(d, rows[row] + at + lane)));
    }
  }
  return fold_each<RawEnds>(array_from<kRows>(
      [&](std::size_t row) TENFOLD_INLINED { return fold_lanes<RawEnds, kRows>(ends[row]); }));
}

// The greatest rank in each row of a block.
template <class T, Nan kNan, class Block>
HWY_INLINE auto best_rank(const Block& block) {
  const Ranking<T, kNan> rank;
  if constexpr (kRanksOnlyEnds<T, kNan>) {
    constexpr std::int64_t kLeastBytes = 512;  // to repay folding three terms
    if (block.count >= kLeastBytes / kBytes<T>) {
      // The same three serve either end, so only they are flipped.
      constexpr std::size_t kRows = kLanes<typename Block::Tag>;
      const auto ends = raw_ends<RankOf<T>>(
          array_from<kRows>([&](std::size_t row) TENFOLD_INLINED { return block.rows[row].data; }),
          block.count * kBytes<T>, block.reader.ahead(kRows).data);
      const auto rank_of = [&](std::size_t i)
                               TENFOLD_INLINED { return rank(block.reader.flipped(ends[i])); };
      return hn::Max(hn::Max(rank_of(0), rank_of(1)), rank_of(2));
    }
  }
  return block.template reduce<Greatest>(rank)[0];
}

template <class T, Nan kNan = Nan::kWins>
struct Extreme : OneSlot<T, RankOf<T>, RankOf<T>, Greatest, Ranking<T, kNan>> {
  static constexpr bool kFlips = true;

  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into) {
    return std::array{best_rank<T, kNan>(block)};
  }

  template <class V>
  static HWY_INLINE V seed(V bits) {
    return Ranking<T, kNan>()(bits);
  }
};

template <class T, Want kWant, Nan kNan = Nan::kWins>
struct ValueOfRank {
  using Result = T;
  static constexpr RankOf<T> kFlip = kFlipFor<T, kWant>;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing&, std::byte* out) {
    store(hn::Xor(Ranking<T, kNan>::bits_of(state[0]), hn::Set(d, kFlip)), out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
