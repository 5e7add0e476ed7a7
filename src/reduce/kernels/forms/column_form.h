// The Column form: neighbouring elements belong to neighbouring outputs.
//
// Rows stream four at a time through a tile of drafts. More at once would overrun a cache set when
// the stride is a power of two. A few rows that are already in cache are taken in one go instead.
// Either way a column's elements meet its draft one by one, so the bits are the same.
#pragma once

#include <algorithm>
#include <array>

#include "pack/entry_points.h"
#include "reduce/kernels/forms/column_block.h"
#include "reduce/kernels/forms/state_ref.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Up to this many rows that are in cache, keeping drafts in registers beats storing them.
inline constexpr std::int64_t kMostRowsInOneGo = 16;
// Rows longer than this are streams that the hardware follows by itself.
inline constexpr std::int64_t kMostFetchedRowBytes = 6144;

// A tile's columns from `column` on, by the block of rows that starts at turn `first`.
template <class P>
HWY_INLINE ColumnBlock<P> block_of(const Tile& tile, std::int64_t column, std::int64_t first) {
  const std::int64_t rows = tile.rows.count;
  const bool deals = tile.streaming && !P::kKeyed;
  ColumnBlock<P> block = {.top = {tile.data, Paired<P> ? tile.partner.data : nullptr},
                          .reader = Reader<P>(tile),
                          .order = {{tile.rows.stride, Paired<P> ? tile.partner.rows.stride : 0},
                                    deals ? rows / kRowsPerRound : 0},
                          .first = first,
                          .count = std::min(P::kColumnBlock, rows - first),
                          .key = tile.key,
                          .key_step = tile.key_step};
  block.top = block.top + block.across(column);
  // A draft keeps the first of equals, so rows must come in the order of their keys.
  if (P::kKeyed && tile.key_step < 0) {
    block.top = block.top + block.order.stride * (rows - 1);
    block.order.stride = block.order.stride * -1;
    block.key += (rows - 1) * block.key_step;
    block.key_step = -block.key_step;
  }
  static_assert(!P::kKeyed || P::kColumnBlock == kMaxColumnRows,
                "later blocks would need new keys");
  return block;
}

// in_one_go and in_rounds absorb a block of rows across a whole number of vectors. They take no
// large struct by value: copying one that was just written stalls, which small tiles notice.
template <class P>
struct ColumnSweep {
  using Tag = typename ColumnBlock<P>::Tag;
  using Draft =
      decltype(P::begin(std::declval<ColumnBlock<P>>().element({}), std::declval<StateRef<P>>()));
  static constexpr std::int64_t kStep = kLanes<Tag>;
  // Shorter streams cost more than drafts that outgrow L1 do.
  static constexpr std::int64_t kMostDrafts = kDraftScratchBytes / kBytes<Draft>;
  using LastRead = std::conditional_t<ReadsTwice<P>, typename P::SecondRead, P>;
  // Large drafts and partners make sweeps narrow and slow, and the hardware then finds each new
  // stream too late. On Zen 3, fetching ahead gains those a tenth or more, and costs the others as
  // much.
  static constexpr bool kMayFetch = sizeof(Draft) > HWY_MAX_BYTES || Paired<P>;
  // Zen 3 follows long streams well by itself, and Zen 5 does not.
  static constexpr bool kFetchesAlongRows = HWY_MAX_BYTES == 64;
  // Real totals with one factor for each row have loops that keep it in a register.
  static constexpr bool kHoistsPartner = std::is_floating_point_v<typename P::Partner> &&
                                         !Complex<typename P::Input> && P::kRowTerms <= 2 &&
                                         !Compact<P>;
  // Masked totals are bound by their instructions, so they take a line of each row in one turn.
  static constexpr bool kUnrolls = !kFetchesAlongRows && requires { P::kInverted; };
  static constexpr std::int64_t kVectorBytes = kStep * kBytes<typename P::Input>;
  static constexpr std::int64_t kMostFetchedVectors = kMostFetchedRowBytes / kVectorBytes;

  // Several vectors share each turn of the short loop over rows, which would else cost more than
  // they.
  static void in_one_go(const Tile& tile, std::int64_t column, std::int64_t first,
                        std::int64_t length, States states) {
    ColumnBlock<P> block = block_of<P>(tile, column, first);
    StateRef<P> into(states, tile.first && first == 0);
    Upcoming upcoming = tile.upcoming;
    constexpr std::int64_t kVectorsEach = kBytes<Draft> / HWY_MAX_BYTES;
    constexpr std::int64_t kTogether =
        Compact<P> || kVectorsEach > 4 ? 1 : (kVectorsEach > 1 ? 2 : 4);
    const Step down = block.order.offset(block.first);
    const std::int64_t to_fetch = upcoming.bytes_per_column * kStep * kTogether;
    for (std::int64_t left = length / kStep; left > 0; left -= kTogether) {
      for (std::int64_t at = 0; at < to_fetch; at += kCacheLine)
        prefetch(upcoming.base, upcoming.offset + at);
      upcoming.offset += to_fetch;
      // Past the end, the last vector is read again and not committed.
      std::array<Place, kTogether> tops;
      std::array<Draft, kTogether> drafts;
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kTogether; ++i) {
        const std::int64_t v = std::min(static_cast<std::int64_t>(i), left - 1);
        tops[i] = block.top + down + block.across(v * kStep);
        drafts[i] = P::begin(block.element(tops[i]), into.at(v * kStep));
      }
      const auto read_rows = [&]<class Read>(Read, std::int64_t row) TENFOLD_INLINED {
        for (; row < block.count; ++row) {
          TENFOLD_UNROLL
          for (std::size_t i = 0; i < kTogether; ++i) {
            drafts[i] =
                Read::step(drafts[i], block.element(tops[i] + block.order.stride * row), row);
          }
        }
      };
      read_rows(P(), 1);
      if constexpr (ReadsTwice<P>) read_rows(LastRead(), 0);
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kTogether; ++i) {
        if (static_cast<std::int64_t>(i) == left) return;
        P::commit(drafts[i], block, into);
        block.top = block.top + block.across(kStep);
        into = into.at(kStep);
      }
    }
  }

  // The last few rows are added on the way from the drafts to the states.
  template <bool kRepeats>
  static void in_rounds(const Tile& tile, std::int64_t column, std::int64_t first,
                        std::int64_t length, States states) {
    ColumnBlock<P> block = block_of<P>(tile, column, first);
    StateRef<P> into(states, tile.first && first == 0);
    auto* const drafts = reinterpret_cast<Draft*>(tile.scratch);
    const std::int64_t vectors = length / kStep;
    const std::int64_t in_whole_rounds = round_down(block.count, kRowsPerRound);
    const Step rest = block.order.offset(block.first + in_whole_rounds);
    const auto add_rest = [&]<class Read>(Read, Draft draft, Place top) TENFOLD_INLINED {
      for (std::int64_t i = in_whole_rounds; i < block.count; ++i) {
        draft = Read::step(
            draft, block.element(top + rest + block.order.stride * (i - in_whole_rounds)), i);
      }
      return draft;
    };
    const std::int64_t most = ceil_div(vectors, ceil_div(vectors, kMostDrafts));
    for (std::int64_t left = vectors; left > 0; left -= most) {
      const std::int64_t count = std::min(left, most);
      add_round<P, true, kRepeats>(block, 0, count, drafts, into);
      for (std::int64_t turn = kRowsPerRound; turn < in_whole_rounds; turn += kRowsPerRound) {
        add_round<P, false, kRepeats>(block, turn, count, drafts, into);
      }
      if constexpr (ReadsTwice<P>) {
        for (std::int64_t v = 0; v < count; ++v) {
          drafts[v] = add_rest(P(), drafts[v], block.top + block.across(v * kStep));
        }
        for (std::int64_t turn = 0; turn < in_whole_rounds; turn += kRowsPerRound) {
          add_round<LastRead, false, kRepeats>(block, turn, count, drafts, into);
        }
      }
      for (std::int64_t v = 0; v < count; ++v) {
        P::commit(add_rest(LastRead(), drafts[v], block.top), block, into);
        block.top = block.top + block.across(kStep);
        into = into.at(kStep);
      }
    }
  }

 private:
  // One vector's share of the next round's rows.
  template <class T>
  static HWY_INLINE void fetch_share(const std::byte* start, std::int64_t offset) {
    TENFOLD_UNROLL
    for (std::int64_t at = 0; at < kRowsPerRound * kStep * kBytes<T>; at += kCacheLine) {
      prefetch<Cache::kL2>(start, offset + at);
    }
  }

  // Each quarter of a round fetches one row of the next.
  template <class Read, bool kFirst, bool kRepeats>
  static HWY_INLINE void add_round(const ColumnBlock<P>& block, std::int64_t turn,
                                   std::int64_t vectors, Draft* HWY_RESTRICT drafts,
                                   StateRef<P> into) {
    const Place start = block.top + block.order.offset(block.first + turn);
    const Step apart = block.order.stride * std::max<std::int64_t>(block.order.quarter, 1);
    const Step next = block.order.stride * (block.order.quarter > 0 ? 1 : kRowsPerRound);
    const std::int64_t row_bytes = vectors * kVectorBytes;
    const bool streams = row_bytes >= kBytesInFlight || block.order.stride.data <= row_bytes + 64;
    const bool as_if_unpaired = kRepeats && streams && kFetchesAlongRows;
    const bool fetches = kMayFetch && vectors <= kMostFetchedVectors && !as_if_unpaired;
    const std::int64_t share = fetches ? ceil_div(vectors, kRowsPerRound) : vectors;
    const std::int64_t along = streams ? bytes_ahead_of_each_stream() : 0;
    const auto firsts = array_from<kRowsPerRound>([&](std::size_t i) TENFOLD_INLINED {
      return block.element(start + apart * static_cast<std::int64_t>(i));
    });
    const auto add_vector = [&](std::int64_t v, Place top) TENFOLD_INLINED {
      const auto element = [&](std::int64_t i) TENFOLD_INLINED {
        auto loaded = block.element(top + apart * i);
        if constexpr (kRepeats) loaded.y = firsts[static_cast<std::size_t>(i)].y;
        return loaded;
      };
      Draft draft = kFirst ? P::begin(element(0), into.at(v * kStep)) : drafts[v];
      TENFOLD_UNROLL
      for (std::int64_t i = kFirst ? 1 : 0; i < kRowsPerRound; ++i) {
        draft = Read::step(draft, element(i), turn + i);
      }
      drafts[v] = draft;
    };
    Place at = start;
    std::int64_t v = 0;
    if constexpr (kUnrolls && !kFirst) {
      constexpr std::int64_t kTogether = kCacheLine / kVectorBytes;
      for (; !fetches && v + kTogether <= vectors; v += kTogether) {
        TENFOLD_UNROLL
        for (std::int64_t i = 0; i < kTogether; ++i)
          add_vector(v + i, at + block.reader.step_in_turn() * (i * kStep));
        at = at + block.across(kTogether * kStep);
      }
    }
    for (std::int64_t row = 0; v < vectors; ++row) {
      Step ahead = next + apart * row;
      for (const std::int64_t end = std::min(v + share, vectors); v < end; ++v) {
        if (fetches) {
          fetch_share<typename P::Input>(start.data, ahead.data);
          if constexpr (Paired<P> && !kRepeats)
            fetch_share<typename P::Partner>(start.partner, ahead.partner);
        } else if constexpr (kFetchesAlongRows) {
          TENFOLD_UNROLL
          for (std::int64_t i = 0; i < kRowsPerRound; ++i)
            prefetch(at.data, apart.data * i + along);
        }
        add_vector(v, at);
        at = at + block.across(kStep);
        ahead = ahead + block.across(kRowsPerRound * kStep);
      }
    }
  }
};

// A policy's loops. The code that calls them serves every policy, which keeps the build short.
struct ColumnLoops {
  using Sweep = void (*)(const Tile& tile, std::int64_t column, std::int64_t first,
                         std::int64_t length, States states);

  Step widths;
  std::int64_t lanes;  // a power of two
  std::int64_t block;  // the most rows in one sweep
  std::int64_t slots;
  std::int64_t slot_bytes;
  void (*copy_spilled)(States from, States to, std::int64_t count);  // may be null
  Sweep in_one_go;
  Sweep in_rounds;
  Sweep in_rounds_if_partner_repeats;

  HWY_INLINE void sweep(const Tile& tile, std::int64_t column, std::int64_t length,
                        States states) const {
    const Sweep of_many = tile.partner.repeats ? in_rounds_if_partner_repeats : in_rounds;
    for (std::int64_t first = 0; first < tile.rows.count; first += block) {
      const std::int64_t rows = std::min(block, tile.rows.count - first);
      const bool is_few = rows <= (tile.streaming ? kRowsPerRound - 1 : kMostRowsInOneGo);
      (is_few ? in_one_go : of_many)(tile, column, first, length, states);
    }
  }

  HWY_NOINLINE void copy_states(States from, States to, std::int64_t count) const {
    with_copier(count * slot_bytes, [&](auto copy) TENFOLD_INLINED {
      for (std::int64_t i = 0; i < slots; ++i)
        copy(from.data + i * from.pitch, to.data + i * to.pitch);
    });
    if (copy_spilled != nullptr) copy_spilled(from, to, count);
  }
};

// Padded rows lie in the scratch, after room for a single draft.
inline constexpr std::int64_t kPaddedRowsAt = 512;

template <class P, class Sweep = ColumnSweep<P>>
inline constexpr ColumnLoops kColumnLoops = [] {
  constexpr std::int64_t kPadded =
      kMaxColumnRows * Sweep::kStep * (kWidths<P>.data + kWidths<P>.partner);
  static_assert(sizeof(typename Sweep::Draft) <= kPaddedRowsAt);
  static_assert(kPaddedRowsAt + kPadded <= kDraftScratchBytes);
  static_assert(Sweep::kStep * kStateBytes<P> <= kLocalStateBytes);
  return ColumnLoops{kWidths<P>,
                     Sweep::kStep,
                     P::kColumnBlock,
                     P::kSlots,
                     kBytes<typename P::Slot>,
                     P::copy_spilled,
                     Sweep::in_one_go,
                     Sweep::template in_rounds<false>,
                     Sweep::template in_rounds<Sweep::kHoistsPartner>};
}();

// Too few columns for a vector are copied into rows that are that wide.
inline HWY_NOINLINE void absorb_few_columns(const ColumnLoops& loops, const Tile& given,
                                            States states) {
  Tile tile = given;
  std::byte* padded = tile.scratch + kPaddedRowsAt;
  const auto pad = [&](const std::byte*& data, Positions& rows, std::int64_t width) {
    pad_rows(data, rows, tile.length * width, padded, loops.lanes * width);
    data = padded;
    rows.stride = loops.lanes * width;
    padded += kMaxColumnRows * rows.stride;
  };
  pad(tile.data, tile.rows, loops.widths.data);
  if (loops.widths.partner > 0 && !tile.partner.repeats)
    pad(tile.partner.data, tile.partner.rows, loops.widths.partner);
  loops.sweep(tile, 0, loops.lanes, states);
}

// A ragged end is covered by one more vector, which overlaps its neighbour. It starts from nothing
// or from a copy of its states, so the shared columns come out the same both times.
inline HWY_NOINLINE void reduce_columns(const Tile& tile, States states, const ColumnLoops& loops) {
  const std::int64_t whole = tile.length & -loops.lanes;
  if (whole == tile.length) return loops.sweep(tile, 0, whole, states);
  alignas(HWY_MAX_BYTES) std::array<std::byte, kLocalStateBytes> local;
  const States spare = {local.data(), loops.lanes * loops.slot_bytes};
  if (whole == 0) {
    if (!tile.first) {
      std::memset(spare.data, 0, static_cast<std::size_t>(loops.slots * spare.pitch));
      loops.copy_states(states, spare, tile.length);
    }
    absorb_few_columns(loops, tile, spare);
    return loops.copy_states(spare, states, tile.length);
  }
  const std::int64_t last = tile.length - loops.lanes;
  const States end = {states.data + last * loops.slot_bytes, states.pitch};
  if (!tile.first) loops.copy_states(end, spare, loops.lanes);
  loops.sweep(tile, 0, whole, states);
  loops.sweep(tile, last, loops.lanes, tile.first ? end : spare);
  if (!tile.first) loops.copy_states(spare, end, loops.lanes);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
