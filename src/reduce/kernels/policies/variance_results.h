// Variances and standard deviations, from moments or from distances to a given mean.
#pragma once

#include "reduce/kernels/policies/moment_states.h"
#include "reduce/kernels/policies/norm.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Divides a sum of squares by the degrees of freedom, as NumPy does where there are none.
template <class V>
HWY_INLINE V per_degree_of_freedom(V squares, V weight, const Finishing& how) {
  const hn::DFromV<V> d;
  const V nan = hn::Set(d, kQuietNan);
  const V freedom = hn::Sub(weight, hn::Set(d, how.ddof));
  const V divisor =
      hn::IfThenElse(hn::Gt(freedom, hn::Zero(d)), freedom, how.needs_freedom ? nan : hn::Zero(d));
  return hn::IfThenElse(hn::Gt(weight, hn::Zero(d)), hn::Div(squares, divisor), nan);
}

// Finishes the states of variance.h.
template <bool kPaired, bool kRoot>
struct VarianceOfMoments {
  using Result = double;

  template <class D, class V, std::size_t kSlots>
  static HWY_INLINE void finish(D, const std::array<V, kSlots>& state, const Finishing& how,
                                std::byte* out) {
    const V weight = kPaired ? hn::Add(state[0], state[kSlots - 2]) : state[0];
    const V squares = kPaired ? hn::Add(state[1], state[kSlots - 1]) : state[1];
    const V variance = per_degree_of_freedom(squares, weight, how);
    std::array result = {kRoot ? hn::Sqrt(variance) : variance};
    if constexpr (kPaired) {
      LaneSet odd =
          kAllLanes<D> & ~(lanes_from(variance, 0x1p-1000) & lanes_below(variance, 0x1p1000));
      if (HWY_UNLIKELY(odd != 0)) {
        odd &= ~(nan_lanes(hn::Add(state[0], state[1])) |
                 (zero_lanes(squares) & lanes_below(weight, 0x1p1000)));
      }
      if (HWY_UNLIKELY(odd != 0)) {
        const auto of_lane = [&](auto lane) HWY_ATTR { return finish_pairs(lane, how); };
        const std::array pairs = {state[0], state[kSlots - 2], state[1], state[kSlots - 1]};
        result = recomputed(result, odd, of_lane, pairs);
      }
    }
    store(result[0], out);
  }

 private:
  static std::array<double, 1> finish_pairs(std::array<double, 4> pairs, const Finishing& how) {
    using numerics::Unbounded;
    const auto [weight, weight_low, squares, squares_low] = pairs;
    if (weight <= 0 || !std::isfinite(weight)) return {kQuietNan};
    Unbounded freedom = Unbounded::of_pair(weight, weight_low) - Unbounded(how.ddof);
    if (freedom.scaled() <= 0) freedom = Unbounded(how.needs_freedom ? kQuietNan : 0);
    const Unbounded variance = Unbounded::of_pair(squares, squares_low) / freedom;
    return {kRoot ? variance.square_root().rounded_within_range() : variance.rounded()};
  }
};

template <class T, class Gate = OpenGate>
using Var = VarianceOfMoments<kHasPairedMoments<T, Gate>, false>;
template <class T, class Gate = OpenGate>
using Std = VarianceOfMoments<kHasPairedMoments<T, Gate>, true>;

// For a mean that the caller gives, as the partner. Two parts are those of a complex number, or
// with kIsInteger they add up to a 64-bit integer.
template <bool kIsInteger>
struct SquaredDistance {
  template <class X, class Y>
  HWY_INLINE auto operator()(Pair<X, Y> e) const {
    return Square()(difference(e.x, e.y));
  }

  // The difference itself may overflow, so a scale below 1 comes first.
  template <class X, class Y, class V>
  HWY_INLINE V operator()(Pair<X, Y> e, V scale) const {
    const V one = hn::Set(hn::DFromV<V>(), 1);
    const V first = hn::Min(scale, one);
    return Square()(
        scaled(difference(scaled(e.x, first), scaled(e.y, first)), hn::Max(scale, one)));
  }

 private:
  template <class X, class Y>
  static HWY_INLINE auto difference(X x, Y y) {
    if constexpr (std::is_same_v<X, decltype(hn::Zero(tag_of(x)))>) {
      return hn::Sub(x, y);
    } else if constexpr (!std::is_same_v<X, Y>) {
      return hn::Add(hn::Sub(x.re, y), x.im);
    } else if constexpr (kIsInteger) {
      return hn::Add(hn::Sub(x.re, y.re), hn::Sub(x.im, y.im));
    } else {
      return X{hn::Sub(x.re, y.re), hn::Sub(x.im, y.im)};
    }
  }
};

// Finishes the states of a ScaledSumSquares of those.
template <bool kRoot>
struct VarianceAbout {
  using Result = double;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    const auto variance = per_degree_of_freedom(total_of(state, 0), counts_of(d, how), how);
    store(hn::Div(kRoot ? hn::Sqrt(variance) : hn::Div(variance, state[2]), state[2]), out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
