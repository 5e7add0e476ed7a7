// The Row form: each output's elements are contiguous.
//
// One core draws a quarter to a half more from memory when it reads four distant places at once, so
// rows are taken four at a time, and a long row is cut into four. Each row meets the same
// arithmetic whichever rows it is taken with.
#pragma once

#include <algorithm>

#include "reduce/kernels/forms/row_block.h"
#include "reduce/kernels/forms/state_ref.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

inline constexpr std::int64_t kStreams = 4;
// Streams shorter than two pages gain nothing. Measured on Zen 3.
inline constexpr std::int64_t kLongRowBytes = kStreams * 8192;

// As many as have their 64-bit states in one vector, and their lanes in registers.
template <class P>
constexpr std::int64_t rows_together() {
  // SSE4 takes four vectors for each row and term, and is too slow for memory to hold these back.
  if (Compact<P> || (HWY_TARGET == HWY_SSE4 && (P::kRowTerms > 1 || P::kKeyed))) return 1;
  return HWY_MAX_BYTES == 16 || (HWY_MAX_BYTES == 32 && P::kRowTerms > 1) ? 2 : 4;
}

template <class P>
HWY_INLINE Place start_of_row(const Tile& tile, std::int64_t row) {
  return {tile.data + tile.rows[row],
          Paired<P> ? tile.partner.data + tile.partner.rows[row] : nullptr};
}

// Absorbs rows of any length, a block at a time.
template <class P, std::size_t kRows>
HWY_INLINE void absorb_rows(RowBlock<P, kRows> block, StateRef<P> into) {
  const typename RowBlock<P, kRows>::Tag d;
  constexpr bool kSettles = requires { P::is_settled(d, into.get(d)); };
  // What settles at all tends to do so at once.
  std::int64_t most = kSettles ? P::kRowLanes : P::kRowBlock;
  for (std::int64_t left = block.count; left > 0; left -= block.count, most = P::kRowBlock) {
    block.count = std::min(left, most);
    P::commit(P::summarize(block, into), block, into);
    into.empty = false;
    if constexpr (kSettles) {
      if (P::is_settled(d, into.get(d))) return;
    }
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kRows; ++row) block.rows[row] = block.place(row, block.count);
    block.key += block.count * block.key_step;
  }
}

// Absorbs a row from its element `first` on.
template <class P>
HWY_NOINLINE void absorb_one_row(const Tile& tile, std::int64_t row, std::int64_t first,
                                 const StateRef<P>& into) {
  const Reader<P> reader(tile);
  absorb_rows<P, 1>({{start_of_row<P>(tile, row) + reader.step() * first},
                     reader,
                     tile.length - first,
                     tile.key + first * tile.key_step,
                     tile.key_step},
                    into);
}

// Absorbs the tile's first `groups * rows_together()` rows, taking together those `groups` apart.
template <class P>
HWY_NOINLINE void absorb_distant_rows(const Tile& given, std::int64_t groups,
                                      const StateRef<P>& into) {
  constexpr std::int64_t kRows = rows_together<P>();
  const Tile tile = given;  // stores to the states cannot alias copies
  const StateRef<P> states = into;
  for (std::int64_t group = 0; group < groups; ++group) {
    RowBlock<P, kRows> block = {{}, Reader<P>(tile), tile.length, tile.key, tile.key_step};
    LocalStates<P, kRows> local;
    const StateRef<P> together = local.ref(states.empty);
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < kRows; ++i) {
      block.rows[static_cast<std::size_t>(i)] = start_of_row<P>(tile, group + i * groups);
      if (!states.empty) together.at(i).copy_from(states.at(group + i * groups), Constant<1>());
    }
    absorb_rows(block, together);
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < kRows; ++i) {
      states.at(group + i * groups).copy_from(together.at(i), Constant<1>());
    }
  }
}

template <class P>
HWY_INLINE void absorb_each_row(const Tile& tile, const StateRef<P>& into) {
  std::int64_t row = 0;
  if constexpr (rows_together<P>() > 1) {
    const std::int64_t groups = tile.rows.count / rows_together<P>();
    if (groups > 0) absorb_distant_rows<P>(tile, groups, into);
    row = groups * rows_together<P>();
  }
  for (; row < tile.rows.count; ++row) absorb_one_row<P>(tile, row, 0, into.at(row));
}

template <class P>
void absorb_long_row(const Tile& tile, std::int64_t row, StateRef<P> into) {
  const Single<typename P::Slot> one;
  const std::int64_t quarter = round_down(tile.length / kStreams, P::kRowLanes);
  const std::int64_t apart = quarter * tile.key_step;
  LocalStates<P, kStreams> local;
  // An arg form searches less once it knows the best so far, and seeing that twice does no harm.
  const StateRef<P> quarters = local.ref(into.empty || !P::kKeyed);
  if constexpr (P::kKeyed) {
    for (std::int64_t i = 0; i < kStreams && !quarters.empty; ++i)
      local.ref(true).at(i).absorb(one, into, 1, -i * apart);
  }
  const Place start = start_of_row<P>(tile, row);
  Tile cut = tile;
  cut.data = start.data;
  cut.rows = {kStreams, quarter * kBytes<typename P::Input>};
  cut.partner.data = start.partner;
  cut.partner.rows = {kStreams, quarter * Reader<P>(tile).step().partner};
  cut.length = quarter;
  absorb_each_row<P>(cut, quarters);
  for (std::int64_t i = 0; i < kStreams; ++i, into.empty = false) {
    into.absorb(one, quarters.at(i), 1, i * apart);
  }
  absorb_one_row<P>(tile, row, kStreams * quarter, into);
}

template <class P>
void reduce_rows(const Tile& tile, States states) {
  const StateRef<P> all = {states.data, states.pitch, tile.first};
  if (tile.length * kBytes<typename P::Input> < kLongRowBytes) return absorb_each_row<P>(tile, all);
  for (std::int64_t row = 0; row < tile.rows.count; ++row)
    absorb_long_row<P>(tile, row, all.at(row));
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
