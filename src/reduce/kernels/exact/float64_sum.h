// Sums of float64 with no rounding until the end.
//
// A block is summed in two words by two-sum, beside the range of its exponents. With at most 2^L
// elements, and exponents that span r, every partial sum is a multiple of the least element's last
// place. So the words are exact if r + 2 L <= 53. Any other block goes into the superaccumulator
// element by element.
#pragma once

#include <bit>
#include <limits>

#include "reduce/kernels/exact/state.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// For each part: two words, the greatest magnitude, and the least one that is not zero. Only the
// upper halves of those two mean anything, as 32-bit lanes have the quicker Min and Max.
template <std::size_t kParts>
struct WordsAndRange {
  static constexpr bool kWhole = true;
  static constexpr std::size_t kWords = 2;
  static constexpr std::size_t kEach = kWords + 2;
  template <class V>
  using Terms = std::array<V, kParts * kEach>;

  template <class D>
  static HWY_INLINE Terms<hn::Vec<D>> identity(D d) {
    return WordsAndRange()(Parts<hn::Vec<D>>{hn::Zero(d), hn::Zero(d)});
  }

  template <class X>
  HWY_INLINE auto operator()(X x) const {
    const auto parts = parts_of(x);
    return array_from<kParts * kEach>([&](std::size_t i) TENFOLD_INLINED {
      const auto part = parts[i / kEach];
      const hn::DFromV<decltype(part)> d;
      const hn::RebindToUnsigned<decltype(d)> du;
      const auto magnitude = hn::Add(hn::BitCast(du, part), hn::BitCast(du, part));
      if (i % kEach == 0) return part;
      if (i % kEach < kWords) return hn::Set(d, -0.0);  // which compilers know not to add
      if (i % kEach == kWords) return hn::BitCast(d, magnitude);
      return hn::BitCast(d, hn::Sub(magnitude, hn::Set(du, 1)));  // zero wraps round to the top
    });
  }

  template <class V>
  static HWY_INLINE Terms<V> combine(const Terms<V>& a, const Terms<V>& b) {
    const hn::DFromV<V> d;
    const hn::Repartition<std::uint32_t, decltype(d)> d32;
    Terms<V> both;
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kParts * kEach; i += kEach) {
      const auto [high, low] = add_compensated(a[i], a[i + 1], b[i], b[i + 1]);
      both[i] = high;
      both[i + 1] = low;
      const std::size_t top = i + kWords;
      both[top] = hn::BitCast(d, hn::Max(hn::BitCast(d32, a[top]), hn::BitCast(d32, b[top])));
      both[top + 1] =
          hn::BitCast(d, hn::Min(hn::BitCast(d32, a[top + 1]), hn::BitCast(d32, b[top + 1])));
    }
    return both;
  }
};

template <class T, class Words = WordsAndRange<kPartsOf<T>>>
struct Float64Sum : ExactStates<T>, Folding<Words, Words> {
  using Sum = ExactState<double>;
  static constexpr std::size_t kRowTerms = 3;
  static constexpr std::int64_t kRowBlock = 256;
  static_assert(kRowBlock <= Sum::Digits::kMostAddsPerCarry);
  static constexpr bool kIsRare = true;

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    const typename Block::Tag d;
    if (into.empty) into.set(Float64Sum::identity(d));
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kPartsOf<T>; ++part) {
      const auto* terms = &draft[part * Words::kEach];
      const Sum sum = Float64Sum::sum_in(into, part);
      const auto failed = may_be_rounded(terms, block.count);
      sum.add(hn::IfThenZeroElse(failed, terms[0]));
      sum.add(zero_if_nan(hn::IfThenZeroElse(failed, terms[1])));
      if (const LaneSet lanes = lanes_where(d, failed); HWY_UNLIKELY(lanes != 0))
        add_one_by_one(block.copy(), lanes, part, sum);
    }
  }

 private:
  // The lanes where two words, followed by their range, may not be the exact sum.
  template <class V>
  static HWY_INLINE auto may_be_rounded(const V* terms, std::int64_t count) {
    const hn::DFromV<V> d;
    const hn::RebindToSigned<decltype(d)> di;
    const hn::RebindToUnsigned<decltype(d)> du;
    const auto exponent = [&](V magnitude) TENFOLD_INLINED {
      return hn::BitCast(di, hn::ShiftRight<53>(hn::BitCast(du, magnitude)));
    };
    const auto top = exponent(terms[2]);
    const auto growth =
        static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
    auto excess = hn::Sub(hn::Sub(top, exponent(terms[3])), hn::Set(di, 53 - 2 * growth));
    excess = hn::Max(excess, hn::Sub(top, hn::Set(di, 1023 + 900)));
    // The sum of a quiet NaN is right.
    const auto head = hn::BitCast(di, hn::ShiftRight<52>(hn::BitCast(du, terms[2])));
    excess = hn::IfThenZeroElse(hn::Eq(head, hn::Set(di, 0xFFF)), excess);
    return hn::RebindMask(d, hn::Gt(excess, hn::Zero(di)));
  }

  template <class Block>
  static HWY_NOINLINE void add_one_by_one(const Block& block, LaneSet lanes, std::size_t part,
                                          const Sum sum) {
    for_each_lane(lanes, [&](std::size_t lane) TENFOLD_INLINED {
      sum.at(lane).add_each(block.count, [&](std::int64_t i) TENFOLD_INLINED {
        return read<double>(block.place(lane, i).data + part * sizeof(double));
      });
    });
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
