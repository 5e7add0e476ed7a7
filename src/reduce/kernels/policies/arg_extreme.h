// Where the minima and maxima are. A state is the best rank (see extreme.h) and its key.
//
// Down columns, a draft follows the best element and its row by compare and blend. Along rows it is
// cheaper to find the best rank first, and to search for it only if it beats the state.
#pragma once

#include <algorithm>

#include "reduce/kernels/forms/state_ref.h"
#include "reduce/kernels/policies/extreme.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T, Nan kNan = Nan::kWins>
struct ArgExtreme : Policy<T, RankOf<T>, std::int64_t, 2> {
  static constexpr bool kFlips = true;
  static constexpr bool kKeyed = true;
  static constexpr bool kIsRare = std::is_integral_v<T>;
  static constexpr std::int64_t kRowBlock = 2048 / kBytes<T>;  // short, to keep searches short
  using Order = Ranking<T, kNan>;
  using Rank = typename Order::Rank;

  template <class D>
  static HWY_INLINE Vectors<D, 2> identity(D d) {
    return {Greatest::identity(d), hn::Set(d, kNoKey)};
  }
  template <class D>
  static HWY_INLINE Vectors<D, 2> merge(D, const Vectors<D, 2>& a, const Vectors<D, 2>& b) {
    const auto b_wins = beats<D>(b, a);
    return {hn::IfThenElse(b_wins, b[0], a[0]), hn::IfThenElse(b_wins, b[1], a[1])};
  }
  template <class D>
  static HWY_INLINE Vectors<D, 2> shift(D d, const Vectors<D, 2>& state, std::int64_t key) {
    return {state[0], hn::Add(state[1], hn::Set(d, key))};
  }

  // A screened element ranks lowest, so it can win only a tie among all. That belongs to the first
  // one that was kept.
  static void prefer_kept(States states, States kept, std::int64_t count) {
    const Full<std::int64_t> d;
    for (std::int64_t i = 0; i < count; i += kLanes<Full<std::int64_t>>) {
      const auto own = StateRef<ArgExtreme>(states, false).at(i);
      const auto state = own.get(d);
      const auto first = StateRef<ArgExtreme>(kept, false).at(i).get(d);
      const auto any =
          hn::Gt(first[0], hn::Set(d, kFlipFor<bool, Want::kGreatest>));  // false's rank
      own.set(std::array{hn::IfThenElse(any, state[0], identity(d)[0]),
                         hn::IfThenElse(any, hn::Max(state[1], first[1]), identity(d)[1])});
    }
  }

  template <class V, class Into>
  static HWY_INLINE std::array<V, 2> begin(V x, Into) {
    return {kComparesFloats ? x : tied_rank(x), hn::Zero(hn::DFromV<V>())};
  }
  template <class V>
  static HWY_INLINE std::array<V, 2> step(const std::array<V, 2>& draft, V x, std::int64_t row) {
    const hn::DFromV<V> d;
    const V here = hn::Set(d, static_cast<Rank>(row));
    if constexpr (kComparesFloats) {
      const hn::Rebind<T, decltype(d)> df;
      const auto best = hn::BitCast(df, draft[0]);
      const auto value = hn::BitCast(df, x);
      const auto blocks_if_nan = kNan == Nan::kWins ? best : value;
      const auto wins = hn::AndNot(hn::Le(value, best), hn::Eq(blocks_if_nan, blocks_if_nan));
      // Rows only rise, so the index needs no second blend, before which GCC would test the mask.
      const auto offered = hn::BitCast(d, hn::IfThenElseZero(wins, hn::BitCast(df, here)));
      const hn::Repartition<std::int32_t, decltype(d)> di;
      return {hn::BitCast(d, hn::IfThenElse(wins, value, best)),
              hn::BitCast(d, hn::Max(hn::BitCast(di, offered), hn::BitCast(di, draft[1])))};
    } else {
      const V rank = tied_rank(x);
      return {hn::Max(rank, draft[0]), hn::IfThenElse(hn::Gt(rank, draft[0]), here, draft[1])};
    }
  }
  template <class V, class Block, class Into>
  static HWY_INLINE void commit(const std::array<V, 2>& draft, const Block& block, Into into) {
    std::array<std::byte, HWY_MAX_BYTES> ranks;
    store(kComparesFloats ? tied_rank(draft[0]) : draft[0], ranks.data());
    const std::array rows = {draft[1]};
    for_each_widened<std::int64_t>(rows, [&](auto d, std::int64_t lane, auto row) HWY_ATTR {
      const auto steps = block.key_step == 1 ? row[0] : hn::Mul(row[0], hn::Set(d, block.key_step));
      into.at(lane).add(d, {load_as<Rank>(d, ranks.data() + lane * kBytes<T>),
                            hn::Add(hn::Set(d, block.key), steps)});
    });
  }

  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into) {
    return std::array{Order::lowest_tie(best_rank<T, kNan>(block))};
  }
  template <class V, class Block, class Into>
  static HWY_INLINE void commit(const std::array<V, 1>& best, const Block& block, Into into) {
    using D = hn::Rebind<std::int64_t, typename Block::Tag>;
    const auto rank = widen(D(), best[0]);
    LaneSet hopeful = kAllLanes<D>;
    if (!into.empty) {
      const std::int64_t lowest_key =
          block.key + std::min<std::int64_t>(block.key_step, 0) * (block.count - 1);
      hopeful = lanes_where(D(), beats<D>({rank, hn::Set(D(), lowest_key)}, into.get(D())));
      if (hopeful == 0) return;
    }
    std::array<std::int64_t, hn::MaxLanes(D())> ranks;
    store(rank, reinterpret_cast<std::byte*>(ranks.data()));
    const Single<std::int64_t> one;
    for (std::size_t row = 0; row < ranks.size(); ++row) {
      if ((hopeful >> row & 1) == 0) continue;
      const std::int64_t index = find(block.reader, block.rows[row], block.count,
                                      static_cast<Rank>(ranks[row]), block.key_step < 0);
      into.at(static_cast<std::int64_t>(row))
          .add(one, {hn::Set(one, ranks[row]), hn::Set(one, block.key + index * block.key_step)});
    }
  }

 private:
  // The hardware's own comparison is shorter than ranking, where there is one.
  static constexpr bool kComparesFloats = std::is_floating_point_v<T>;

  template <class V>
  static HWY_INLINE V tied_rank(V x) {
    return Order::lowest_tie(Order()(x));
  }

  template <class D>
  static HWY_INLINE hn::Mask<D> beats(const Vectors<D, 2>& a, const Vectors<D, 2>& b) {
    if constexpr (kLanes<D> == 1) {
      // No logic on one-lane masks: see policy.h.
      const auto lane = [](auto v) HWY_ATTR { return hn::GetLane(v); };
      const bool wins =
          lane(a[0]) > lane(b[0]) || (lane(a[0]) == lane(b[0]) && lane(a[1]) < lane(b[1]));
      return hn::MaskFromVec(hn::Set(D(), wins ? -1 : 0));
    } else {
      return hn::Or(hn::Gt(a[0], b[0]), hn::And(hn::Eq(a[0], b[0]), hn::Lt(a[1], b[1])));
    }
  }

  // How many elements certainly come before the first of the best `rank`. Unless other bits tie
  // with its own, they need no ranking.
  static HWY_INLINE std::int64_t pass_others(Reader<ArgExtreme> reader, Place start,
                                             std::int64_t count, Rank rank) {
    const Full<Rank> d;
    constexpr std::int64_t kStep = kLanes<decltype(d)>;
    const auto best = hn::Set(d, rank);
    if (hn::GetLane(Order::lowest_tie(hn::Add(best, hn::Set(d, 1)))) == rank) return 0;
    const auto bits = Order::bits_of(best);
    std::int64_t at = 0;
    for (; at + 4 * kStep <= count; at += 4 * kStep) {
      const auto found = [&](std::int64_t v) TENFOLD_INLINED {
        return hn::Eq(reader(d, start + reader.step() * (at + v * kStep)), bits);
      };
      if (!hn::AllFalse(d, hn::Or(hn::Or(found(0), found(1)), hn::Or(found(2), found(3))))) break;
    }
    return at;
  }

  // The first or last element whose rank is at least `rank`. It stays in bounds even if another
  // thread has changed the input and there is none.
  static HWY_INLINE std::int64_t find(Reader<ArgExtreme> reader, Place start, std::int64_t count,
                                      Rank rank, bool last) {
    const Full<Rank> d;
    const auto matches = [&](auto tag, std::int64_t at) HWY_ATTR {
      return hn::Not(hn::Lt(Order()(reader(tag, start + reader.step() * at)), hn::Set(tag, rank)));
    };
    constexpr std::int64_t kStep = kLanes<decltype(d)>;
    const Single<Rank> one;
    if (last) {
      std::int64_t end = count;
      while (end > kStep && hn::AllFalse(d, matches(d, end - kStep))) end -= kStep;
      while (end > 1 && hn::AllFalse(one, matches(one, end - 1))) --end;
      return end - 1;
    }
    std::int64_t at = pass_others(reader, start, count, rank);
    for (; at + kStep <= count; at += kStep) {
      if (const auto lane = hn::FindFirstTrue(d, matches(d, at)); lane >= 0) return at + lane;
    }
    if (count >= kStep)
      return count - kStep +
             std::max<std::int64_t>(hn::FindFirstTrue(d, matches(d, count - kStep)), 0);
    while (at < count - 1 && hn::AllFalse(one, matches(one, at))) ++at;
    return at;
  }
};

// Keys are indices, negated if the last of equals is wanted. A NaN that loses has none.
template <class T, Want kWant, Nan kNan = Nan::kWins>
struct IndexOfKey {
  using Result = std::int64_t;
  static constexpr RankOf<T> kFlip = kFlipFor<T, kWant>;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing&, std::byte* out) {
    auto index = hn::Abs(state[1]);
    if constexpr (kNan == Nan::kLoses) {
      const auto lowest_number = hn::Set(d, Ranking<T>::kSignBit + 2 * Ranking<T>::kFraction);
      index = hn::IfThenElse(hn::Lt(state[0], lowest_number), hn::Set(d, kNoKey), index);
    }
    store(index, out);
  }

  static bool settles(std::int64_t rank, std::int64_t) requires std::is_same_v<T, bool> {
    return rank == (kFlip ^ (kWant == Want::kGreatest ? 1 : 0));
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
