// The Row form: each output's elements are contiguous.
//
// One core draws a quarter to a half more from memory when it reads four distant places at once, so
// rows are taken four at a time, and a long row is cut into four. Each row meets the same
// arithmetic whichever rows it is taken with.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/reduce/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

inline constexpr std::int64_t kStreams = 4;
// As many as have their 64-bit states in one vector, and their lanes in registers.
inline constexpr std::size_t kRowsTogether = HWY_MAX_BYTES == 16 ? 2 : 4;
// Streams shorter than two pages gain nothing. Measured on Zen 3, as is the distance.
inline constexpr std::int64_t kLongRowBytes = kStreams * 8192;
inline constexpr std::int64_t kRowPrefetchBytes = 768;

// Lane i meets lane i + n/2 until kLeft remain, which is the same tree for any vector width.
template <class Monoid, std::size_t kLeft, class V>
HWY_INLINE auto fold_lanes(V v) {
  using D = hn::DFromV<V>;
  if constexpr (kLanes<D> == kLeft) {
    return v;
  } else {
    const hn::Half<D> half;
    return fold_lanes<Monoid, kLeft>(
        Monoid::combine(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

// Finishes that tree for n vectors of n lanes at once. Lane i of the result belongs to vector i.
template <class Monoid, class V, std::size_t kCount>
HWY_INLINE V fold_each(const std::array<V, kCount>& v) {
  const hn::DFromV<V> d;
  if constexpr (kCount == 4) {
    const auto halves = [d](V a, V b) HWY_ATTR {
      return Monoid::combine(hn::ConcatLowerLower(d, b, a), hn::ConcatUpperUpper(d, b, a));
    };
    return fold_each<Monoid>(std::array{halves(v[0], v[1]), halves(v[2], v[3])});
  } else if constexpr (kCount == 2) {
    return Monoid::combine(hn::ConcatEven(d, v[1], v[0]), hn::ConcatOdd(d, v[1], v[0]));
  } else {
    return v[0];
  }
}

// Equally long stretches of kRows rows, one to each lane of Tag. It reads up to kRowLanes elements
// back from their ends.
template <class P, std::size_t kRows>
struct RowBlock {
  using Input = typename P::Input;
  using Tag = hn::CappedTag<typename P::RowLane, kRows>;
  using Wide = Full<typename P::RowLane>;

  std::array<const std::byte*, kRows> data;
  std::int64_t count;
  std::int64_t key;
  std::int64_t key_step;

  template <class D>
  [[nodiscard]] HWY_INLINE auto element(D d, std::size_t row, std::int64_t i) const {
    return load_as<Input>(d, data[row] + i * kBytes<Input>);
  }

  // Combines map(elements, parameters...) over each row. Parameters have one lane per row too.
  template <class Monoid, class Map, class... Parameters>
  [[nodiscard]] HWY_INLINE auto reduce(const Map& map, Parameters... parameters) const {
    return reduce_spread<Monoid>(map, spread(parameters)...);
  }

  // Lane i of `v`, across a whole vector, for each i.
  static HWY_INLINE std::array<hn::Vec<Wide>, kRows> spread(hn::Vec<Tag> v) {
    std::array<hn::TFromD<Tag>, kRows> lanes;
    store(v, reinterpret_cast<std::byte*>(lanes.data()));
    std::array<hn::Vec<Wide>, kRows> spread;
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kRows; ++row) spread[row] = hn::Set(Wide(), lanes[row]);
    return spread;
  }

 private:
  static constexpr std::size_t kVectors = P::kRowLanes / kLanes<Wide>;

  template <class Monoid, class V>
  static HWY_INLINE auto lifted(V terms) {
    if constexpr (requires { Monoid::lift(terms); }) {
      return Monoid::lift(terms);
    } else {
      return terms;
    }
  }

  template <class Monoid, class Map, class... Spread>
  [[nodiscard]] HWY_INLINE auto reduce_spread(const Map& map, const Spread&... spread) const {
    const Wide d;
    constexpr std::int64_t kStep = P::kRowLanes;
    const auto nothing = lifted<Monoid>(Monoid::identity(d));
    std::array<std::array<std::decay_t<decltype(nothing)>, kVectors>, kRows> lanes;
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kRows * kVectors; ++i) lanes[i / kVectors][i % kVectors] = nothing;

    std::int64_t at = 0;
    for (; at + kStep <= count; at += kStep) {
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kRows * kVectors; ++i) {
        const std::size_t row = i / kVectors;
        const auto lane = static_cast<std::int64_t>(i % kVectors) * kLanes<Wide>;
        if (lane * kBytes<Input> % kCacheLine == 0) {
          prefetch(data[row], (at + lane) * kBytes<Input> + kRowPrefetchBytes);
        }
        auto& total = lanes[row][i % kVectors];
        total = combine_streamed<Monoid, Map>(
            total, lifted<Monoid>(map(element(d, row, at + lane), spread[row]...)));
      }
    }

    // The tail is the last kStep elements, less those that were counted already.
    const std::int64_t counted = at + kStep - count;
    TENFOLD_UNROLL
    for (std::size_t vector = 0; vector < kVectors; ++vector) {
      const auto lane = static_cast<std::int64_t>(vector) * kLanes<Wide>;
      if (lane + kLanes<Wide> <= counted) continue;
      const auto skip =
          hn::FirstN(d, static_cast<std::size_t>(std::max<std::int64_t>(counted - lane, 0)));
      TENFOLD_UNROLL
      for (std::size_t row = 0; row < kRows; ++row) {
        const auto terms = map(element(d, row, count - kStep + lane), spread[row]...);
        auto& total = lanes[row][vector];
        total = Monoid::combine(total,
                                lifted<Monoid>(hn::IfThenElse(skip, Monoid::identity(d), terms)));
      }
    }

    std::array<decltype(fold_lanes<Monoid, kRows>(nothing)), kRows> folded;
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kRows; ++row) {
      folded[row] = fold_lanes<Monoid, kRows>(fold_vectors<Monoid, 0, 1>(lanes[row]));
    }
    return fold_each<Monoid>(folded);
  }

  // The same tree as fold_lanes, across vectors.
  template <class Monoid, std::size_t kFirst, std::size_t kApart, class V>
  static HWY_INLINE V fold_vectors(const std::array<V, kVectors>& lanes) {
    if constexpr (kApart == kVectors) {
      return lanes[kFirst];
    } else {
      return Monoid::combine(fold_vectors<Monoid, kFirst, 2 * kApart>(lanes),
                             fold_vectors<Monoid, kFirst + kApart, 2 * kApart>(lanes));
    }
  }
};

// Absorbs rows of any length, a block at a time.
template <class P, std::size_t kRows>
HWY_INLINE void absorb_rows(RowBlock<P, kRows> block, StateRef<P> into) {
  for (std::int64_t left = block.count; left > 0; left -= P::kRowBlock) {
    block.count = std::min(left, P::kRowBlock);
    P::commit(P::summarize(block, into), block, into);
    into.empty = false;
    TENFOLD_UNROLL
    for (const std::byte*& data : block.data) data += block.count * kBytes<typename P::Input>;
    block.key += block.count * block.key_step;
  }
}

template <class P>
HWY_NOINLINE void absorb_one_row(const std::byte* data, std::int64_t length, std::int64_t key,
                                 std::int64_t key_step, StateRef<P> into) {
  absorb_rows<P, 1>({{data}, length, key, key_step}, into);
}

// Absorbs the tile's first `groups * kRowsTogether` rows, taking together those `groups` apart.
template <class P>
HWY_NOINLINE void absorb_distant_rows(const Tile tile, std::int64_t groups, StateRef<P> states) {
  const Single<typename P::Slot> one;
  for (std::int64_t group = 0; group < groups; ++group) {
    RowBlock<P, kRowsTogether> block = {{}, tile.length, tile.key, tile.key_step};
    LocalStates<P, kRowsTogether> local;
    const StateRef<P> together = local.ref(states.empty);
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < std::int64_t{kRowsTogether}; ++i) {
      block.data[static_cast<std::size_t>(i)] = tile.data + tile.rows[group + i * groups];
      if (!states.empty) together.at(i).set(states.at(group + i * groups).get(one));
    }
    absorb_rows(block, together);
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < std::int64_t{kRowsTogether}; ++i) {
      states.at(group + i * groups).set(together.at(i).get(one));
    }
  }
}

template <class P>
void absorb_long_row(const Tile& tile, const std::byte* data, StateRef<P> into) {
  constexpr std::int64_t kWidth = kBytes<typename P::Input>;
  const Single<typename P::Slot> one;
  const std::int64_t quarter = round_down(tile.length / kStreams, P::kRowLanes);
  const std::int64_t apart = quarter * tile.key_step;
  LocalStates<P, kStreams> local;
  // An arg form searches less once it knows the best so far, and seeing that twice does no harm.
  const StateRef<P> quarters = local.ref(into.empty || !P::kKeyed);
  for (std::int64_t i = 0; i < kStreams && !quarters.empty; ++i) {
    quarters.at(i).set(shifted<P>(one, into.get(one), -i * apart));
  }
  absorb_distant_rows<P>(
      {data, {kStreams, quarter * kWidth}, quarter, tile.key, tile.key_step, false},
      kStreams / std::int64_t{kRowsTogether}, quarters);
  for (std::int64_t i = 0; i < kStreams; ++i, into.empty = false) {
    into.add(one, shifted<P>(one, quarters.at(i).get(one), i * apart));
  }
  absorb_one_row<P>(data + kStreams * quarter * kWidth, tile.length - kStreams * quarter,
                    tile.key + kStreams * apart, tile.key_step, into);
}

template <class P>
void reduce_rows(const Tile& tile, States states) {
  const StateRef<P> all = {states.data, states.pitch, tile.first};
  std::int64_t row = 0;
  if constexpr (!P::kSequential) {
    if (tile.length * kBytes<typename P::Input> >= kLongRowBytes) {
      for (; row < tile.rows.count; ++row)
        absorb_long_row<P>(tile, tile.data + tile.rows[row], all.at(row));
      return;
    }
    const std::int64_t groups = tile.rows.count / std::int64_t{kRowsTogether};
    if (groups > 0) absorb_distant_rows<P>(tile, groups, all);
    row = groups * std::int64_t{kRowsTogether};
  }
  for (; row < tile.rows.count; ++row) {
    absorb_one_row<P>(tile.data + tile.rows[row], tile.length, tile.key, tile.key_step,
                      all.at(row));
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
