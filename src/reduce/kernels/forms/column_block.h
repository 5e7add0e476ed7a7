// What a policy sees of a vector of columns: a block of their rows.
#pragma once

#include "reduce/kernels/forms/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// A round adds this many rows to each of a tile's drafts.
inline constexpr std::int64_t kRowsPerRound = 4;

// The order in which a tile's rows are visited. If they are dealt out, each four come from the four
// quarters of the tile, so that narrow rows make four long streams too.
struct RowOrder {
  Step stride;
  std::int64_t quarter;  // 0 for first to last

  [[nodiscard]] HWY_INLINE Step offset(std::int64_t turn) const {
    const bool dealt = turn < kRowsPerRound * quarter;
    const auto round = static_cast<std::int64_t>(static_cast<std::uint64_t>(turn) / kRowsPerRound);
    return stride * (dealt ? (turn - round * kRowsPerRound) * quarter + round : turn);
  }
};

// A vector of neighbouring outputs, by the rows of `count` consecutive turns.
template <class P, class D = typename P::ColumnTag>
struct ColumnBlock {
  using Input = typename P::Input;
  using Tag = D;

  Place top;
  Reader<P> reader;
  RowOrder order;
  std::int64_t first;
  std::int64_t count;
  std::int64_t key;
  std::int64_t key_step;

  // As RowBlock::copy.
  [[nodiscard]] HWY_INLINE ColumnBlock copy() const {
    return {{top.data, top.partner},
            reader,
            {{order.stride.data, order.stride.partner}, order.quarter},
            first,
            count,
            key,
            key_step};
  }

  [[nodiscard]] HWY_INLINE Step across(std::int64_t columns) const {
    return reader.step() * columns;
  }

  [[nodiscard]] HWY_INLINE Place place(std::size_t lane, std::int64_t i) const {
    return top + order.offset(first + i) + across(static_cast<std::int64_t>(lane));
  }

  [[nodiscard]] HWY_INLINE auto element(Place at) const { return reader(Tag(), at); }

  // Combines the terms map(elements, parameters...) over each column, into an array.
  template <class Monoid, class Map, class... Parameters>
  [[nodiscard]] HWY_INLINE auto reduce(const Map& map, Parameters... parameters) const {
    const auto terms_at = [&](std::int64_t i) TENFOLD_INLINED {
      return parts_of(map(element(place(0, i)), parameters...));
    };
    auto totals = terms_at(0);
    for (std::int64_t i = 1; i < count; ++i) totals = combine<Monoid>(totals, terms_at(i));
    return totals;
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
