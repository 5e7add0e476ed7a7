// The state of an exact sum: two float64 in front of a superaccumulator.
//
// The front takes whatever it can hold exactly, which for most data is everything, in vector code.
// The rest spills into the superaccumulator, whose digits mean nothing until a flag says so.
// Infinities and NaN stay in the front, where they combine as usual.
#pragma once

#include <cmath>

#include "numerics/superaccumulator.h"
#include "reduce/kernels/forms/state_ref.h"
#include "reduce/kernels/policies/float_sum.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// One real sum, for some neighbouring outputs.
template <class Real>
struct ExactState {
  using Digits = numerics::Superaccumulator<Real>;

  std::byte* front;  // as in reduce/traits.h
  std::byte* digits;
  std::int64_t pitch;

  [[nodiscard]] HWY_INLINE ExactState at(std::size_t lane) const {
    return {front + 8 * lane, digits + 8 * lane, pitch};
  }

  // Each word is below 2^964, so that it cannot make the front overflow.
  template <class V>
  HWY_INLINE void add(V word) const {
    const hn::DFromV<V> d;
    const auto [high, lost] = two_sum(load(d, front), word);
    store(high, front);
    if (hn::AllFalse(d, hn::Gt(hn::Abs(lost), hn::Zero(d)))) return;
    const auto [low, excess] = two_sum(load(d, front + pitch), lost);
    store(low, front + pitch);
    const LaneSet spills = lanes_where(d, hn::Gt(hn::Abs(excess), hn::Zero(d)));
    if (HWY_UNLIKELY(spills != 0)) spill(LaneTable(std::array{excess}), spills);
  }

  // The first `lanes` of other states.
  template <class D>
  HWY_INLINE void absorb(D d, const ExactState& from, std::int64_t lanes) const {
    const auto count = static_cast<std::size_t>(std::min(lanes, kLanes<D>));
    const auto valid = [&](std::int64_t slot) TENFOLD_INLINED {
      const auto all = load(d, from.front + slot * from.pitch);
      return HWY_LIKELY(lanes >= kLanes<D>) ? all : hn::IfThenElseZero(hn::FirstN(d, count), all);
    };
    const auto high = valid(0);
    const auto low = valid(1);
    for_each_lane(from.spilled_lanes(d) & ((1U << count) - 1),
                  [&](std::size_t lane) HWY_ATTR { at(lane).add_spilled(from.at(lane)); });
    add(high);
    if (zero_lanes(low) != kAllLanes<D>) add(zero_if_nan(low));
  }

  // Adds element(i) for each i below `count`, one by one.
  template <class Element>
  HWY_INLINE void add_each(std::int64_t count, const Element& element) const {
    Digits sum = spilled();
    double special = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const double value = element(i);
      if (HWY_LIKELY(std::isfinite(value))) {
        sum.add(value);
      } else {
        special += value;
      }
    }
    keep(sum);
    write(read<double>(front) + special, front);
  }

  HWY_INLINE void copy_spilled_to(const ExactState& to) const {
    if (flag() == kSpilledInPlace) copy_digits_to(to);
  }

  // The sums over `divisor`. If `narrows` they are fit to be rounded again, as in Finishing.
  template <bool kDivides, class V>
  [[nodiscard]] HWY_INLINE V quotients(V divisor, bool narrows) const {
    const hn::DFromV<V> d;
    const V high = load(d, front);
    const V low = zero_if_nan(load(d, front + pitch));
    V sum = hn::Add(high, low);
    LaneSet odd = spilled_lanes(d);
    if (zero_lanes(low) != kAllLanes<decltype(d)>) {
      const V lost = zero_if_nan(two_sum(high, low)[1]);
      if (narrows) {
        sum = rounded_to_odd(sum, lost);
      } else if (kDivides) {
        odd |= kAllLanes<decltype(d)> & ~zero_lanes(lost);
      }
    }
    sum = hn::Add(sum, hn::Zero(d));
    if constexpr (kDivides) {
      // One bit less than numerics::divides_plainly allows, as the last may stand for what was
      // lost.
      odd |= lanes_from(divisor, narrows ? 0x1p27 : 0x1p53);
      sum = hn::Div(sum, divisor);
    }
    if (HWY_LIKELY(odd == 0)) return sum;
    LaneTable<2> table(std::array{sum, divisor});
    divide_slowly(table, odd, narrows);
    return table.vectors(d)[0];
  }

 private:
  // Of the two float64 around sum + lost, the one whose last bit is set.
  template <class V>
  static HWY_INLINE V rounded_to_odd(V sum, V lost) {
    const hn::DFromV<V> d;
    const hn::RebindToUnsigned<decltype(d)> du;
    const auto shrinks = hn::ShiftRight<63>(hn::BitCast(du, hn::Xor(sum, lost)));
    const auto odd = hn::Or(hn::Sub(hn::BitCast(du, sum), shrinks), hn::Set(du, 1));
    return hn::IfThenElse(hn::Eq(lost, hn::Zero(d)), sum, hn::BitCast(d, odd));
  }

  template <class D>
  [[nodiscard]] HWY_INLINE LaneSet spilled_lanes(D) const {
    const hn::RebindToSigned<D> di;
    return kAllLanes<D> & ~lanes_where(di, hn::Eq(load(di, front + 2 * pitch), hn::Zero(di)));
  }

  [[nodiscard]] HWY_INLINE std::int64_t flag() const {
    return read<std::int64_t>(front + 2 * pitch);
  }
  [[nodiscard]] HWY_INLINE bool has_spilled() const { return flag() != 0; }

  [[nodiscard]] HWY_INLINE Digits spilled() const {
    Digits sum;
    if (!has_spilled()) return sum;
    if (flag() != kSpilledInPlace) {
      sum.digits = read<decltype(sum.digits)>(read<const std::byte*>(front + 2 * pitch));
      return sum;
    }
    const std::byte* from = digits;
    for (std::int64_t& digit : sum.digits)
      digit = read<std::int64_t>(std::exchange(from, from + pitch));
    return sum;
  }

  HWY_NOINLINE void keep(Digits& sum) const {
    numerics::carry(sum.digits);
    std::byte* to = digits;
    for (const std::int64_t digit : sum.digits) write(digit, std::exchange(to, to + pitch));
    write(kSpilledInPlace, front + 2 * pitch);
  }

  HWY_NOINLINE void copy_digits_to(const ExactState& to) const {
    for (std::int64_t i = 0; i < std::int64_t{Digits::kDigits}; ++i) {
      write(read<std::int64_t>(digits + i * pitch), to.digits + i * to.pitch);
    }
  }

  HWY_NOINLINE void spill(const LaneTable<1>& values, LaneSet lanes) const {
    for_each_lane(lanes, [&](std::size_t lane) HWY_ATTR {
      Digits sum = at(lane).spilled();
      sum.add(values.get(lane)[0]);
      at(lane).keep(sum);
    });
  }

  HWY_NOINLINE void add_spilled(const ExactState& from) const {
    Digits sum = spilled();
    sum.add(from.spilled());
    keep(sum);
  }

  // Each lane of the table has a place for its quotient, and then its divisor.
  HWY_NOINLINE void divide_slowly(LaneTable<2>& table, LaneSet lanes, bool narrows) const {
    for_each_lane(lanes, [&](std::size_t lane) HWY_ATTR {
      const auto high = read<double>(at(lane).front);
      if (!std::isfinite(high)) return;
      Digits sum = at(lane).spilled();
      sum.add(high);
      sum.add(read<double>(at(lane).front + pitch));
      const auto divisor = static_cast<std::int64_t>(table.get(lane)[1]);
      table.set(lane,
                {numerics::rounded_quotient(sum.digits, Digits::kExponent, divisor, narrows)});
    });
  }
};

// All of a policy but its loops. The fronts are followed if kCounts by the number of elements, and
// then if kEstimates by a bound on the error of any estimates that the sums have taken in.
template <class T, bool kCounts = false, bool kEstimates = false>
struct ExactStates
    : Policy<T, double, double, 3 * kPartsOf<T> + (kCounts ? 1 : 0) + (kEstimates ? 1 : 0)> {
  using Real = RealOf<T>;
  using Sum = ExactState<Real>;
  static constexpr std::size_t kParts = kPartsOf<T>;
  static constexpr std::size_t kCountSlot = 3 * kParts;
  static constexpr std::size_t kErrorSlot = ExactStates::kSlots - 1;
  static constexpr std::size_t kSpillSlots = kParts * Sum::Digits::kDigits;
  static constexpr bool kOrdered = false;

  template <class Ref>
  static HWY_INLINE Sum sum_in(const Ref& states, std::size_t part) {
    return {states.slot(3 * part), states.slot(ExactStates::kSlots + part * Sum::Digits::kDigits),
            states.pitch};
  }

  template <class D, class Ref>
  static HWY_INLINE void absorb(D d, const Ref& into, const Ref& from, std::int64_t lanes) {
    if (into.empty) return into.copy_one_from(from);  // only a single lane is ever empty
    for (std::size_t part = 0; part < kParts; ++part) {
      sum_in(into, part).absorb(d, sum_in(from, part), lanes);
    }
    for (std::size_t slot = kCountSlot; slot < ExactStates::kSlots; ++slot)
      store(hn::Add(load(d, into.slot(slot)), load(d, from.slot(slot))), into.slot(slot));
  }

  static HWY_INLINE void copy_spilled(States from, States to, std::int64_t count) {
    for (std::int64_t lane = 0; lane < count; ++lane) {
      for (std::size_t part = 0; part < kParts; ++part) {
        sum_in(StateRef<ExactStates>(from, false).at(lane), part)
            .copy_spilled_to(sum_in(StateRef<ExactStates>(to, false).at(lane), part));
      }
    }
  }
};

// Finishes those states. It reads none beyond the last, whose flags could point anywhere.
template <class T, Then kThen = Then::kNothing, bool kEstimates = false>
struct ExactTotal {
  using Result = Widest<T>;
  using Layout = ExactStates<T, kThen == Then::kDivideByWeight, kEstimates>;

  template <class D>
  static HWY_INLINE hn::Vec<D> divisors(D d, States states, std::int64_t i, const Finishing& how) {
    if constexpr (kThen == Then::kDivideByWeight)
      return load(d, StateRef<Layout>(states, false).at(i).slot(Layout::kCountSlot));
    if (kThen == Then::kNothing) return hn::Set(d, 1);
    return how.counts == nullptr
               ? hn::Set(d, static_cast<double>(how.reduced))
               : small_to_double(load(hn::RebindToSigned<D>(), how.counts + 8 * i));
  }

  // Whether every sum within the error would give the same float32. The margin is for the roundings
  // that are made here. A zero could have either sign.
  static bool are_certain(States states, std::int64_t count,
                          const Finishing& how) requires kEstimates {
    bool certain = true;
    for_each_vector<double>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      const auto own = StateRef<Layout>(states, false).at(i);
      const auto error = load(d, own.slot(Layout::kErrorSlot));
      const LaneSet exact = zero_lanes(error);
      for (std::size_t part = 0; exact != kAllLanes<decltype(d)> && part < kPartsOf<T>; ++part) {
        const auto sum = Layout::sum_in(own, part).template quotients<false>(hn::Set(d, 1), false);
        const auto margin = hn::Add(error, hn::Mul(hn::Abs(sum), hn::Set(d, 0x1p-49)));
        const auto result_of = [&](auto total) TENFOLD_INLINED {
          const auto quotient = hn::Div(total, divisors(d, states, i, how));
          return hn::PromoteTo(d, hn::DemoteTo(hn::Rebind<float, decltype(d)>(), quotient));
        };
        const auto least = result_of(hn::Sub(sum, margin));
        const LaneSet agree = lanes_where(d, hn::Eq(least, result_of(hn::Add(sum, margin))));
        const LaneSet known =
            exact | nan_lanes(nan_unless_finite(sum)) | (agree & ~zero_lanes(least));
        if (known != kAllLanes<decltype(d)>) certain = false;
      }
    });
    return certain;
  }

  static void finish_all(States states, std::int64_t count, const Finishing& given,
                         std::byte* results) {
    const Finishing how = given;  // stores to the results cannot alias a copy
    for_each_vector<double>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      const auto own = StateRef<Layout>(states, false).at(i);
      const auto divisor = divisors(d, states, i, how);
      const auto part = [&](std::size_t which) TENFOLD_INLINED {
        return Layout::sum_in(own, which)
            .template quotients<kThen != Then::kNothing>(divisor, how.narrows);
      };
      if constexpr (!Complex<T>) {
        store(part(0), results + 8 * i);
      } else if constexpr (kLanes<decltype(d)> == 1) {
        // Interleaving single lanes sends GCC 12.2 for Arm into an endless loop.
        store(part(0), results + 16 * i);
        store(part(1), results + 16 * i + 8);
      } else {
        hn::StoreInterleaved2(part(0), part(1), d, reinterpret_cast<double*>(results) + 2 * i);
      }
    });
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
