// Loops that total float32 plainly, in one float64 word or in several.
//
// For several words, an element is first scaled by a power of two. Its nearest whole number goes to
// the first word, and the rest is scaled up by kWordRatio for the next. The last word takes all
// that is left. None of those steps rounds, so only adding up can.
#pragma once

#include "reduce/kernels/forms/table_row.h"
#include "reduce/kernels/policies/gates.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

inline constexpr double kWordRatio = 0x1p42;

// A row is totalled in pieces of this length, as longer totals are more often rounded.
inline constexpr std::int64_t kWordPiece = 2048;

// The Row form cuts longer rows into quarters.
inline constexpr std::int64_t kMostPieces =
    std::max(kLongRowBytes, kMaxRowBytes / kStreams) / kBytes<float> / kWordPiece;

// With this scale, so many words cover the range of float32, and leave room to add up a piece.
inline constexpr std::size_t kWordsForAnyRange = 7;
inline constexpr double kScaleForAnyRange = 0x1p-87;

// The words of each part in turn, and then if kCounts the element's weight.
template <class Gate, bool kCounts, std::size_t kWords>
struct IntoWords {
  template <class E>
  HWY_INLINE auto operator()(E e) const {
    const auto whole = Gated<Gate, kCounts>()(e);
    constexpr std::size_t kParts = std::tuple_size_v<decltype(whole)> - (kCounts ? 1 : 0);
    std::array<typename decltype(whole)::value_type, kParts * kWords + (kCounts ? 1 : 0)> terms;
    terms.back() = whole.back();
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kParts; ++part) {
      auto rest = whole[part];
      TENFOLD_UNROLL
      for (std::size_t word = 0; word + 1 < kWords; ++word) {
        terms[part * kWords + word] = hn::Round(rest);
        rest = hn::Sub(rest, terms[part * kWords + word]);
        if (word + 2 < kWords) rest = hn::Mul(rest, hn::Set(tag_of(rest), kWordRatio));
      }
      terms[(part + 1) * kWords - 1] = rest;
    }
    return terms;
  }
  static constexpr bool kAddsOnMultipliers = true;
};

// Likewise for an estimate, whose two words are the element and its magnitude.
template <class Gate, bool kCounts>
struct WithMagnitude {
  template <class E>
  HWY_INLINE auto operator()(E e) const {
    const auto whole = Gated<Gate, kCounts>()(e);
    constexpr std::size_t kParts = std::tuple_size_v<decltype(whole)> - (kCounts ? 1 : 0);
    return array_from<2 * kParts + (kCounts ? 1 : 0)>([&](std::size_t i) TENFOLD_INLINED {
      return i % 2 == 0 ? whole[i / 2] : hn::Abs(whole[i / 2]);
    });
  }
  static constexpr bool kAddsOnMultipliers = true;
};

// A piece has at least two lanes, so an element meets little more than half as many roundings as
// this allows for, and so does its magnitude.
inline constexpr double kErrorPerMagnitude = kWordPiece * 0x1p-53;

// A policy whose states are the totals of a single block.
template <class T, class Gate, bool kCounts, std::size_t kWords, bool kEstimates = false>
struct WordTotals : Policy<T, double, double, kPartsOf<T> * kWords + (kCounts ? 1 : 0)>,
                    Folding<Plus, std::conditional_t<kEstimates, WithMagnitude<Gate, kCounts>,
                                                     IntoWords<Gate, kCounts, kWords>>> {
  using Partner = typename Gate::Partner;
  static constexpr std::size_t kRowTerms = WordTotals::kSlots;
  static constexpr std::int64_t kRowLanes = kRowTerms > 3 ? kLanes<Full<double>> : 8;
  static constexpr bool kScales = kWords > 1 && !kEstimates;

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    into.set(draft);
  }
};

// Along rows of plain float32 the magnitudes are added up as they are, which takes half as many
// instructions. If they overflow, the estimate settles nothing.
struct PlainEstimates : WordTotals<float, OpenGate, false, 2, true> {
  static constexpr std::size_t kRowTerms = 1;
  static constexpr std::int64_t kRowLanes = kCacheLine / kBytes<float>;

  template <class P, std::size_t kRows, class Into>
  static HWY_INLINE auto summarize(const RowBlock<P, kRows>& block, Into) {
    const Full<double> d;
    const Full<float> df;
    constexpr std::size_t kChains = 4 / kRows;
    std::array<Vectors<Full<double>, kChains>, kRows> totals;
    totals.fill(identities<Plus, kChains>(d));
    auto sizes = identities<Plus, kRows>(df);
    const std::int64_t ahead = block.reader.ahead(kRows).data;
    const std::int64_t whole = block.count & -kRowLanes;
    for (std::int64_t at = 0; at != 4 * whole; at += kCacheLine) {
      TENFOLD_UNROLL
      for (std::size_t row = 0; row < kRows; ++row) {
        const std::byte* const line = block.rows[row].data + at;
        prefetch(line, ahead);
        TENFOLD_UNROLL
        for (std::size_t v = 0; v < kRowLanes / kLanes<Full<double>>; ++v) {
          const std::byte* const from = line + v * HWY_MAX_BYTES / 2;
          totals[row][v % kChains] =
              add_on_multipliers(totals[row][v % kChains], load_as<float>(d, from));
          if (v % 2 == 0) sizes[row] = hn::Add(sizes[row], hn::Abs(load(df, from)));
        }
      }
    }
    auto terms = fold_each<Plus>(array_from<kRows>([&](std::size_t row) TENFOLD_INLINED {
      auto total = totals[row][0];
      TENFOLD_UNROLL
      for (std::size_t chain = 1; chain < kChains; ++chain)
        total = hn::Add(total, totals[row][chain]);
      const auto size = fold_lanes<Plus, kLanes<Full<double>>>(std::array{sizes[row]})[0];
      return fold_lanes<Plus, kRows>(std::array{total, widen(d, size)});
    }));
    if (whole == block.count) return terms;
    RowBlock<P, kRows> tail = block.copy();
    tail.count -= whole;
    TENFOLD_UNROLL
    for (std::size_t row = 0; row < kRows; ++row) tail.rows[row] = block.place(row, whole);
    return combine<Plus>(terms, WordTotals::summarize(tail, 0));
  }
};

// One row has to keep the adders busy by itself. With so many lanes each, four rows would draw a
// tenth less from memory on Zen 3.
inline constexpr std::int64_t kLanesOfLoneRow = 16;

template <class P>
struct LoneRow : P {
  static constexpr std::int64_t kRowLanes = P::kRowTerms == 1 ? kLanesOfLoneRow : P::kRowLanes;
};

// `streams` runs of `count` rows, which begin at `first` and every `apart` rows from there.
struct RowRuns {
  std::int64_t first;
  std::int64_t count;
  std::int64_t streams;
  std::int64_t apart;
};

// Each piece of a row fills the next slots of `totals`, where the runs lie `apart` lanes apart.
template <class P, std::size_t kRows>
void total_rows(const Tile& given, const RowRuns& given_runs, States totals, std::int64_t apart) {
  const Tile tile = given;  // stores to the totals cannot alias a copy
  const RowRuns runs = given_runs;
  for (std::int64_t i = 0; i < runs.count; ++i) {
    for (std::int64_t run = 0; run < runs.streams; run += std::int64_t{kRows}) {
      const auto rows = array_from<kRows>([&](std::size_t k) TENFOLD_INLINED {
        return start_of_row<P>(tile,
                               runs.first + i + (run + static_cast<std::int64_t>(k)) * runs.apart);
      });
      RowBlock<P, kRows> block = {rows, Reader<P>(tile), 0, 0, 0};
      std::byte* to = totals.data + 8 * (run * apart + i);
      for (std::int64_t left = tile.length; left > 0; left -= kWordPiece) {
        block.count = std::min(left, kWordPiece);
        const auto terms = P::summarize(block, 0);
        TENFOLD_UNROLL
        for (std::size_t term = 0; term < P::kSlots; ++term, to += totals.pitch) {
          std::array<double, kRows> lanes;
          hn::StoreU(terms[term], typename decltype(block)::Tag(), lanes.data());
          TENFOLD_UNROLL
          for (std::size_t k = 0; k < kRows; ++k)
            write(lanes[k], to + 8 * static_cast<std::int64_t>(k) * apart);
        }
        TENFOLD_UNROLL
        for (std::size_t k = 0; k < kRows; ++k) block.rows[k] = block.place(k, block.count);
      }
    }
  }
}

// The loops for one number of words.
struct WordLoops {
  using Rows = void (*)(const Tile& tile, const RowRuns& runs, States totals, std::int64_t apart);

  std::int64_t words;
  std::int64_t terms;
  Rows one_stream;
  Rows four_streams;
  const ColumnLoops* columns;
};

template <class P, std::int64_t kWords>
inline constexpr WordLoops kWordLoops = [] {
  WordLoops loops = {kWords, P::kSlots, total_rows<LoneRow<P>, 1>, total_rows<LoneRow<P>, 1>,
                     &kColumnLoops<P>};
  if constexpr (P::kRowTerms <= 3 && rows_together<P>() > 1)
    loops.four_streams = total_rows<P, rows_together<P>()>;
  return loops;
}();

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
