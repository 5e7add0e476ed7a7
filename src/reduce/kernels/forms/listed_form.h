// The Listed form: each element has an output of its own choosing, as with unsorted labels.
//
// An element is a block of one row and one column, so any policy's steps for columns will do.
#pragma once

#include <algorithm>

#include "reduce/kernels/forms/column_block.h"
#include "reduce/kernels/forms/state_ref.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Not those whose every block is costly, nor those with operands that groups never have.
template <class P>
concept HasListedForm = (P::kSpillSlots == 0 && !P::kCenters && !ReadsTwice<P> &&
                         std::is_same_v<PartnerOr<P, double>, double>);

template <class P>
concept AbsorbsOne = requires(hn::Vec<Single<typename P::Lane>> x, StateRef<P> into) {
  P::absorb_one(x, into);
};

template <class P>
void reduce_listed(const Tile& given, const std::int64_t* places, States states) {
  constexpr std::int64_t kAhead = 48;  // measured on Zen 3
  constexpr std::int64_t kUnrolled = 8;
  const Tile tile = given;  // stores to the states cannot alias a copy
  const Reader<P> reader(tile);
  const Place start = {tile.data, Paired<P> ? tile.partner.data : nullptr};
  const auto fetch = [&](std::int64_t i) TENFOLD_INLINED {
    prefetch(states.data, places[i]);
    prefetch(states.data, places[i] + std::int64_t{P::kSlots - 1} * states.pitch);
  };
  const auto absorb = [&](std::int64_t i) TENFOLD_INLINED {
    const std::int64_t pick = tile.rows.listed[i];
    const ColumnBlock<P, Single<typename P::Lane>> block = {.top = start + reader.step() * pick,
                                                            .reader = reader,
                                                            .order = {},
                                                            .first = 0,
                                                            .count = 1,
                                                            .key = tile.key + pick * tile.key_step,
                                                            .key_step = 1};
    const StateRef<P> into({states.data + places[i], states.pitch}, false);
    if constexpr (AbsorbsOne<P>) {
      P::absorb_one(block.element(block.top), into);
    } else {
      P::commit(P::begin(block.element(block.top), into), block, into);
    }
  };
  const auto fetch_next_tile = [&](std::int64_t i) TENFOLD_INLINED {
    prefetch(tile.data, (tile.rows.listed[i] + tile.length) * kBytes<typename P::Input>);
    prefetch(tile.upcoming.base, tile.rows.listed[i] * tile.upcoming.bytes_per_column);
  };

  std::int64_t i = 0;
  if constexpr (AbsorbsOne<P>) {
    // So short a step is bound by the loop's own instructions.
    for (; !tile.streaming && i + kUnrolled <= tile.rows.count; i += kUnrolled) {
      fetch_next_tile(i);
      TENFOLD_UNROLL
      for (std::int64_t j = 0; j < kUnrolled; ++j) absorb(i + j);
    }
  }
  for (std::int64_t j = 0; tile.streaming && j < std::min(kAhead, tile.rows.count); ++j) fetch(j);
  for (; i < tile.rows.count; ++i) {
    if (tile.streaming) fetch(std::min(i + kAhead, tile.rows.count - 1));
    if (i % 4 == 0) fetch_next_tile(i);
    absorb(i);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
