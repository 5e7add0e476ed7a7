// The state of an exact sum: two float64 in front of a superaccumulator.
//
// The front takes whatever it can hold exactly, which for most data is everything, in vector code.
// The rest spills into the superaccumulator, whose digits mean nothing until a flag says so.
// Infinities and NaN stay in the front, where they combine as usual.
#pragma once

#include <cmath>

#include "numerics/superaccumulator.h"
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
    const auto [low, excess] = two_sum(load(d, front + pitch), lost);
    store(high, front);
    store(low, front + pitch);
    const LaneSet spills = lanes_where(d, hn::Gt(hn::Abs(excess), hn::Zero(d)));
    if (HWY_UNLIKELY(spills != 0)) spill(LaneTable(std::array{excess}), spills);
  }

  // The first `lanes` of other states.
  template <class D>
  HWY_INLINE void absorb(D d, const ExactState& from, std::int64_t lanes) const {
    const auto count = static_cast<std::size_t>(std::min(lanes, kLanes<D>));
    const auto valid = [&](std::int64_t slot) TENFOLD_INLINED {
      return hn::IfThenElseZero(hn::FirstN(d, count), load(d, from.front + slot * from.pitch));
    };
    const auto high = valid(0);
    const auto low = valid(1);
    for (std::size_t lane = 0; lane < count; ++lane) {
      if (from.at(lane).has_spilled()) at(lane).add_spilled(from.at(lane));
    }
    add(high);
    add(zero_if_nan(low));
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

  [[nodiscard]] HWY_INLINE double quotient(std::int64_t divisor, bool narrows) const {
    const auto high = read<double>(front);
    if (!std::isfinite(high)) return high;
    if (!has_spilled()) {
      const Single<double> one;
      const auto [sum, lost] = two_sum(hn::Set(one, high), load(one, front + pitch));
      const bool settled = hn::GetLane(lost) == 0 ? numerics::divides_plainly(divisor, narrows)
                                                  : divisor == 1 && !narrows;
      if (settled) return hn::GetLane(sum) / static_cast<double>(divisor);
    }
    return long_quotient(divisor, narrows);
  }

 private:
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

  [[nodiscard]] HWY_NOINLINE double long_quotient(std::int64_t divisor, bool narrows) const {
    Digits sum = spilled();
    sum.add(read<double>(front));
    sum.add(read<double>(front + pitch));
    return numerics::rounded_quotient(sum.digits, Digits::kExponent, divisor, narrows);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
