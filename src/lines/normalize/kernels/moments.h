// The mean and the spread of each line, for the norms.
//
// The elements and their squares are summed in float64. If the variance then cancels, the line is
// read again from a pivot at its mean. If squares leave the range, it is read again with a scale.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "lines/normalize/kernels/forms.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA::norms {

// A line's numbers. An element x becomes (x * scale - centre - rest) * factor.
inline constexpr std::size_t kScale = 0;
inline constexpr std::size_t kCentre = 1;
inline constexpr std::size_t kRest = 2;
inline constexpr std::size_t kFactor = 3;

enum class Norm { kRms, kLayer, kNoted };

// The sums are of the squares, the elements and what is not left out.
template <class T, Norm kNorm, bool kAdjusts, class Base = NormalStep<T, double>,
          class V = typename Base::V>
struct Moments : Base {
  using D = typename Base::D;
  static constexpr std::size_t kSums = static_cast<std::size_t>(kNorm) + 1;
  static constexpr std::size_t kFetched = 1;
  using Terms = std::array<V, kSums>;

  HWY_INLINE Moments(const NormalLines& lines, auto own)
      : scale(lines.is_adjusted ? own.of(D(), lines.scales.data()) : Base::all(1)),
        pivot(lines.is_adjusted ? own.of(D(), lines.pivots.data()) : Base::all(0)) {}

  [[nodiscard]] HWY_INLINE V read(auto spot) const { return spot.template in<T>(D()); }

  [[nodiscard]] HWY_INLINE Terms add(Terms terms, V x, auto spot) const {
    if constexpr (std::is_same_v<T, double>) x = hn::Mul(x, scale);
    if constexpr (kAdjusts && kNorm != Norm::kRms) x = hn::Sub(x, pivot);
    if constexpr (kNorm == Norm::kNoted) {
      const V note = spot.template other<T>(D());
      x = hn::IfThenElseZero(hn::Eq(note, note), hn::Add(x, note));
      terms[2] = hn::Add(terms[2], hn::IfThenElseZero(hn::Eq(note, note), Base::all(1)));
    }
    // The square of a narrow element is exact, so it may be fused.
    terms[0] = kAdjusts ? hn::Add(terms[0], hn::Mul(x, x)) : hn::MulAdd(x, x, terms[0]);
    if constexpr (kNorm != Norm::kRms) terms[1] = hn::Add(terms[1], x);
    return terms;
  }

  V scale;
  V pivot;
};

template <class Lane>
class Spread {
 public:
  template <bool kIsCounted>
  static bool conclude(const LineTotals& totals, NormalLines& lines, bool may_repeat) {
    const Full<double> d;
    const auto all = [&](double value) TENFOLD_INLINED { return hn::Set(d, value); };
    const bool was_adjusted = lines.is_adjusted;
    bool repeats = false;
    for_each_vector_of_lines(lines, [&](std::int64_t line, const auto& load_lines) TENFOLD_INLINED {
      const auto count = kIsCounted ? load_lines(totals[2]) : all(lines.length);
      const auto squares = load_lines(totals[0]);
      const auto mean = lines.centres ? hn::Div(load_lines(totals[1]), count) : all(0);
      const auto variance = hn::Sub(hn::Div(squares, count), hn::Mul(mean, mean));
      const auto factor = hn::Div(all(1), hn::Sqrt(hn::Add(variance, all(lines.eps))));
      const auto pivot = was_adjusted ? load_lines(lines.pivots) : all(0);
      set_number<Lane>(lines, kScale, line, all(1));
      set_number<Lane>(lines, kFactor, line, factor);
      set_number<Lane>(lines, kCentre, line, hn::Add(pivot, mean));
      const auto centre = load_as<Lane>(d, lines.numbers[kCentre].data() + line * kBytes<Lane>);
      set_number<Lane>(lines, kRest, line, hn::Add(hn::Sub(pivot, centre), mean));

      LaneSet usual = lanes_where(d, hn::Le(hn::Mul(mean, mean), hn::Mul(variance, all(kCancels))));
      if constexpr (kIsWide) {
        usual &= lanes_below(squares, kMostSquares) & lanes_from(squares, least_squares(lines));
        if (was_adjusted) usual &= lanes_where(d, hn::Eq(load_lines(lines.scales), all(1)));
      } else {
        usual &= lanes_below(factor, kMostFactor) & lanes_from(factor, 1 / kMostFactor);
      }
      for_each_lane(kAllLanes<Full<double>> & ~usual, [&](std::size_t lane) HWY_ATTR {
        const std::size_t own = static_cast<std::size_t>(line) + lane;
        if (static_cast<std::int64_t>(own) >= lines.count) return;
        const double kept = kIsCounted ? totals[2][own] : lines.length;
        if (mend(totals, lines, own, kept, may_repeat)) repeats = true;
      });
    });
    return repeats;
  }

 private:
  static constexpr bool kIsWide = std::is_same_v<Lane, double>;
  // How far the square of the mean may exceed the variance. Narrower types leave digits to spare.
  static constexpr double kCancels = kIsWide ? 2 : 0x1p16;
  static constexpr double kMostSquares = 0x1p1000;
  static constexpr double kMostFactor = 0x1p100;

  // Squares that underflow do no harm beside a larger eps.
  static HWY_INLINE double least_squares(const NormalLines& lines) {
    return lines.eps < 0x1p-600 ? 0x1p-700 : 0;
  }

  // Returns whether the line is to be read again.
  static HWY_NOINLINE bool mend(const LineTotals& totals, NormalLines& lines, std::size_t line,
                                double count, bool may_repeat) {
    const double pivot = lines.is_adjusted ? lines.pivots[line] : 0;
    const double scale = lines.is_adjusted ? lines.scales[line] : 1;
    const double squares = totals[0][line];
    const double mean = lines.centres ? totals[1][line] / count : 0;
    const double variance = squares / count - mean * mean;
    if (may_repeat && kIsWide && pivot == 0 && scale == 1) {
      if (!(squares < kMostSquares)) return adjust(lines, line, 0, 0x1p-600);
      if (squares < least_squares(lines)) return adjust(lines, line, 0, 0x1p600);
    }
    const double centre = static_cast<Lane>(pivot + mean);
    if (may_repeat && mean * mean > variance * kCancels && centre != pivot)
      return adjust(lines, line, centre, scale);

    // A constant line has only eps under its root, which a scale could turn into zero.
    const bool unscales = variance <= 0 && scale < 1;
    const double eps = unscales ? lines.eps : lines.eps * scale * scale;
    double factor = 1 / std::sqrt(std::max(variance, 0.0) + eps);
    double further = unscales ? 1 / scale : 1;  // a scale for the results alone
    if constexpr (!kIsWide) {
      if (factor < 1 / kMostFactor) further = 0x1p-64;
      if (factor > kMostFactor && variance > 0) further = 0x1p80;
      if (variance <= 0 && eps > 0) factor = std::min(factor, kMostFactor);
    }
    const double scaled = static_cast<Lane>((pivot + mean) * further);
    const auto set = [&](std::size_t number, double value) HWY_ATTR {
      write(static_cast<Lane>(value), lines.numbers[number].data() + line * sizeof(Lane));
    };
    set(kScale, scale * further);
    set(kFactor, unscales ? factor : factor / further);
    set(kCentre, scaled);
    set(kRest, (pivot * further - scaled) + mean * further);
    return false;
  }

  static HWY_INLINE bool adjust(NormalLines& lines, std::size_t line, double pivot, double scale) {
    if (!lines.is_adjusted) {
      std::fill_n(lines.pivots.begin(), round_up(lines.count, kTrackGroup), 0);
      std::fill_n(lines.scales.begin(), round_up(lines.count, kTrackGroup), 1);
      lines.is_adjusted = true;
    }
    lines.pivots[line] = pivot;
    lines.scales[line] = scale;
    return true;
  }
};

template <class T, Norm kNorm, bool kAcross>
void fold_moments(const NormalBlock& block, const NormalLines& lines, LineTotals& totals) {
  constexpr bool kMayBePlain = !std::is_same_v<T, double> && kNorm != Norm::kNoted;
  if constexpr (kMayBePlain) {
    if (!lines.is_adjusted)
      return fold_lines<Moments<T, kNorm, false>, kAcross>(block, lines, totals);
  }
  if constexpr (!kMayBePlain || kNorm != Norm::kRms)
    fold_lines<Moments<T, kNorm, true>, kAcross>(block, lines, totals);
}

template <class T, Norm kNorm, bool kAcross>
constexpr NormalStage moments_stage() {
  return {fold_moments<T, kNorm, kAcross>, Moments<T, kNorm, true>::kSums,
          Spread<WorkedAs<T>>::template conclude<kNorm == Norm::kNoted>};
}

}  // namespace tenfold::cpu::TENFOLD_ISA::norms
HWY_AFTER_NAMESPACE();
