// Sums and means whose totals may leave the range of float64: those of float64, and weighted ones.
//
// They work as compensated sums do, until a lane overflows or its weighted terms underflow. That
// lane's block is then read again, and its totals carry on as numerics/unbounded.h describes.
#pragma once

#include <algorithm>
#include <cmath>

#include "numerics/unbounded.h"
#include "reduce/kernels/policies/float_sum.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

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

// The terms are the parts of an element, as `Gate` weighs them, and then maybe its weight.
template <class T, class Terms, std::size_t kTerms, class Gate>
struct UnboundedSum : CompensatedSum<T, Terms, kTerms, typename Gate::Partner> {
  using Bounded = CompensatedSum<T, Terms, kTerms, typename Gate::Partner>;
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
    if (HWY_LIKELY(odd == 0)) return sums;
    Table table(sums);
    merge_again(Table(a), Table(b), odd, table);
    return table.vectors(d);
  }

 private:
  using Table = LaneTable<2 * kTerms>;
  using Totals = std::array<numerics::Unbounded, kTerms>;
  static constexpr bool kWeighted = std::is_same_v<typename Gate::Partner, double>;
  static constexpr std::size_t kParts = kPartsOf<T>;
  static constexpr std::size_t kAtRisk = kWeighted ? kTerms : kParts;  // a count is not

  static HWY_INLINE Totals totals_of(const typename Table::Lane& lane) {
    return array_from<kTerms>([&](std::size_t i) TENFOLD_INLINED {
      return numerics::Unbounded::of_pair(lane[2 * i], lane[2 * i + 1]);
    });
  }

  static HWY_INLINE typename Table::Lane pairs_of(const Totals& totals) {
    typename Table::Lane lane;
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

  static HWY_NOINLINE void merge_again(const Table& a, const Table& b, LaneSet lanes, Table& sums) {
    for_each_lane(lanes, [&](std::size_t lane) HWY_ATTR {
      Totals totals = totals_of(a.get(lane));
      const Totals added = totals_of(b.get(lane));
      for (std::size_t i = 0; i < kTerms; ++i) totals[i] = totals[i] + added[i];
      sums.set(lane, pairs_of(totals));
    });
  }

  // Scaled down, the block cannot overflow. What underflows instead is nothing beside the total.
  template <class Block>
  static HWY_NOINLINE void add_again(const Block& block, const LaneTable<kTerms>& draft,
                                     const Table& held, LaneSet odd, Table& next) {
    const auto shrunk = [](auto e) TENFOLD_INLINED {
      const auto terms = Terms()(e);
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

// What a total is divided by: nothing, the number of elements, or the state's last total.
enum class Divisor : std::uint8_t { kNone, kCount, kWeight };

// Finishes those states. Weights that cancel or are infinite give NaN, as no weights do.
template <class T, Divisor kDivisor>
struct UnboundedTotal {
  using Result = std::conditional_t<Complex<T>, std::complex<double>, double>;

  template <class D, class V, std::size_t kSlots>
  static HWY_INLINE void finish(D d, const std::array<V, kSlots>& state, const Finishing& how,
                                std::byte* out) {
    std::array<V, 2> by = {hn::Set(d, 1), hn::Zero(d)};
    if constexpr (kDivisor == Divisor::kCount) by[0] = counts_of(d, how);
    if constexpr (kDivisor == Divisor::kWeight) by = part_of<kSlots - 2, 2>(state);
    if constexpr (Complex<T>) {
      hn::StoreInterleaved2(quotient(d, part_of<0, 2>(state), by),
                            quotient(d, part_of<2, 2>(state), by), d,
                            reinterpret_cast<double*>(out));
    } else {
      store(quotient(d, part_of<0, 2>(state), by), out);
    }
  }

 private:
  template <class D, class V>
  static HWY_INLINE V quotient(D d, const std::array<V, 2>& total, const std::array<V, 2>& by) {
    const V divisor = kDivisor == Divisor::kWeight ? hn::Add(by[0], by[1]) : by[0];
    V result = hn::Add(total[0], total[1]);
    if constexpr (kDivisor != Divisor::kNone) result = hn::Div(result, divisor);
    if constexpr (kDivisor == Divisor::kWeight) {
      result = hn::Sub(result, nan_unless_finite(divisor));
      result = hn::IfThenElse(hn::Eq(divisor, hn::Zero(d)), hn::Set(d, kNan), result);
    }
    LaneSet odd = nan_lanes(nan_unless_finite(result));
    if (HWY_UNLIKELY(odd != 0)) odd &= ~(nan_lanes(total[0]) | zero_lanes(divisor));
    if (HWY_LIKELY(odd == 0)) return result;
    LaneTable<1> results(std::array{result});
    divide_again(LaneTable<4>(joined(total, by)), odd, results);
    return results.vectors(d)[0];
  }

  static HWY_NOINLINE void divide_again(const LaneTable<4>& pairs, LaneSet lanes,
                                        LaneTable<1>& results) {
    for_each_lane(lanes, [&](std::size_t lane) HWY_ATTR {
      const auto [high, low, by_high, by_low] = pairs.get(lane);
      const auto total = numerics::Unbounded::of_pair(high, low);
      const auto by = numerics::Unbounded::of_pair(by_high, by_low);
      const double mean = by.scaled() != 0 && std::isfinite(by.scaled())
                              ? (total / by).rounded_within_range()
                              : kNan;
      results.set(lane, {kDivisor == Divisor::kNone ? total.rounded() : mean});
    });
  }

  static constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
};

// Unweighted totals of narrower floats cannot.
template <class T, class Gate>
inline constexpr bool kMayLeaveRange =
    InDoubles<T, 1>::kNoSpareBits || std::is_same_v<typename Gate::Partner, double>;

template <class T, class Terms, std::size_t kTerms, class Gate>
using FloatSum = std::conditional_t<kMayLeaveRange<T, Gate>, UnboundedSum<T, Terms, kTerms, Gate>,
                                    CompensatedSum<T, Terms, kTerms, typename Gate::Partner>>;

// The finishers of a FloatSum that is not weighted.
template <class T>
using SumOfFloats = std::conditional_t<kMayLeaveRange<T, OpenGate>,
                                       UnboundedTotal<T, Divisor::kNone>, FloatTotal<T, AsIs>>;
template <class T>
using MeanOfFloats =
    std::conditional_t<kMayLeaveRange<T, OpenGate>, UnboundedTotal<T, Divisor::kCount>,
                       FloatTotal<T, DividedByCount>>;

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
