// Sums of float32 with no rounding until the end, at about the cost of plain ones.
//
// float32 values that are added in float64 are usually added exactly, and the CPU's sticky flag
// tells whether they were. So a chunk is first totalled plainly. If the flag shows a rounding, the
// chunk is totalled again in more words (word_loops.h), scaled by what the first totals showed. The
// last rung of that ladder holds any float32. Exact totals are then added to the states.
//
// The result is the same on every rung and in any order, so all that follows only decides speed.
#pragma once

#include <cmath>
#include <span>

#include "reduce/kernels/exact/state.h"
#include "reduce/kernels/exact/word_loops.h"
#include "simd/sticky_flags.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Two words serve elements within about 2^58 of one another, such as squares, and four serve 2^142.
using Ladder = std::array<const WordLoops*, 4>;

// Exact totals, for `count` neighbouring outputs.
struct Words {
  const WordLoops& loops;
  States totals;
  std::int64_t count;
  std::int64_t pieces;
  double unit;  // of the first word

  [[nodiscard]] HWY_INLINE std::byte* at(std::int64_t piece, std::int64_t term) const {
    return totals.data + (piece * loops.terms + term) * totals.pitch;
  }
};

// Adds words to the states of ExactStates<T, kCounts>.
template <class T, bool kCounts>
class WordAdder {
 public:
  using Layout = ExactStates<T, kCounts>;

  // For the totals of one word that are already in place in the first slot of each front.
  static void complete(States states, std::int64_t count) {
    const StateRef<Layout> all(states, true);
    for_each_vector<double>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      TENFOLD_UNROLL
      for (std::size_t slot = 0; slot < Layout::kCountSlot; ++slot) {
        if (slot % 3 != 0) store(hn::Zero(d), all.at(i).slot(slot));
      }
    });
  }

  static void add(const Words& given, States states, const Tile& tile) {
    const Words words = given;  // stores to the states cannot alias a copy
    const StateRef<Layout> all(states, tile.first);
    const bool fits_front = all.empty && words.loops.words == 2 && words.pieces == 1;
    for_each_vector<double>(words.count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      const StateRef<Layout> own = all.at(i);
      if (own.empty) own.set(Layout::identity(d));
      TENFOLD_UNROLL
      for (std::size_t part = 0; part < Layout::kParts; ++part) {
        const auto term = static_cast<std::int64_t>(part) * words.loops.words;
        const ExactState<float> sum = Layout::sum_in(own, part);
        if (words.loops.words == 1) {
          for (std::int64_t piece = 0; piece < words.pieces; ++piece)
            sum.add(load(d, words.at(piece, term) + 8 * i));
        } else if (fits_front) {
          store(word(d, words, 0, term, i, words.unit), sum.front);
          store(zero_if_nan(word(d, words, 0, term + 1, i, words.unit)), sum.front + sum.pitch);
        } else {
          add_several(d, words, term, i, sum, tile.concludes);
        }
      }
      for (std::int64_t piece = 0; kCounts && piece < words.pieces; ++piece) {
        std::byte* const count = own.slot(Layout::kCountSlot);
        store(hn::Add(load(d, count), load(d, words.at(piece, words.loops.terms - 1) + 8 * i)),
              count);
      }
    });
  }

 private:
  static constexpr std::size_t kMostWords = kWordsForAnyRange * kLongRowBytes / 4 / kWordPiece;

  template <class D>
  static HWY_INLINE hn::Vec<D> word(D d, const Words& words, std::int64_t piece, std::int64_t term,
                                    std::int64_t lane, double unit) {
    return hn::Mul(load(d, words.at(piece, term) + 8 * lane), hn::Set(d, unit));
  }

  template <class D>
  static HWY_INLINE void add_several(D d, const Words& words, std::int64_t term, std::int64_t lane,
                                     const ExactState<float>& sum, bool concludes) {
    auto high = load(d, sum.front);
    auto low = load(d, sum.front + sum.pitch);
    auto left_over = hn::Zero(d);
    std::array<std::array<double, kLanes<D>>, kMostWords> excesses;
    std::size_t count = 0;
    for (std::int64_t piece = 0; piece < words.pieces; ++piece) {
      double unit = words.unit;
      for (std::int64_t k = 0; k < words.loops.words; ++k) {
        if (k > 0 && k + 1 < words.loops.words) unit *= 1 / kWordRatio;
        const auto added = word(d, words, piece, term + k, lane, unit);
        // An infinite element is whole, and leaves NaN for the other words.
        const auto [next, lost] = two_sum(high, k == 0 ? added : zero_if_nan(added));
        const auto [rest, excess] = two_sum(low, lost);
        high = next;
        low = rest;
        left_over = hn::Add(left_over, hn::Abs(excess));
        hn::StoreU(excess, d, excesses[count++].data());
      }
    }
    LaneSet spills = lanes_where(d, hn::Gt(left_over, hn::Zero(d)));
    if (spills != 0 && concludes) {
      // What cannot carry the sum to another float64 cannot change a narrower result either.
      const auto lost = two_sum(high, low)[1];
      spills &= ~lanes_where(d, hn::Gt(hn::Abs(lost), hn::Add(left_over, left_over)));
    }
    store(high, sum.front);
    store(low, sum.front + sum.pitch);
    if (spills != 0) spill(sum, spills, excesses[0].data(), kLanes<D>, count);
  }

  static HWY_NOINLINE void spill(const ExactState<float> sum, LaneSet lanes, const double* excesses,
                                 std::int64_t apart, std::size_t count) {
    for_each_lane(lanes, [&](std::size_t lane) HWY_ATTR {
      sum.at(lane).add_each(static_cast<std::int64_t>(count), [&](std::int64_t i) TENFOLD_INLINED {
        return excesses[i * apart + static_cast<std::int64_t>(lane)];
      });
    });
  }
};

// What the code that serves every type and gate needs to know of one.
struct Float32Loops {
  Ladder ladder;
  Step widths;
  void (*complete)(States states, std::int64_t count);
  void (*add)(const Words& words, States states, const Tile& tile);
};

// The kernels' work on one tile, in chunks of its items: its columns, or the rows of each stream.
class Climber {
 public:
  // With no `streams` it is for the Column form. `room` holds the totals of a chunk.
  HWY_INLINE Climber(const Float32Loops& loops, const Tile& tile, States states, RowRuns runs,
                     std::span<std::byte> room)
      : loops_(loops),
        tile_(tile),
        states_(states),
        runs_(runs),
        pieces_(runs.streams == 0 ? 1 : ceil_div(tile.length, kWordPiece)),
        room_(room) {}

  // Data that needed more words tends to go on needing them, so the lower rungs are then passed
  // over for a while. That grows each time that they fail again.
  HWY_NOINLINE void run() const {
    constexpr int kMostPassedOver = 31;
    static thread_local Habit its_habit;
    Habit& habit = its_habit;
    const std::int64_t most = capacity(*loops_.ladder[0]);
    for (std::int64_t first = 0; first < runs_.count; first += most) {
      const std::int64_t count = std::min(most, runs_.count - first);
      if (habit.left > 0) {
        const bool sufficed = climb(first, count, habit.rung).number == habit.rung.number;
        habit.left = sufficed ? habit.left - 1 : 0;
        continue;
      }
      habit.rung = climb(first, count, {});
      habit.left = habit.rung.number == 0 ? 0 : habit.patience;
      habit.patience =
          habit.rung.number == 0 ? 0 : std::min(2 * habit.patience + 1, kMostPassedOver);
    }
  }

 private:
  struct Rung {
    std::size_t number;
    double unit;  // of the first word
  };

  struct Habit {
    Rung rung;
    int left;
    int patience;
  };

  // Rows are taken in chunks of about this many elements, which a second read finds in L2.
  static constexpr std::int64_t kRowChunk = 32 << 10;

  [[nodiscard]] HWY_INLINE std::int64_t capacity(const WordLoops& loops) const {
    const std::int64_t doubles = std::ssize(room_) / 8;
    const std::int64_t each = std::max<std::int64_t>(runs_.streams, 1) * pieces_ * loops.terms;
    const std::int64_t elements = runs_.streams * tile_.length;
    // Small tiles are spared the divisions.
    if (runs_.count * each <= doubles && runs_.count * elements <= kRowChunk) return runs_.count;
    if (runs_.streams == 0) return round_down(doubles / each, kMostLanesInVector);
    return std::clamp<std::int64_t>(kRowChunk / elements, 1, doubles / each);
  }

  // Returns the highest rung that these items needed.
  // NOLINTNEXTLINE(misc-no-recursion): once for each rung
  [[nodiscard]] Rung climb(std::int64_t from, std::int64_t items, Rung rung) const {
    const WordLoops& loops = *loops_.ladder[rung.number];
    const bool is_last = loops.words == kWordsForAnyRange;
    const double unit = loops.words == 1 ? 1 : (is_last ? 1 / kScaleForAnyRange : rung.unit);
    const bool in_place = tile_.first && loops.words * pieces_ == 1;
    const std::int64_t streams = std::max<std::int64_t>(runs_.streams, 1);
    const std::int64_t most = rung.number == 0 ? items : capacity(loops);
    Rung highest = rung;
    for (std::int64_t first = from; first < from + items; first += most) {
      const std::int64_t count = std::min(most, from + items - first);
      const States states = {states_.data + 8 * first, states_.pitch};
      const States totals = in_place ? States{states.data, 3 * states.pitch}
                                     : States{room_.data(), 8 * streams * count};
      const std::int64_t apart = in_place ? runs_.apart : count;
      const auto words_of = [&](std::int64_t run) {
        return Words{loops, {totals.data + 8 * run * apart, totals.pitch}, count, pieces_, unit};
      };
      if (raises(kRounded, [&] { total(loops, first, count, unit, totals, apart); }) && !is_last) {
        double size = 0;
        for (std::int64_t run = 0; run < streams; ++run)
          size = std::max(size, size_of(words_of(run)));
        const Rung reached = climb(first, count, {rung.number + 1, unit_for(size)});
        if (reached.number > highest.number) highest = reached;
        continue;
      }
      for (std::int64_t run = 0; run < streams; ++run) {
        const States own = {states.data + 8 * run * runs_.apart, states.pitch};
        in_place ? loops_.complete(own, count) : loops_.add(words_of(run), own, tile_);
      }
    }
    return highest;
  }

  HWY_INLINE void total(const WordLoops& loops, std::int64_t first, std::int64_t count, double unit,
                        States totals, std::int64_t apart) const {
    Tile tile = tile_;
    if (loops.words > 1) tile.scale = 1 / unit;
    if (runs_.streams > 0) {
      const RowRuns runs = {runs_.first + first, count, runs_.streams, runs_.apart};
      return (runs.streams == 1 ? loops.one_stream : loops.four_streams)(tile, runs, totals, apart);
    }
    tile.data += first * loops_.widths.data;
    if (loops_.widths.partner > 0 && !tile.partner.repeats) tile.partner.data += first;
    tile.upcoming.offset += first * tile.upcoming.bytes_per_column;
    tile.length = count;
    tile.first = true;
    reduce_columns(tile, totals, *loops.columns);
  }

  // The greatest finite magnitude among the first words.
  [[nodiscard]] HWY_NOINLINE double size_of(const Words& words) const {
    double size = 0;
    for (std::int64_t piece = 0; piece < words.pieces; ++piece) {
      for (std::int64_t part = 0; part < loops_.widths.data / 4; ++part) {
        for (std::int64_t i = 0; i < words.count; ++i) {
          const double total =
              std::abs(read<double>(words.at(piece, part * words.loops.words) + 8 * i));
          if (total > size && std::isfinite(total)) size = total;
        }
      }
    }
    return size * words.unit;
  }

  // The first word then has room for totals of 2^9 times this size.
  static HWY_INLINE double unit_for(double size) {
    return std::ldexp(1.0, std::ilogb(std::max(size, 0x1p-149)) - 43);
  }

  const Float32Loops& loops_;
  const Tile& tile_;
  States states_;
  RowRuns runs_;
  std::int64_t pieces_;
  std::span<std::byte> room_;
};

inline HWY_NOINLINE void climb_rows(const Float32Loops& loops, const Tile& tile, States states,
                                    const RowRuns& runs) {
  alignas(kCacheLine) std::array<std::byte, 4096> room;
  Climber(loops, tile, states, runs, room).run();
}

inline HWY_NOINLINE void climb_columns(const Float32Loops& loops, const Tile& tile, States states) {
  Climber(loops, tile, states, {0, tile.length, 0, 0},
          {tile.scratch + kDraftScratchBytes, kColumnScratchBytes - kDraftScratchBytes})
      .run();
}

template <class T, class Gate = OpenGate, bool kCounts = false>
struct Float32Sum : ExactStates<T, kCounts> {
  using Partner = typename Gate::Partner;
  static constexpr std::int64_t kRowLanes = kLanesOfLoneRow;

  static void row(const Tile& tile, States states) {
    reduce_rows(tile, states, tile.partner.inverted ? kRowLoops<true> : kRowLoops<false>);
  }

  static void column(const Tile& tile, States states) {
    climb_columns(tile.partner.inverted ? kLoops<true> : kLoops<false>, tile, states);
  }

 private:
  // To spare the build, nansum climbs with nanmean's loops, and only the plain sum has every rung.
  static constexpr bool kUpperCounts = std::is_same_v<Gate, NumbersGate>;
  static constexpr std::size_t kMiddle =
      std::is_same_v<Gate, OpenGate> && !Complex<T> ? 4 : kWordsForAnyRange;

  template <std::size_t kWords>
  static constexpr const WordLoops* kUpper =
      &kWordLoops<WordTotals<T, Gate, kUpperCounts, kWords>, kWords>;

  template <bool kInverted>
  static constexpr Float32Loops kLoops = {
      {&kWordLoops<ForSense<WordTotals<T, Gate, kCounts, 1>, kInverted>, 1>, kUpper<2>,
       kUpper<kMiddle>, kUpper<kWordsForAnyRange>},
      {kBytes<T>, std::is_void_v<Partner> ? 0 : 1},
      WordAdder<T, kCounts>::complete,
      WordAdder<T, kCounts>::add};

  template <bool kInverted>
  static void one_row(const Tile& tile, std::int64_t row, States state) {
    if (tile.length > 0) climb_rows(kLoops<kInverted>, tile, state, {row, 1, 1, 0});
  }

  template <bool kInverted>
  static std::int64_t distant_rows(const Tile& tile, States states) {
    const std::int64_t each = tile.rows.count / kStreams;
    climb_rows(kLoops<kInverted>, tile, states, {0, each, kStreams, each});
    return each * kStreams;
  }

  template <bool kInverted>
  static constexpr RowLoops kRowLoops = {kLoops<kInverted>.widths,
                                         kRowLanes,
                                         8,
                                         false,
                                         one_row<kInverted>,
                                         merge_quarters<ExactStates<T, kCounts>>,
                                         kStreams,
                                         distant_rows<kInverted>};
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
