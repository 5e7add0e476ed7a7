// The Column form: neighbouring elements belong to neighbouring outputs.
//
// Rows stream four at a time through a tile of drafts. More at once would overrun a cache set when
// the stride is a power of two. A few rows that are already in cache are taken in one go instead.
// Either way a column's elements meet its draft one by one, so the bits are the same.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <new>

#include "cpu/reduce/column_block.h"
#include "cpu/reduce/state_ref.h"
#include "cpu/reduce/tables.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

inline constexpr std::int64_t kDraftTileBytes = 24 << 10;

template <class P>
struct LastReadOf {
  using Type = P;
};
template <class P>
requires requires { typename P::SecondRead; }
struct LastReadOf<P> {
  using Type = typename P::SecondRead;
};

// Absorbs one block of rows, across a whole number of vectors.
template <class P>
class ColumnSweep {
 public:
  using Tag = typename ColumnBlock<P>::Tag;
  using Draft = decltype(P::begin(std::declval<ColumnBlock<P>>().element({}), StateRef<P>()));
  static constexpr std::int64_t kStep = kLanes<Tag>;
  static constexpr std::int64_t kMostDrafts = kDraftTileBytes / kBytes<Draft>;

  // `drafts` has room for kMostDrafts, or for all the vectors.
  static HWY_INLINE void run(const ColumnBlock<P>& block, std::int64_t length, const Tile& tile,
                             Draft* drafts, StateRef<P> into) {
    if (block.count <= (tile.streaming ? kRowsPerPass - 1 : 16)) {
      in_one_go(block, length / kStep, tile.upcoming, into);
    } else if (kHoistsPartner && tile.partner.repeats) {
      in_passes<kHoistsPartner>(block, length / kStep, drafts, into);
    } else {
      in_passes<false>(block, length / kStep, drafts, into);
    }
  }

 private:
  using LastRead = typename LastReadOf<P>::Type;
  static constexpr bool kReadsTwice = !std::is_same_v<LastRead, P>;
  // Large drafts and partners make sweeps narrow and slow, and the hardware then finds each new
  // stream too late. On Zen 3, fetching ahead gains those a tenth or more, and costs the others as
  // much.
  static constexpr bool kMayFetch = sizeof(Draft) > HWY_MAX_BYTES || Paired<P>;
  // Zen 3 follows long streams well by itself, and Zen 5 does not.
  static constexpr bool kFetchesAlongRows = HWY_MAX_BYTES == 64;
  // Real totals with one factor for each row have loops that keep it in a register.
  static constexpr bool kHoistsPartner = std::is_floating_point_v<typename P::Partner> &&
                                         !Complex<typename P::Input> && P::kRowTerms <= 2;
  static constexpr std::int64_t kVectorBytes = kStep * kBytes<typename P::Input>;
  static constexpr std::int64_t kMostFetchedVectors = 6144 / kVectorBytes;

  // Several vectors share each turn of the short loop over rows, which would else cost more than
  // they.
  static HWY_NOINLINE void in_one_go(ColumnBlock<P> block, std::int64_t vectors, Upcoming upcoming,
                                     StateRef<P> into) {
    constexpr std::int64_t kVectorsEach = kBytes<Draft> / HWY_MAX_BYTES;
    constexpr std::int64_t kTogether = kVectorsEach > 4 ? 1 : (kVectorsEach > 1 ? 2 : 4);
    const Step first = block.order.offset(block.first);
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
        tops[i] = block.top + first + block.across(v * kStep);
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
      if constexpr (kReadsTwice) read_rows(LastRead(), 0);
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
  static HWY_NOINLINE void in_passes(ColumnBlock<P> block, std::int64_t vectors, Draft* drafts,
                                     StateRef<P> into) {
    const std::int64_t passed = round_down(block.count, kRowsPerPass);
    const Step rest = block.order.offset(block.first + passed);
    const auto add_rest = [&]<class Read>(Read, Draft draft, Place top) TENFOLD_INLINED {
      for (std::int64_t i = passed; i < block.count; ++i) {
        draft = Read::step(draft, block.element(top + rest + block.order.stride * (i - passed)), i);
      }
      return draft;
    };
    const std::int64_t most = ceil_div(vectors, ceil_div(vectors, kMostDrafts));
    for (std::int64_t left = vectors; left > 0; left -= most) {
      const std::int64_t count = std::min(left, most);
      pass<P, true, kRepeats>(block, 0, count, drafts, into);
      for (std::int64_t turn = kRowsPerPass; turn < passed; turn += kRowsPerPass) {
        pass<P, false, kRepeats>(block, turn, count, drafts, into);
      }
      if constexpr (kReadsTwice) {
        for (std::int64_t v = 0; v < count; ++v) {
          drafts[v] = add_rest(P(), drafts[v], block.top + block.across(v * kStep));
        }
        for (std::int64_t turn = 0; turn < passed; turn += kRowsPerPass) {
          pass<LastRead, false, kRepeats>(block, turn, count, drafts, into);
        }
      }
      for (std::int64_t v = 0; v < count; ++v) {
        P::commit(add_rest(LastRead(), drafts[v], block.top), block, into);
        block.top = block.top + block.across(kStep);
        into = into.at(kStep);
      }
    }
  }

  // One vector's share of the next pass's rows.
  template <class T>
  static HWY_INLINE void fetch_share(const std::byte* start, std::int64_t offset) {
    TENFOLD_UNROLL
    for (std::int64_t at = 0; at < kRowsPerPass * kStep * kBytes<T>; at += kCacheLine) {
      prefetch<Cache::kL2>(start, offset + at);
    }
  }

  // Each quarter of a pass fetches one row of the next.
  template <class Read, bool kFirst, bool kRepeats>
  static HWY_INLINE void pass(const ColumnBlock<P>& block, std::int64_t turn, std::int64_t vectors,
                              Draft* HWY_RESTRICT drafts, StateRef<P> into) {
    const Place start = block.top + block.order.offset(block.first + turn);
    const Step apart = block.order.stride * std::max<std::int64_t>(block.order.quarter, 1);
    const Step next = block.order.stride * (block.order.quarter > 0 ? 1 : kRowsPerPass);
    const std::int64_t row_bytes = vectors * kVectorBytes;
    const bool streams = row_bytes >= kBytesInFlight || block.order.stride.data <= row_bytes + 64;
    const bool as_if_unpaired = kRepeats && streams && kFetchesAlongRows;
    const bool fetches = kMayFetch && vectors <= kMostFetchedVectors && !as_if_unpaired;
    const std::int64_t share = fetches ? ceil_div(vectors, kRowsPerPass) : vectors;
    const std::int64_t along = streams ? bytes_ahead_of_each_stream() : 0;
    const auto firsts = array_from<kRowsPerPass>([&](std::size_t i) TENFOLD_INLINED {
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
          for (std::int64_t i = 0; i < kRowsPerPass; ++i) prefetch(at.data, apart.data * i + along);
        }
        Draft draft = kFirst ? P::begin(element(0), into.at(v * kStep)) : drafts[v];
        TENFOLD_UNROLL
        for (std::int64_t i = kFirst ? 1 : 0; i < kRowsPerPass; ++i) {
          draft = Read::step(draft, element(i), turn + i);
        }
        drafts[v] = draft;
        at = at + block.across(kStep);
        ahead = ahead + block.across(kRowsPerPass * kStep);
      }
    }
  }
};

template <class P>
HWY_NOINLINE void absorb_columns(const Tile& tile, std::int64_t first_column, std::int64_t length,
                                 typename ColumnSweep<P>::Draft* drafts, StateRef<P> into) {
  const std::int64_t rows = tile.rows.count;
  const bool deals = tile.streaming && !P::kKeyed && !P::kSequential;
  ColumnBlock<P> block = {.top = {tile.data, Paired<P> ? tile.partner.data : nullptr},
                          .reader = Reader<P>(tile),
                          .order = {{tile.rows.stride, Paired<P> ? tile.partner.rows.stride : 0},
                                    deals ? rows / kRowsPerPass : 0},
                          .first = 0,
                          .count = 0,
                          .key = tile.key,
                          .key_step = tile.key_step};
  block.top = block.top + block.across(first_column);
  // A draft keeps the first of equals, so rows must come in the order of their keys.
  if (P::kKeyed && tile.key_step < 0) {
    block.top = block.top + block.order.stride * (rows - 1);
    block.order.stride = block.order.stride * -1;
    block.key += (rows - 1) * block.key_step;
    block.key_step = -block.key_step;
  }
  static_assert(!P::kKeyed || P::kColumnBlock == kMaxColumnRows,
                "later blocks would need new keys");
  for (; block.first < rows; block.first += P::kColumnBlock, into.empty = false) {
    block.count = std::min(P::kColumnBlock, rows - block.first);
    ColumnSweep<P>::run(block, length, tile, drafts, into);
  }
}

template <class P>
HWY_NOINLINE void absorb_wide_columns(const Tile& tile, std::int64_t first_column,
                                      std::int64_t length, StateRef<P> into) {
  using Sweep = ColumnSweep<P>;
  using Draft = typename Sweep::Draft;
  // No more than are needed: callers with narrow tiles may be deep in a small stack.
  const auto count = static_cast<std::size_t>(std::min(Sweep::kMostDrafts, length / Sweep::kStep));
  void* drafts = __builtin_alloca_with_align(count * sizeof(Draft), alignof(Draft) * CHAR_BIT);
  absorb_columns<P>(tile, first_column, length, static_cast<Draft*>(drafts), into);
}

// Fewer columns than lanes: they are copied into rows that are a vector wide.
template <class P>
HWY_NOINLINE void absorb_few_columns(Tile tile, StateRef<P> into) {
  constexpr std::int64_t kStep = ColumnSweep<P>::kStep;
  constexpr std::int64_t kWidth = kBytes<typename P::Input>;
  constexpr std::int64_t kPartnerWidth =
      kBytes<std::conditional_t<Paired<P>, typename P::Partner, char>>;
  std::array<std::byte, kMaxColumnRows * kStep * kWidth> padded;
  std::array<std::byte, Paired<P> ? kMaxColumnRows * kStep * kPartnerWidth : 1> padded_partner;
  pad_rows(tile.data, tile.rows, tile.length * kWidth, padded.data(), kStep * kWidth);
  tile.data = padded.data();
  tile.rows.stride = kStep * kWidth;
  if (Paired<P> && !tile.partner.repeats) {
    pad_rows(tile.partner.data, tile.partner.rows, tile.length * kPartnerWidth,
             padded_partner.data(), kStep * kPartnerWidth);
    tile.partner.data = padded_partner.data();
    tile.partner.rows.stride = kStep * kPartnerWidth;
  }
  typename ColumnSweep<P>::Draft draft;
  absorb_columns<P>(tile, 0, kStep, &draft, into);
}

// A ragged end is covered by one more vector, which overlaps its neighbour. That vector works on a
// copy of its states, so the shared columns come out the same both times.
template <class P>
void reduce_columns(const Tile& tile, States states) {
  constexpr std::int64_t kStep = ColumnSweep<P>::kStep;
  const StateRef<P> all = {states.data, states.pitch, tile.first};
  const std::int64_t whole = tile.length / kStep * kStep;
  if (whole == tile.length) return absorb_wide_columns<P>(tile, 0, whole, all);

  LocalStates<P, kStep> local = {};
  const StateRef<P> end = local.ref(tile.first);
  if (whole == 0) {
    if (!tile.first) end.copy_from(all, tile.length);
    absorb_few_columns<P>(tile, end);
    return all.copy_from(end, tile.length);
  }
  const std::int64_t last = tile.length - kStep;
  if (!tile.first) end.copy_from(all.at(last), kStep);
  absorb_wide_columns<P>(tile, 0, whole, all);
  absorb_wide_columns<P>(tile, last, kStep, end);
  all.at(last).copy_from(end, kStep);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
