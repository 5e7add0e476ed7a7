// The two kinds of block that a policy absorbs. Both are small enough to read twice from L1.
//
// A block stands for one output per lane of its Tag: a RowBlock for one, a ColumnBlock for a whole
// vector of them. `map` turns a vector of loaded elements into the terms to combine.
#pragma once

#include "cpu/reduce/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// How far ahead of a row's loads its lines are requested. Measured on Zen 3, from DRAM.
inline constexpr std::int64_t kRowPrefetchBytes = 2048;

// Lane i meets lane i + n/2 until one is left, which is the same tree for any vector width.
template <class Monoid, class V>
HWY_INLINE auto fold_lanes(V v) {
  using D = hn::DFromV<V>;
  if constexpr (kLanes<D> == 1) {
    return v;
  } else {
    const hn::Half<D> half;
    return fold_lanes<Monoid>(Monoid::combine(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  }
}

// Contiguous elements of one output. Reads up to kRowLanes elements back from its end.
template <class P>
struct RowBlock {
  using Input = typename P::Input;
  using Tag = Single<typename P::Lane>;
  using Wide = Full<typename P::Lane>;
  static constexpr bool kAlongRow = true;

  const std::byte* data;
  std::int64_t count;
  std::int64_t key;
  std::int64_t key_step;

  // A result of `reduce`, in a form that a later `map` can use.
  [[nodiscard]] HWY_INLINE hn::Vec<Wide> spread(hn::Vec<Tag> v) const {
    return hn::Set(Wide(), hn::GetLane(v));
  }

  template <class Monoid, class Map>
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> reduce(const Map& map) const {
    return fold_lanes<Monoid>(reduce_lanes<Monoid>(map, std::make_index_sequence<kVectors>()));
  }

  template <class State, class Step>
  [[nodiscard]] HWY_INLINE State in_sequence(State state, const Step& step) const {
    for (std::int64_t i = 0; i < count; ++i) state = step(state, element(Tag(), i));
    return state;
  }

  // Of the elements that match, of which there must be one, the index of that with the lowest key.
  template <class Matches>
  [[nodiscard]] HWY_INLINE std::int64_t find(const Matches& matches) const {
    const Wide d;
    // The window never passes the block's end; a short block's starts before the block.
    const std::int64_t last = count - kLanes<Wide>;
    for (std::int64_t done = 0;; done += kLanes<Wide>) {
      const std::int64_t at = key_step >= 0 ? std::min(done, last) : last - done;
      if (at < 0) return find_one_by_one(matches, std::min(count, at + kLanes<Wide>));
      const auto mask = matches(element(d, at));
      if (hn::AllFalse(d, mask)) continue;
      if (key_step >= 0) return at + hn::FindFirstTrue(d, mask);
      return find_one_by_one(matches, at + kLanes<Wide>);
    }
  }

 private:
  static constexpr std::size_t kVectors = P::kRowLanes / kLanes<Wide>;

  template <class D>
  [[nodiscard]] HWY_INLINE auto element(D d, std::int64_t i) const {
    return load_as<Input>(d, data + i * kBytes<Input>);
  }

  // Searches the elements before `end`.
  template <class Matches>
  [[nodiscard]] HWY_INLINE std::int64_t find_one_by_one(const Matches& matches,
                                                        std::int64_t end) const {
    std::int64_t i = key_step >= 0 ? 0 : end - 1;
    while (hn::AllFalse(Wide(), matches(spread(element(Tag(), i))))) i += key_step >= 0 ? 1 : -1;
    return i;
  }

  template <class Monoid, class Map, std::size_t... kVector>
  [[nodiscard]] HWY_INLINE hn::Vec<Wide> reduce_lanes(const Map& map,
                                                      std::index_sequence<kVector...>) const {
    const Wide d;
    constexpr std::int64_t kStep = P::kRowLanes;
    std::array<hn::Vec<Wide>, kVectors> lanes = {(void(kVector), Monoid::identity(d))...};
    std::int64_t i = 0;
    for (; i + kStep <= count; i += kStep) {
      for (std::int64_t line = 0; line < kStep * kBytes<Input>; line += kCacheLine) {
        prefetch(data, i * kBytes<Input> + line + kRowPrefetchBytes);
      }
      ((lanes[kVector] = Monoid::combine(
            lanes[kVector], map(element(d, i + std::int64_t{kVector} * kLanes<Wide>)))),
       ...);
    }
    // The tail is the last kStep elements, less those that were counted already.
    if (const std::int64_t counted = i + kStep - count; counted < kStep) {
      prefetch(data, i * kBytes<Input> + kRowPrefetchBytes);
      const auto add_tail = [&](hn::Vec<Wide>& total, std::int64_t lane) HWY_ATTR {
        if (lane + kLanes<Wide> <= counted) return;
        const auto skip =
            hn::FirstN(d, static_cast<std::size_t>(std::max<std::int64_t>(counted - lane, 0)));
        const auto terms = map(element(d, count - kStep + lane));
        total = Monoid::combine(total, hn::IfThenElse(skip, Monoid::identity(d), terms));
      };
      (add_tail(lanes[kVector], std::int64_t{kVector} * kLanes<Wide>), ...);
    }
    return fold_vectors<Monoid, 0, 1>(lanes);
  }

  // The same tree as fold_lanes, across vectors.
  template <class Monoid, std::size_t kFirst, std::size_t kApart>
  static HWY_INLINE hn::Vec<Wide> fold_vectors(const std::array<hn::Vec<Wide>, kVectors>& lanes) {
    if constexpr (kApart == kVectors) {
      return lanes[kFirst];
    } else {
      return Monoid::combine(fold_vectors<Monoid, kFirst, 2 * kApart>(lanes),
                             fold_vectors<Monoid, kFirst + kApart, 2 * kApart>(lanes));
    }
  }
};

// A vector of neighbouring outputs, by 1 to kColumnBlockRows rows. `Count` is an integral_constant
// for full blocks, whose loops then unroll.
template <class P, class Count>
struct ColumnBlock {
  using Input = typename P::Input;
  using Tag = Full<typename P::Lane>;
  static constexpr bool kAlongRow = false;

  const std::byte* data;
  std::int64_t stride;
  Count count;
  std::int64_t key;
  std::int64_t key_step;

  [[nodiscard]] HWY_INLINE hn::Vec<Tag> spread(hn::Vec<Tag> v) const { return v; }

  template <class Monoid, class Map>
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> reduce(const Map& map) const {
    auto total = map(row(0));
    const std::int64_t end = rows();
#pragma GCC unroll 8
    for (std::int64_t i = 1; i < end; ++i) total = Monoid::combine(total, map(row(i)));
    return total;
  }

  template <class State, class Step>
  [[nodiscard]] HWY_INLINE State in_sequence(State state, const Step& step) const {
    const std::int64_t end = rows();
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < end; ++i) state = step(state, row(i));
    return state;
  }

  // Per lane, as RowBlock::find.
  template <class Matches>
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> find(const Matches& matches) const {
    using Lane = typename P::Lane;
    // The winner is visited last.
    const bool forwards = key_step < 0;
    const auto step = hn::Set(Tag(), static_cast<Lane>(forwards ? 1 : -1));
    auto index = hn::Set(Tag(), static_cast<Lane>(forwards ? 0 : rows() - 1));
    auto found = index;
    const std::byte* at = forwards ? data : data + (rows() - 1) * stride;
    for (std::int64_t i = 1; i < rows(); ++i) {
      at += forwards ? stride : -stride;
      index = hn::Add(index, step);
      found = hn::IfThenElse(matches(load_as<Input>(Tag(), at)), index, found);
    }
    return found;
  }

 private:
  // The bound is already so; stating it lets compilers unroll without a remainder loop.
  [[nodiscard]] HWY_INLINE std::int64_t rows() const {
    return std::min<std::int64_t>(count, kColumnBlockRows);
  }
  [[nodiscard]] HWY_INLINE auto row(std::int64_t i) const {
    return load_as<Input>(Tag(), data + i * stride);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
