// What a policy sees of a few rows: a block of each, which it reduces to one lane per row.
#pragma once

#include <algorithm>
#include <array>

#include "reduce/kernels/forms/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Lane i meets lane i + n/2 until kLeft remain, which is the same tree for any vector width.
template <class Monoid, std::size_t kLeft, class V, std::size_t kTerms>
HWY_INLINE auto fold_lanes(const std::array<V, kTerms>& v) {
  if constexpr (kLanes<hn::DFromV<V>> == kLeft) {
    return v;
  } else {
    return fold_lanes<Monoid, kLeft>(combine<Monoid>(halves_of<false>(v), halves_of<true>(v)));
  }
}

// Finishes that tree for n rows of n lanes at once. Lane i of the result belongs to row i.
template <class Monoid, class V, std::size_t kTerms, std::size_t kRows>
HWY_INLINE std::array<V, kTerms> fold_each(const std::array<std::array<V, kTerms>, kRows>& rows) {
  const hn::DFromV<V> d;
  // Interleaving is quicker than concatenating, and puts lanes of 8 bytes in the same places if the
  // rows were paired to suit.
  constexpr bool kInterleaves = sizeof(hn::TFromV<V>) == 8;
  if constexpr (kRows == 4) {
    return fold_each<Monoid>(array_from<2>([&](std::size_t pair) TENFOLD_INLINED {
      const auto& a = rows[kInterleaves ? pair : 2 * pair];
      const auto& b = rows[kInterleaves ? pair + 2 : 2 * pair + 1];
      const auto lower = [&](std::size_t i)
                             TENFOLD_INLINED { return hn::ConcatLowerLower(d, b[i], a[i]); };
      const auto upper = [&](std::size_t i)
                             TENFOLD_INLINED { return hn::ConcatUpperUpper(d, b[i], a[i]); };
      return combine<Monoid>(array_from<kTerms>(lower), array_from<kTerms>(upper));
    }));
  } else if constexpr (kRows == 2) {
    const auto even = [&](std::size_t i) TENFOLD_INLINED {
      return kInterleaves ? hn::InterleaveLower(d, rows[0][i], rows[1][i])
                          : hn::ConcatEven(d, rows[1][i], rows[0][i]);
    };
    const auto odd = [&](std::size_t i) TENFOLD_INLINED {
      return kInterleaves ? hn::InterleaveUpper(d, rows[0][i], rows[1][i])
                          : hn::ConcatOdd(d, rows[1][i], rows[0][i]);
    };
    return combine<Monoid>(array_from<kTerms>(even), array_from<kTerms>(odd));
  } else {
    return rows[0];
  }
}

// Equally long stretches of kRows rows, one to each lane of Tag. It reads up to kRowLanes elements
// back from their ends.
template <class P, std::size_t kRows>
struct RowBlock {
  using Input = typename P::Input;
  using Tag = hn::CappedTag<typename P::RowLane, kRows>;
  using Wide = Full<typename P::RowLane>;

  std::array<Place, kRows> rows;
  Reader<P> reader;
  std::int64_t count;
  std::int64_t key;
  std::int64_t key_step;

  // For a call out of line. Handing over the block itself would keep it in memory all along.
  [[nodiscard]] HWY_INLINE RowBlock copy() const {
    const auto row = [this](std::size_t i) TENFOLD_INLINED {
      return Place{rows[i].data, rows[i].partner};
    };
    return {array_from<kRows>(row), reader, count, key, key_step};
  }

  [[nodiscard]] HWY_INLINE Place place(std::size_t row, std::int64_t i) const {
    return rows[row] + reader.step() * i;
  }

  template <class D>
  [[nodiscard]] HWY_INLINE auto element(D d, std::size_t row, std::int64_t i) const {
    return reader(d, place(row, i));
  }

  // map(the element that lies `back` before the last), for each row.
  template <class Map>
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> sample(const Map& map, std::int64_t back = 0) const {
    std::array<hn::TFromD<Tag>, kRows> lanes;
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kRows; ++row) {
      lanes[row] =
          hn::GetLane(hn::Reverse(Wide(), map(element(Wide(), row, count - back - kLanes<Wide>))));
    }
    return hn::LoadU(Tag(), lanes.data());
  }

  // Combines the terms map(elements, parameters...) over each row, into an array. Parameters have
  // one lane per row too.
  template <class Monoid, class Map, class... More>
  [[nodiscard]] HWY_INLINE auto reduce(const Map& map, hn::Vec<Tag> first, More... more) const {
    return reduce<Monoid>(map, broadcast(first), broadcast(more)...);
  }

  // The same, with a whole vector of each parameter for each row. If the map can join two elements
  // into one, it is shown one for every four.
  template <class Monoid, class Map, class... V>
  [[nodiscard]] HWY_INLINE auto reduce(const Map& map, std::array<V, kRows>... per_row) const {
    const Wide d;
    constexpr std::int64_t kStep = P::kRowLanes;
    constexpr bool kQuiet = requires { Map::kLeavesPrefetchToNextRead; };
    const auto terms_at = [&](std::size_t row, std::int64_t i) TENFOLD_INLINED {
      return parts_of(map(element(d, row, i), per_row[row]...));
    };
    constexpr std::size_t kTerms = std::tuple_size_v<decltype(terms_at(0, 0))>;
    const auto nothing = identities<Monoid, kTerms>(d);
    using Totals = decltype(lifted<Monoid>(nothing));
    std::array<std::array<Totals, kChains>, kRows> lanes;
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kRows * kChains; ++i) {
      lanes[i / kChains][i % kChains] = lifted<Monoid>(nothing);
    }

    const Step ahead = reader.ahead(kRows);
    const std::int64_t whole = count & -kStep;
    std::int64_t at = 0;
    if constexpr (requires { Map::join(hn::Zero(d), hn::Zero(d)); }) {
      for (; at + 4 * kStep <= whole; at += 4 * kStep) {
        TENFOLD_UNROLL
        for (std::size_t i = 0; i < kRows * kVectors; ++i) {
          const std::size_t row = i / kVectors;
          const auto lane = static_cast<std::int64_t>(i % kVectors) * kLanes<Wide>;
          const auto x = [&](std::int64_t turn)
                             TENFOLD_INLINED { return element(d, row, at + turn * kStep + lane); };
          if (lane == 0) prefetch_piece<4 * kStep * kBytes<Input>>(place(row, at).data, ahead.data);
          Totals& totals = lanes[row][i % kChains];
          totals =
              take_in<Monoid>(totals, map, Map::join(Map::join(x(0), x(1)), Map::join(x(2), x(3))));
        }
      }
    }
    for (; at != whole; at += kStep) {
      if constexpr (kTerms > 2) (keep_in_memory(per_row), ...);
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kRows * kVectors; ++i) {
        const std::size_t row = i / kVectors;
        const auto lane = static_cast<std::int64_t>(i % kVectors) * kLanes<Wide>;
        const Place from = place(row, at) + reader.step_in_turn() * lane;
        if (!kQuiet && lane * kBytes<Input> % kCacheLine == 0) {
          prefetch(from.data, ahead.data);
          if constexpr (Paired<P>) prefetch(from.partner, ahead.partner);
        }
        Totals& totals = lanes[row][i % kChains];
        totals = take_in<Monoid>(totals, map, reader(d, from), per_row[row]...);
      }
    }

    // The tail is the last kStep elements, less those that were counted already.
    const std::int64_t counted = whole + kStep - count;
    TENFOLD_UNROLL
    for (std::size_t vector = 0; vector < kVectors; ++vector) {
      const auto lane = static_cast<std::int64_t>(vector) * kLanes<Wide>;
      if (lane + kLanes<Wide> <= counted) continue;
      const auto skip =
          hn::FirstN(d, static_cast<std::size_t>(std::max<std::int64_t>(counted - lane, 0)));
      TENFOLD_UNROLL
      for (std::size_t row = 0; row < kRows; ++row) {
        const auto terms = terms_at(row, count - kStep + lane);
        const auto fresh = array_from<kTerms>([&](std::size_t i) TENFOLD_INLINED {
          return hn::IfThenElse(skip, nothing[i], terms[i]);
        });
        Totals& totals = lanes[row][vector % kChains];
        totals = combine<Monoid>(totals, lifted<Monoid>(fresh));
      }
    }

    return fold_each<Monoid>(array_from<kRows>([&](std::size_t row) TENFOLD_INLINED {
      return fold_lanes<Monoid, kRows>(fold_vectors<Monoid, 0, 1>(lanes[row]));
    }));
  }

 private:
  static constexpr std::size_t kVectors = P::kRowLanes / kLanes<Wide>;
  // Integers combine in any order, and most of them quickly enough to share one register.
  static constexpr std::size_t kChains =
      std::is_integral_v<typename P::RowLane> && P::kRowTerms > 1 ? 1 : kVectors;

  // Lane i of `v`, across a whole vector, for each i.
  static HWY_INLINE std::array<hn::Vec<Wide>, kRows> broadcast(hn::Vec<Tag> v) {
    std::array<hn::TFromD<Tag>, kRows> lanes;
    hn::StoreU(v, Tag(), lanes.data());
    return array_from<kRows>([&](std::size_t row)
                                 TENFOLD_INLINED { return hn::Set(Wide(), lanes[row]); });
  }

  // Short of registers, GCC would rather spill a total, which then waits for its own store.
  template <class Parameter>
  static HWY_INLINE void keep_in_memory(Parameter& parameter) {
    asm("" : "+m"(parameter));
  }

  // The same tree as fold_lanes, across vectors.
  template <class Monoid, std::size_t kFirst, std::size_t kApart, class Totals>
  static HWY_INLINE Totals fold_vectors(const std::array<Totals, kChains>& lanes) {
    if constexpr (kApart == kChains) {
      return lanes[kFirst];
    } else {
      return combine<Monoid>(fold_vectors<Monoid, kFirst, 2 * kApart>(lanes),
                             fold_vectors<Monoid, kFirst + kApart, 2 * kApart>(lanes));
    }
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
