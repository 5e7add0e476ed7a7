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

template <class P>
void absorb_one_row(const Tile& tile, std::int64_t row, States state) {
  absorb_rows<P, 1>(
      {{start_of_row<P>(tile, row)}, Reader<P>(tile), tile.length, tile.key, tile.key_step},
      {state, tile.first});
}

// Absorbs as many whole groups of rows as the tile has, and returns how many rows that is. Those of
// a group lie as far apart as they can.
template <class P, std::int64_t kRows = rows_together<P>()>
std::int64_t absorb_distant_rows(const Tile& given, States into) {
  const Tile tile = given;  // stores to the states cannot alias a copy
  const StateRef<P> states(into, tile.first);
  const std::int64_t groups = tile.rows.count / kRows;
  for (std::int64_t group = 0; group < groups; ++group) {
    alignas(HWY_MAX_BYTES) std::array<std::byte, kRows * kStateBytes<P>> local;
    const StateRef<P> together({local.data(), kRows * kBytes<typename P::Slot>}, tile.first);
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < kRows; ++i) {
      if (!tile.first) together.at(i).copy_one_from(states.at(group + i * groups));
    }
    const auto rows = array_from<kRows>([&](std::size_t i) TENFOLD_INLINED {
      return start_of_row<P>(tile, group + static_cast<std::int64_t>(i) * groups);
    });
    absorb_rows<P, kRows>({rows, Reader<P>(tile), tile.length, tile.key, tile.key_step}, together);
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < kRows; ++i)
      states.at(group + i * groups).copy_one_from(together.at(i));
  }
  return groups * kRows;
}

// The keys of each quarter lie `apart` beyond those of the last.
template <class P>
void merge_quarters(States quarters, std::int64_t apart, States state, bool is_empty) {
  static_assert(kStreams * kStateBytes<P> <= kLocalStateBytes);
  StateRef<P> into(state, is_empty);
  for (std::int64_t i = 0; i < kStreams; ++i, into.empty = false)
    into.absorb(Single<typename P::Slot>(), StateRef<P>(quarters, false).at(i), 1, i * apart);
}

// A policy's loops. The code that calls them serves every policy, which keeps the build short.
struct RowLoops {
  Step widths;
  std::int64_t lanes;  // a power of two
  std::int64_t slot_bytes;
  bool keyed;
  void (*one_row)(const Tile& tile, std::int64_t row, States state);
  void (*merge_quarters)(States quarters, std::int64_t apart, States state, bool is_empty);
  std::int64_t together;
  std::int64_t (*distant_rows)(const Tile& tile, States states) = nullptr;
};

template <class P>
inline constexpr RowLoops kRowLoops = [] {
  RowLoops loops = {kWidths<P>,        P::kRowLanes,      kBytes<typename P::Slot>, P::kKeyed,
                    absorb_one_row<P>, merge_quarters<P>, rows_together<P>()};
  if constexpr (rows_together<P>() > 1) loops.distant_rows = absorb_distant_rows<P>;
  return loops;
}();

HWY_INLINE void absorb_each_row(const RowLoops& loops, const Tile& tile, States states) {
  std::int64_t row = 0;
  if (loops.together > 1 && tile.rows.count >= loops.together)
    row = loops.distant_rows(tile, states);
  for (; row < tile.rows.count; ++row)
    loops.one_row(tile, row, {states.data + row * loops.slot_bytes, states.pitch});
}

// Its quarters are the rows of another tile.
inline HWY_NOINLINE void absorb_long_row(const RowLoops& loops, const Tile& tile, std::int64_t row,
                                         States state) {
  Tile cut = tile;
  cut.concludes = false;
  cut.length = tile.length / kStreams & -loops.lanes;
  cut.data += tile.rows[row];
  cut.rows = {kStreams, cut.length * loops.widths.data};
  if (loops.widths.partner > 0) cut.partner.data += tile.partner.rows[row];
  cut.partner.rows = {kStreams, tile.partner.repeats ? 0 : cut.length * loops.widths.partner};
  const std::int64_t apart = cut.length * tile.key_step;

  alignas(HWY_MAX_BYTES) std::array<std::byte, kLocalStateBytes> local;
  const States quarters = {local.data(), kStreams * loops.slot_bytes};
  // An arg form searches less once it knows the best rank and key so far, and seeing those twice
  // does no harm.
  cut.first = tile.first || !loops.keyed;
  for (std::int64_t i = 0; i < kStreams && !cut.first; ++i) {
    write(read<std::int64_t>(state.data), quarters.data + 8 * i);
    write(read<std::int64_t>(state.data + state.pitch) - i * apart,
          quarters.data + quarters.pitch + 8 * i);
  }
  absorb_each_row(loops, cut, quarters);
  loops.merge_quarters(quarters, apart, state, tile.first);

  // What is left lies where a fifth quarter would.
  cut.length = tile.length - kStreams * cut.length;
  cut.key += kStreams * apart;
  cut.first = false;
  loops.one_row(cut, kStreams, state);
}

inline HWY_NOINLINE void reduce_rows(const Tile& tile, States states, const RowLoops& loops) {
  if (tile.length * loops.widths.data < kLongRowBytes) return absorb_each_row(loops, tile, states);
  for (std::int64_t row = 0; row < tile.rows.count; ++row)
    absorb_long_row(loops, tile, row, {states.data + row * loops.slot_bytes, states.pitch});
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
