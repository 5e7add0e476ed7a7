// Sums and means whose totals may leave the range of float64: those of float64, and weighted ones.
//
// They work as compensated sums do, until a lane overflows or its weighted terms underflow. That
// lane's block is then read again, and its totals carry on as numerics/unbounded.h describes.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "numerics/unbounded.h"
#include "reduce/kernels/policies/float_sum.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

inline constexpr double kQuietNan = std::numeric_limits<double>::quiet_NaN();

// Calls use(parts, weight) on each element of one lane of a block that its gate lets in.
template <class Gate, class Block, class Use>
HWY_INLINE void for_each_kept(const Block& block, std::size_t lane, const Use& use) {
  for (std::int64_t i = 0; i < block.count; ++i) {
    const auto e = block.reader(Single<double>(), block.place(lane, i));
    double weight = 1;
    if constexpr (!std::is_same_v<Gate, OpenGate>) weight = hn::GetLane(Gate::weight(e));
    if (weight == 0) continue;
    const auto parts = parts_of(Gate::value(e));
    use(std::array{hn::GetLane(parts.front()), parts.size() > 1 ? hn::GetLane(parts.back()) : 0},
        weight);
  }
}

template <class T, class Gate, bool kWeighs, std::size_t kTerms = kPartsOf<T> + (kWeighs ? 1 : 0)>
using BoundedSum = CompensatedSum<T, Gated<Gate, kWeighs>, kTerms, typename Gate::Partner>;

template <class T, class Gate, bool kWeighs>
struct UnboundedSum : BoundedSum<T, Gate, kWeighs> {
  using Bounded = BoundedSum<T, Gate, kWeighs>;
  static constexpr std::size_t kTerms = Bounded::kRowTerms;
  static constexpr bool kIsRare = Bounded::kIsRare || std::is_same_v<Gate, WeightedNumbersGate>;

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    const typename Block::Tag d;
    Vectors<typename Block::Tag, 2 * kTerms> next = Bounded::identity(d);
    LaneSet odd = 0;
    TENFOLD_UNROLL
    for (std::size_t term = 0; term < kTerms; ++term) {
      if (into.empty) {
        next[2 * term] = draft[term];
        if (term < kAtRisk) odd |= nan_lanes(nan_unless_finite(draft[term]));
        continue;
      }
      const auto held = load(d, into.slot(2 * term));
      const auto [high, lost] = two_sum(held, draft[term]);
      next[2 * term] = high;
      if (term >= kAtRisk) continue;
      next[2 * term + 1] = hn::Add(load(d, into.slot(2 * term + 1)), lost);
      if (const LaneSet nan = nan_lanes(next[2 * term + 1]); HWY_UNLIKELY(nan != 0))
        odd |= nan & ~nan_lanes(held);
    }
    LaneSet faint = 0;
    if constexpr (kWeighted) faint = faint_lanes(next, draft.back(), block.count);
    if (HWY_UNLIKELY((odd | faint) != 0)) {
      Table table(next);
      if constexpr (kWeighted) {
        weigh_again(block.copy(), Table(into.so_far(d)), odd, faint, table);
      } else {
        add_again(block.copy(), LaneTable<kTerms>(part_of<0, kTerms>(draft)), Table(into.so_far(d)),
                  odd, table);
      }
      next = table.vectors(d);
    }
    into.set(next);
  }

  template <class D>
  static HWY_INLINE Vectors<D, 2 * kTerms> merge(D d, const Vectors<D, 2 * kTerms>& a,
                                                 const Vectors<D, 2 * kTerms>& b) {
    const Vectors<D, 2 * kTerms> sums = Bounded::merge(d, a, b);
    LaneSet odd = 0;
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < 2 * kAtRisk; i += 2) {
      odd |= nan_lanes(sums[i + 1]) & ~(nan_lanes(a[i]) | nan_lanes(b[i]));
    }
    return HWY_LIKELY(odd == 0) ? sums : recomputed(sums, odd, merge_lane, a, b);
  }

 private:
  using Table = LaneTable<2 * kTerms>;
  using Pairs = typename Table::Lane;
  using Totals = std::array<numerics::Unbounded, kTerms>;
  static constexpr bool kWeighted = std::is_same_v<typename Gate::Partner, double>;
  static constexpr std::size_t kParts = kPartsOf<T>;
  static constexpr std::size_t kAtRisk = kWeighted ? kTerms : kParts;  // a count is not

  static HWY_INLINE Totals totals_of(const Pairs& lane) {
    return array_from<kTerms>([&](std::size_t i) TENFOLD_INLINED {
      return numerics::Unbounded::of_pair(lane[2 * i], lane[2 * i + 1]);
    });
  }

  static HWY_INLINE Pairs pairs_of(const Totals& totals) {
    Pairs lane;
    for (std::size_t i = 0; i < kTerms; ++i) std::ranges::copy(totals[i].pair(), &lane[2 * i]);
    return lane;
  }

  // Where products may have underflowed, and would be missed: the total is tiny, and dividing by
  // the weights will enlarge what was lost. Narrower floats need far smaller weights for that.
  template <class V>
  static HWY_INLINE LaneSet faint_lanes(const std::array<V, 2 * kTerms>& totals, V weight,
                                        std::int64_t count) {
    V size = hn::Abs(totals[0]);
    if constexpr (kParts > 1) size = hn::Add(size, hn::Abs(totals[2]));
    const LaneSet tiny = lanes_below(size, 0x1p-960);
    if (HWY_LIKELY(tiny == 0)) return 0;
    const double safe = Bounded::kNoSpareBits ? static_cast<double>(count) : 0x1p-800;
    return tiny & lanes_below(hn::Abs(weight), safe) & ~zero_lanes(weight);
  }

  static Pairs merge_lane(const Pairs& a, const Pairs& b) {
    Totals totals = totals_of(a);
    const Totals added = totals_of(b);
    for (std::size_t i = 0; i < kTerms; ++i) totals[i] = totals[i] + added[i];
    return pairs_of(totals);
  }

  // Scaled down, the block cannot overflow. What underflows instead is nothing beside the total.
  template <class Block>
  static HWY_NOINLINE void add_again(const Block& block, const LaneTable<kTerms>& draft,
                                     const Table& held, LaneSet odd, Table& next) {
    const auto shrunk = [](auto e) TENFOLD_INLINED {
      const auto terms = Gated<Gate, kWeighs>()(e);
      return array_from<kTerms>([&](std::size_t i) TENFOLD_INLINED {
        return hn::Mul(terms[i], hn::Set(tag_of(terms[i]), 0x1p-256));
      });
    };
    const auto sums = block.template reduce<Plus>(shrunk);
    if constexpr (kParts == 1) odd &= ~nan_lanes(sums[0]);
    const LaneTable<kTerms> small(sums);
    for_each_lane(odd, [&](std::size_t lane) HWY_ATTR {
      Totals totals = totals_of(held.get(lane));
      for (std::size_t i = 0; i < kTerms; ++i) {
        using numerics::Unbounded;
        const double plain = draft.get(lane)[i];
        totals[i] =
            totals[i] + (std::isfinite(plain) ? Unbounded(plain)
                                              : Unbounded(small.get(lane)[i], 0, Unbounded::kStep));
      }
      next.set(lane, pairs_of(totals));
    });
  }

  // No one scale suits every product, so elements are taken one by one. Blocks of zeros and blocks
  // with a NaN are common, and were right already.
  template <class Block>
  static HWY_NOINLINE void weigh_again(const Block& block, const Table& held, LaneSet odd,
                                       LaneSet faint, Table& next) {
    const auto size = block.template reduce<Plus>([](auto e) TENFOLD_INLINED {
      const auto parts = parts_of(Gate::value(e));
      return Gate::admit(e, hn::Add(hn::Abs(parts.front()), hn::Abs(parts.back())));
    })[0];
    if constexpr (kParts == 1) odd &= ~nan_lanes(size);
    for_each_lane(odd | (faint & ~zero_lanes(size)), [&](std::size_t lane) HWY_ATTR {
      Totals totals = totals_of(held.get(lane));
      for_each_kept<Gate>(block, lane, [&](std::array<double, 2> parts, double given) HWY_ATTR {
        const numerics::Unbounded weight(given);
        for (std::size_t i = 0; i < kParts; ++i)
          totals[i] = totals[i] + numerics::Unbounded(parts[i]) * weight;
        totals.back() = totals.back() + weight;
      });
      next.set(lane, pairs_of(totals));
    });
  }
};

// Finishes those states. Weights that cancel or are infinite give NaN, as no weights do.
template <class ResultType, Then kThen>
struct UnboundedTotal {
  using Result = ResultType;

  template <class D, class V, std::size_t kSlots>
  static HWY_INLINE void finish(D d, const std::array<V, kSlots>& state, const Finishing& how,
                                std::byte* out) {
    std::array<V, 2> by = {hn::Set(d, 1), hn::Zero(d)};
    if constexpr (kThen == Then::kDivideByCount) by[0] = counts_of(d, how);
    if constexpr (kThen == Then::kDivideByWeight) by = part_of<kSlots - 2, 2>(state);
    const V divisor = kThen == Then::kDivideByWeight ? hn::Add(by[0], by[1]) : by[0];
    const auto part = [&](std::size_t i) TENFOLD_INLINED {
      const std::array total = {state[2 * i], state[2 * i + 1]};
      V result = hn::Add(total[0], total[1]);
      if constexpr (kThen != Then::kNothing) result = hn::Div(result, divisor);
      if constexpr (kThen == Then::kDivideByWeight) {
        result = hn::Sub(result, nan_unless_finite(divisor));
        result = hn::IfThenElse(hn::Eq(divisor, hn::Zero(d)), hn::Set(d, kQuietNan), result);
      }
      // Empty slices may be common, so they must not cost a branch.
      LaneSet odd = nan_lanes(nan_unless_finite(result)) & ~zero_lanes(divisor);
      if (HWY_UNLIKELY(odd != 0)) odd &= ~nan_lanes(total[0]);
      if (HWY_LIKELY(odd == 0)) return result;
      return recomputed(std::array{result}, odd, finish_pair, total, by)[0];
    };
    store_parts<Result>(part, out);
  }

 private:
  static std::array<double, 1> finish_pair(std::array<double, 2> pair,
                                           std::array<double, 2> divisor) {
    const auto total = numerics::Unbounded::of_pair(pair[0], pair[1]);
    const auto by = numerics::Unbounded::of_pair(divisor[0], divisor[1]);
    if (kThen == Then::kNothing) return {total.rounded()};
    if (by.scaled() == 0 || !std::isfinite(by.scaled())) return {kQuietNan};
    return {(total / by).rounded_within_range()};
  }
};

// Unweighted totals of narrower floats cannot.
template <class T, class Gate>
inline constexpr bool kMayLeaveRange =
    InDoubles<T, 1>::kNoSpareBits || std::is_same_v<typename Gate::Partner, double>;

// The total of what the gate lets in, and then if kWeighs that of its weights.
template <class T, class Gate = OpenGate, bool kWeighs = false>
using FloatSum = std::conditional_t<kMayLeaveRange<T, Gate>, UnboundedSum<T, Gate, kWeighs>,
                                    BoundedSum<T, Gate, kWeighs>>;

// Its finisher, and that of a HalfSum.
template <class T, Then kThen = Then::kNothing>
using FloatTotal = std::conditional_t<kMayLeaveRange<T, OpenGate> || kThen == Then::kDivideByWeight,
                                      UnboundedTotal<Widest<T>, kThen>, Total<Widest<T>, kThen>>;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
