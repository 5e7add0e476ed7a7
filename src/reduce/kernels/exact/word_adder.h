// Adds the totals of a chunk of float32, in words, to exact states.
#pragma once

#include "reduce/kernels/exact/state.h"
#include "reduce/kernels/exact/word_loops.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Totals, for `count` neighbouring outputs.
struct Words {
  const WordLoops& loops;
  States totals;
  std::int64_t count;
  std::int64_t pieces;
  double unit;  // of the first word
  bool are_estimates;

  [[nodiscard]] HWY_INLINE std::byte* at(std::int64_t piece, std::int64_t term) const {
    return totals.data + (piece * loops.terms + term) * totals.pitch;
  }
};

template <class T, bool kCounts, bool kEstimates>
class WordAdder {
 public:
  using Layout = ExactStates<T, kCounts, kEstimates>;

  // For the totals of one word that are already in place in the first slot of each front.
  static void complete(States states, std::int64_t count) {
    const StateRef<Layout> all(states, true);
    for_each_vector<double>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      TENFOLD_UNROLL
      for (std::size_t slot = 0; slot < Layout::kCountSlot; ++slot) {
        if (slot % 3 != 0) store(hn::Zero(d), all.at(i).slot(slot));
      }
      if constexpr (kEstimates) store(hn::Zero(d), all.at(i).slot(Layout::kErrorSlot));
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
        if (kEstimates && words.are_estimates) {
          std::byte* const error = own.slot(Layout::kErrorSlot);
          for (std::int64_t piece = 0; piece < words.pieces; ++piece) {
            sum.add(load(d, words.at(piece, term) + 8 * i));
            store(hn::Add(load(d, error), word(d, words, piece, term + 1, i, kErrorPerMagnitude)),
                  error);
          }
        } else if (words.loops.words == 1) {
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
  static constexpr std::size_t kMostWords = kWordsForAnyRange * kMostPieces;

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

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
