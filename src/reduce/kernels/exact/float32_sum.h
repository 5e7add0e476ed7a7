// Sums of float32 with no rounding until the end, at about the cost of plain ones.
//
// float32 values that are added in float64 are usually added exactly, and the CPU's sticky flag
// tells whether they were. So a chunk is first totalled plainly. If the flag shows a rounding, the
// chunk is totalled again in more words (word_loops.h), scaled by what the first totals showed. The
// last rung of that ladder holds any float32. Exact totals are then added to the states.
//
// Where a tile may be shown again, data that goes on rounding is only estimated: totalled plainly,
// with a bound on the error. That nearly always settles the rounded result, unless the data
// cancels.
//
// The result is the same on every rung and in any order, so all that follows only decides speed.
#pragma once

#include <cmath>
#include <span>

#include "reduce/kernels/exact/masked_totals.h"
#include "reduce/kernels/exact/word_adder.h"
#include "simd/sticky_flags.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Two words serve elements within about 2^58 of one another, such as squares, and four serve 2^142.
// After the last exact rung come the loops for estimates.
using Ladder = std::array<const WordLoops*, 5>;
inline constexpr std::size_t kEstimate = 4;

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
      if (habit.left > 0 && (tile_.may_estimate || habit.rung.number != kEstimate)) {
        const bool sufficed = climb(first, count, habit.rung, true).number == habit.rung.number;
        habit.left = sufficed ? habit.left - 1 : 0;
        continue;
      }
      habit.rung = climb(first, count, {}, habit.patience > 0);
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
  [[nodiscard]] Rung climb(std::int64_t from, std::int64_t items, Rung rung,
                           bool rounded_before) const {
    const WordLoops& loops = *loops_.ladder[rung.number];
    const bool estimates = rung.number == kEstimate;
    const bool holds_any = loops.words == kWordsForAnyRange;
    const double unit = loops.words == 1 ? 1 : (holds_any ? 1 / kScaleForAnyRange : rung.unit);
    const std::size_t next = tile_.may_estimate && rounded_before ? kEstimate : rung.number + 1;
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
        return Words{loops,    {totals.data + 8 * run * apart, totals.pitch}, count, pieces_, unit,
                     estimates};
      };
      if (raises(kRounded, [&] { total(loops, first, count, unit, totals, apart); }) &&
          !holds_any && !estimates) {
        double size = 0;
        for (std::int64_t run = 0; run < streams; ++run)
          size = std::max(size, size_of(words_of(run)));
        const Rung reached = climb(first, count, {next, unit_for(size)}, true);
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
  static_assert(8 * kStreams * kMostPieces * 2 * kWordsForAnyRange <= sizeof room);
  Climber(loops, tile, states, runs, room).run();
}

inline HWY_NOINLINE void climb_columns(const Float32Loops& loops, const Tile& tile, States states) {
  Climber(loops, tile, states, {0, tile.length, 0, 0},
          {tile.scratch + kDraftScratchBytes, kColumnScratchBytes - kDraftScratchBytes})
      .run();
}

template <class T, class Gate = OpenGate, bool kCounts = false, bool kEstimates = false>
struct Float32Sum : ExactStates<T, kCounts, kEstimates> {
  using Partner = typename Gate::Partner;
  static constexpr std::int64_t kRowLanes = kLanesOfLoneRow;

  static void row(const Tile& tile, States states) { reduce_rows(tile, states, kRowLoops); }

  static void column(const Tile& tile, States states) { climb_columns(kLoops, tile, states); }

 private:
  // To spare the build, a gated sum climbs with its mean's loops, and only the plain sum has every
  // rung.
  static constexpr bool kUpperCounts = !std::is_same_v<Gate, OpenGate>;
  static constexpr std::size_t kMiddle =
      std::is_same_v<Gate, OpenGate> && !Complex<T> ? 4 : kWordsForAnyRange;

  template <std::size_t kWords>
  static constexpr const WordLoops* kUpper =
      &kWordLoops<WordTotals<T, Gate, kUpperCounts, kWords>, kWords>;

  using OneWord = std::conditional_t<std::is_same_v<Gate, MaskGate>, MaskedTotals<kCounts>,
                                     WordTotals<T, Gate, kCounts, 1>>;
  using Estimates = std::conditional_t<std::is_same_v<Gate, OpenGate> && !Complex<T>,
                                       PlainEstimates, WordTotals<T, Gate, kCounts, 2, true>>;
  static_assert(kWordPiece <= MaskedTotals<kCounts>::kRowBlock);

  static constexpr Float32Loops kLoops = {{&kWordLoops<OneWord, 1>, kUpper<2>, kUpper<kMiddle>,
                                           kUpper<kWordsForAnyRange>, &kWordLoops<Estimates, 2>},
                                          {kBytes<T>, std::is_void_v<Partner> ? 0 : 1},
                                          WordAdder<T, kCounts, kEstimates>::complete,
                                          WordAdder<T, kCounts, kEstimates>::add};

  static void one_row(const Tile& tile, std::int64_t row, States state) {
    if (tile.length > 0) climb_rows(kLoops, tile, state, {row, 1, 1, 0});
  }

  static std::int64_t distant_rows(const Tile& tile, States states) {
    const std::int64_t each = tile.rows.count / kStreams;
    climb_rows(kLoops, tile, states, {0, each, kStreams, each});
    return each * kStreams;
  }

  static constexpr RowLoops kRowLoops = {
      kLoops.widths, kRowLanes,   8,
      false,         one_row,     merge_quarters<ExactStates<T, kCounts, kEstimates>>,
      kStreams,      distant_rows};
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
