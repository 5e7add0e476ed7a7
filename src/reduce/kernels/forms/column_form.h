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

inline constexpr std::int64_t kDraftTileBytes = 24 << 10;
// Enough for the sums of a page of a mask, as shorter streams cost more than leaving L1 does.
inline constexpr std::int64_t kMaskedDraftTileBytes = 32 << 10;
static_assert(std::max(kDraftTileBytes, kMaskedDraftTileBytes) <= kColumnScratchBytes);

// Up to this many rows that are in cache, keeping drafts in registers beats storing them.
inline constexpr std::int64_t kMostRowsInOneGo = 16;
// Rows longer than this are streams that the hardware follows by itself.
inline constexpr std::int64_t kMostFetchedRowBytes = 6144;

template <class P>
struct LastReadOf {
  using Type = P;
};
template <ReadsTwice P>
struct LastReadOf<P> {
  using Type = typename P::SecondRead;
};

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

// Absorbs a tile's rows across a whole number of vectors, a block at a time. Calls out of line pass
// no large struct by value: copying one that was just written stalls, which small tiles notice.
template <class P>
class ColumnSweep {
 public:
  using Tag = typename ColumnBlock<P>::Tag;
  using Draft = decltype(P::begin(std::declval<ColumnBlock<P>>().element({}), StateRef<P>()));
  static constexpr std::int64_t kStep = kLanes<Tag>;

  static HWY_NOINLINE void run(const Tile& tile, std::int64_t column, std::int64_t length,
                               States states) {
    for (std::int64_t first = 0; first < tile.rows.count; first += P::kColumnBlock) {
      const std::int64_t rows = std::min(P::kColumnBlock, tile.rows.count - first);
      if (rows <= (tile.streaming ? kRowsPerRound - 1 : kMostRowsInOneGo)) {
        in_one_go(tile, column, first, length / kStep, states);
      } else {
        with_drafts(tile, column, first, length / kStep, states);
      }
    }
  }

 private:
  static constexpr std::int64_t kMostDrafts =
      (std::is_same_v<typename P::Partner, bool> ? kMaskedDraftTileBytes : kDraftTileBytes) /
      kBytes<Draft>;
  using LastRead = typename LastReadOf<P>::Type;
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
  static constexpr std::int64_t kVectorBytes = kStep * kBytes<typename P::Input>;
  static constexpr std::int64_t kMostFetchedVectors = kMostFetchedRowBytes / kVectorBytes;

  // Several vectors share each turn of the short loop over rows, which would else cost more than
  // they.
  static HWY_NOINLINE void in_one_go(const Tile& tile, std::int64_t column, std::int64_t first,
                                     std::int64_t vectors, States states) {
    ColumnBlock<P> block = block_of<P>(tile, column, first);
    StateRef<P> into = {states.data, states.pitch, tile.first && first == 0};
    Upcoming upcoming = tile.upcoming;
    constexpr std::int64_t kVectorsEach = kBytes<Draft> / HWY_MAX_BYTES;
    constexpr std::int64_t kTogether =
        Compact<P> || kVectorsEach > 4 ? 1 : (kVectorsEach > 1 ? 2 : 4);
    const Step down = block.order.offset(block.first);
    const std::int64_t to_fetch = upcoming.bytes_per_column * kStep * kTogether;
    for (std::int64_t left = vectors; left > 0; left -= kTogether) {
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

  static HWY_NOINLINE void with_drafts(const Tile& tile, std::int64_t column, std::int64_t first,
                                       std::int64_t vectors, States states) {
    auto* drafts = reinterpret_cast<Draft*>(tile.scratch);
    const StateRef<P> into = {states.data, states.pitch, tile.first && first == 0};
    if (kHoistsPartner && tile.partner.repeats) {
      in_rounds<kHoistsPartner>(tile, column, first, vectors, drafts, into);
    } else {
      in_rounds<false>(tile, column, first, vectors, drafts, into);
    }
  }

  // The last few rows are added on the way from the drafts to the states.
  template <bool kRepeats>
  static HWY_NOINLINE void in_rounds(const Tile& tile, std::int64_t column, std::int64_t first,
                                     std::int64_t vectors, Draft* drafts,
                                     const StateRef<P>& states) {
    ColumnBlock<P> block = block_of<P>(tile, column, first);
    StateRef<P> into = states;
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
    Place at = start;
    const auto element = [&](std::int64_t i) TENFOLD_INLINED {
      auto loaded = block.element(at + apart * i);
      if constexpr (kRepeats) loaded.y = firsts[static_cast<std::size_t>(i)].y;
      return loaded;
    };
    for (std::int64_t row = 0, v = 0; v < vectors; ++row) {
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
        Draft draft = kFirst ? P::begin(element(0), into.at(v * kStep)) : drafts[v];
        TENFOLD_UNROLL
        for (std::int64_t i = kFirst ? 1 : 0; i < kRowsPerRound; ++i) {
          draft = Read::step(draft, element(i), turn + i);
        }
        drafts[v] = draft;
        at = at + block.across(kStep);
        ahead = ahead + block.across(kRowsPerRound * kStep);
      }
    }
  }
};

// Fewer columns than `lanes` are copied into rows that are that wide. These lie in the scratch from
// `offset` on, and those of the partner follow. The widths are those of one element.
inline HWY_NOINLINE Tile padded_tile(const Tile& given, std::int64_t lanes, std::int64_t offset,
                                     std::int64_t width, std::int64_t partner_width) {
  Tile tile = given;
  const auto pad = [&](const std::byte*& data, Positions& rows, std::int64_t bytes) {
    pad_rows(data, rows, tile.length * bytes, tile.scratch + offset, lanes * bytes);
    data = tile.scratch + offset;
    rows.stride = lanes * bytes;
    offset += kMaxColumnRows * rows.stride;
  };
  pad(tile.data, tile.rows, width);
  if (partner_width > 0 && !tile.partner.repeats)
    pad(tile.partner.data, tile.partner.rows, partner_width);
  return tile;
}

template <class P>
HWY_INLINE void absorb_few_columns(const Tile& tile, States states) {
  constexpr std::int64_t kStep = ColumnSweep<P>::kStep;
  constexpr std::int64_t kWidth = kBytes<typename P::Input>;
  constexpr std::int64_t kPartnerWidth = Paired<P> ? kBytes<PartnerOr<P, char>> : 0;
  // A single draft comes first.
  constexpr std::int64_t kRowsAt = round_up(kBytes<typename ColumnSweep<P>::Draft>, kCacheLine);
  static_assert(kRowsAt + kMaxColumnRows * kStep * (kWidth + kPartnerWidth) <= kColumnScratchBytes);
  ColumnSweep<P>::run(padded_tile(tile, kStep, kRowsAt, kWidth, kPartnerWidth), 0, kStep, states);
}

// A ragged end is covered by one more vector, which overlaps its neighbour. It starts from nothing
// or from a copy of its states, so the shared columns come out the same both times.
template <class P>
HWY_NOINLINE void absorb_ragged_columns(const Tile& tile, States states) {
  using Sweep = ColumnSweep<P>;
  constexpr std::int64_t kStep = Sweep::kStep;
  const StateRef<P> all = {states.data, states.pitch, tile.first};
  const std::int64_t whole = round_down(tile.length, kStep);
  const std::int64_t last = tile.length - kStep;
  if (tile.first && whole > 0) {
    Sweep::run(tile, 0, whole, states);
    return Sweep::run(tile, last, kStep, {all.at(last).data, states.pitch});
  }
  LocalStates<P, kStep> local = {};
  const StateRef<P> end = local.ref(tile.first);
  if (whole == 0) {
    if (!tile.first) end.copy_from(all, tile.length);
    absorb_few_columns<P>(tile, {end.data, end.pitch});
    return all.copy_from(end, tile.length);
  }
  end.copy_from(all.at(last), Constant<kStep>());
  Sweep::run(tile, 0, whole, states);
  Sweep::run(tile, last, kStep, {end.data, end.pitch});
  all.at(last).copy_from(end, Constant<kStep>());
}

template <class P>
void reduce_columns(const Tile& tile, States states) {
  if (tile.length % ColumnSweep<P>::kStep != 0) return absorb_ragged_columns<P>(tile, states);
  ColumnSweep<P>::run(tile, 0, tile.length, states);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
