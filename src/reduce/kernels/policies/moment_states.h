// What a variance keeps of its elements, and how two such states merge.
//
// A state is the weight, the sum of squared deviations (M2), and the mean of each part as high and
// low: merging rounded means would lose what a pivot saved. Where the first two may leave the range
// of float64, their compensations follow, which makes them pairs as in numerics/unbounded.h.
//
// The mean of 64-bit integers is a whole number, as high and low, and then a fraction. The whole
// number is their pivot.
#pragma once

#include "reduce/kernels/policies/unbounded_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Above this, what underflow can have taken from a sum of squares does not matter.
inline constexpr double kLeastPlainSquares = 0x1p-900;

// Those of 64-bit integers are paired too.
template <class T, class Gate>
inline constexpr bool kHasPairedMoments = kMayLeaveRange<T, Gate> || std::is_integral_v<T>;

template <std::size_t kParts, bool kPaired, bool kIsInteger>
struct MomentStates {
  static constexpr std::size_t kSlots = 2 + 2 * kParts + (kIsInteger ? 1 : 0) + (kPaired ? 2 : 0);
  static constexpr std::size_t kLows = kSlots - 2;
  static constexpr std::size_t kFraction = 4;
  using Lane = std::array<double, kSlots>;

  // Chan's update. The mean moves from the heavier side, so that its error is small beside M2.
  template <bool kWeighted, class D, class V>
  static HWY_INLINE std::array<V, kSlots> merge(D d, const std::array<V, kSlots>& a,
                                                const std::array<V, kSlots>& b) {
    const auto a_heavier = hn::Ge(a[0], b[0]);
    const auto heavy = [&](std::size_t i)
                           TENFOLD_INLINED { return hn::IfThenElse(a_heavier, a[i], b[i]); };
    const auto light = [&](std::size_t i)
                           TENFOLD_INLINED { return hn::IfThenElse(a_heavier, b[i], a[i]); };
    std::array<V, kSlots> both;
    const V weight = hn::Add(a[0], b[0]);
    const V share = hn::IfThenElseZero(hn::Gt(weight, hn::Zero(d)), hn::Div(light(0), weight));
    V added = b[1];
    V distance = hn::Zero(d);
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kParts; ++part) {
      const std::size_t high = 2 + 2 * part;
      V gap = hn::Add(hn::Sub(light(high), heavy(high)), hn::Sub(light(high + 1), heavy(high + 1)));
      if constexpr (kIsInteger) gap = hn::Add(gap, hn::Sub(light(kFraction), heavy(kFraction)));
      const V move = hn::Mul(gap, share);
      if constexpr (kIsInteger) {
        set_whole_mean(both, heavy(high), heavy(high + 1), hn::Add(heavy(kFraction), move));
      } else {
        set_mean(both, part, two_sum(heavy(high), hn::Add(heavy(high + 1), move)));
      }
      added = hn::Add(added, hn::Mul(hn::Mul(move, heavy(0)), gap));
      distance = part == 0 ? hn::Abs(gap) : hn::Add(distance, hn::Abs(gap));
    }
    both[0] = weight;
    both[1] = hn::Add(a[1], added);
    if constexpr (kPaired) {
      // The next share comes from the weight's high part alone, so that must not drift.
      const auto [high, low] = two_sum(weight, add_compensated(a[0], a[kLows], b[0], b[kLows])[1]);
      both[0] = high;
      both[kLows] = low;
      both[kLows + 1] = add_compensated(a[1], a[kLows + 1], added, b[kLows + 1])[1];

      // Overflow and packed pairs leave NaN in the compensations. The share may underflow too, and
      // what that loses grows with the gap and the weight.
      const V squares = hn::Add(both[1], both[kLows + 1]);
      V least = hn::Set(d, kLeastPlainSquares);
      if constexpr (kWeighted) {
        const V reach = hn::Add(distance, hn::Set(d, 1));
        least = hn::Mul(hn::Mul(hn::Mul(least, reach), reach), hn::Add(high, hn::Set(d, 1)));
      }
      LaneSet odd = kAllLanes<D> & ~lanes_where(d, hn::Ge(squares, least));
      if (HWY_LIKELY(odd == 0)) return both;
      const LaneSet only_added =
          (zero_lanes(distance) | zero_lanes(light(0))) & ~nan_lanes(hn::Add(squares, high));
      odd &= ~(only_added | nan_lanes(hn::Add(hn::Add(a[1], b[1]), weight)));
      if (odd != 0) return recomputed(both, odd, merge_lane, a, b);
    }
    return both;
  }

  template <class V>
  static HWY_INLINE void set_mean(std::array<V, kSlots>& state, std::size_t part,
                                  const std::array<V, 2>& mean) {
    state[2 + 2 * part] = mean[0];
    state[3 + 2 * part] = mean[1];
  }

  template <class V>
  static HWY_INLINE void set_whole_mean(std::array<V, kSlots>& state, V high, V low, V offset) {
    const V whole = hn::Round(offset);
    set_mean(state, 0, two_sum(high, hn::Add(low, whole)));
    state[kFraction] = hn::Sub(offset, whole);
  }

  static HWY_INLINE numerics::UnboundedMoments unpacked(const Lane& lane) {
    using numerics::Unbounded;
    numerics::UnboundedMoments moments = {
        Unbounded::of_pair(lane[0], lane[kLows]), Unbounded::of_pair(lane[1], lane[kLows + 1]), {}};
    for (std::size_t part = 0; part < kParts; ++part)
      moments.mean[part] = Unbounded(lane[2 + 2 * part], lane[3 + 2 * part]);
    if constexpr (kIsInteger) moments.mean[0] = moments.mean[0] + Unbounded(lane[kFraction]);
    return moments;
  }

  static HWY_INLINE Lane packed(const numerics::UnboundedMoments& moments) {
    const auto [weight, weight_low] = moments.weight.pair();
    const auto [squares, squares_low] = moments.squares.pair();
    Lane lane = {weight, squares};
    for (std::size_t part = 0; part < kParts; ++part)
      std::ranges::copy(moments.mean[part].plain_pair(), &lane[2 + 2 * part]);
    lane[kLows] = weight_low;
    lane[kLows + 1] = squares_low;
    return lane;
  }

 private:
  static Lane merge_lane(const Lane& a, const Lane& b) {
    numerics::UnboundedMoments moments = unpacked(a);
    moments.merge(unpacked(b));
    return packed(moments);
  }
};

template <class T, class Gate>
using MomentStatesOf = MomentStates<kPartsOf<T>, kHasPairedMoments<T, Gate>, std::is_integral_v<T>>;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
