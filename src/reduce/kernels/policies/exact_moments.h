// The count, sum and sum of squares of int64, exactly, for a standard deviation that is truncated.
//
// Elements are moved up by 2^63, which changes no deviation. The lowest, which NumPy calls NaT,
// then adds nothing to either sum, and it is not counted.
#pragma once

#include <bit>

#include "numerics/exact_deviation.h"
#include "reduce/kernels/forms/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// The count, two digits of the element and four of its square. A digit has 32 bits, or a few more.
struct DigitsAndSquare {
  template <class V>
  HWY_INLINE std::array<V, 7> operator()(V x) const {
    const hn::DFromV<V> d;
    const auto lower = [d](V v) TENFOLD_INLINED { return hn::And(v, hn::Set(d, 0xFFFFFFFF)); };
    const auto upper = [](V v) TENFOLD_INLINED { return hn::ShiftRight<32>(v); };
    const V moved = hn::Xor(x, hn::Set(d, std::uint64_t{1} << 63));
    const V low = lower(moved);
    const V high = upper(moved);
    const V low_low = hn::Mul(low, low);
    const V cross = hn::Mul(low, high);
    const V high_high = hn::Mul(high, high);
    return {hn::IfThenZeroElse(hn::Eq(moved, hn::Zero(d)), hn::Set(d, 1)),
            low,
            high,
            lower(low_low),
            hn::Add(upper(low_low), hn::ShiftLeft<1>(lower(cross))),
            hn::Add(lower(high_high), hn::ShiftLeft<1>(upper(cross))),
            upper(high_high)};
  }
};

// Its own finisher. A state is a numerics::IntegerMoments.
struct ExactMoments : Policy<std::int64_t, std::uint64_t, std::uint64_t, 9>,
                      Folding<Plus, DigitsAndSquare> {
  using Result = std::int64_t;
  static constexpr bool kIsRare = true;
  static constexpr std::size_t kRowTerms = 7;

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    const typename Block::Tag d;
    const std::array zero = {hn::Zero(d)};
    into.set(merge(d, into.so_far(d),
                   joined(joined(part_of<0, 3>(draft), zero), joined(part_of<3, 4>(draft), zero))));
  }

  template <class D>
  static HWY_INLINE Vectors<D, kSlots> merge(D d, const Vectors<D, kSlots>& a,
                                             const Vectors<D, kSlots>& b) {
    Vectors<D, kSlots> sums = combine<Plus>(a, b);
    TENFOLD_UNROLL
    for (const std::size_t digit : {1U, 2U, 4U, 5U, 6U, 7U}) {
      sums[digit + 1] = hn::Add(sums[digit + 1], hn::ShiftRight<32>(sums[digit]));
      sums[digit] = hn::And(sums[digit], hn::Set(d, 0xFFFFFFFF));
    }
    return sums;
  }

  template <class States>
  static HWY_INLINE void finish_lane(const States& states, const Finishing& how, std::byte* out) {
    const auto slots = array_from<kSlots>(
        [&](std::size_t i) TENFOLD_INLINED { return read<std::uint64_t>(states.slot(i)); });
    write(numerics::truncated_deviation(std::bit_cast<numerics::IntegerMoments>(slots), how.ddof),
          out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
