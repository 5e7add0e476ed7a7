// Sums with no rounding until the end.
//
// A block is summed in one float64 word, or in two by two-sum, beside the range of its exponents.
// With p-bit elements, at most 2^L of them, and exponents that span r, every partial sum is a
// multiple of the least element's last place. So w words are exact if r + p + w L <= 53 w. A
// float32 block that one word cannot hold is read again with two. A block that two cannot hold goes
// into the superaccumulator element by element.
#pragma once

#include <bit>
#include <limits>

#include "reduce/kernels/forms/state_ref.h"
#include "reduce/kernels/policies/exact_state.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// For each part: kWords words, the greatest magnitude, and the least one that is not zero. Only the
// upper halves of those two mean anything, as 32-bit lanes have the quicker Min and Max.
template <std::size_t kParts, std::size_t kWords>
struct WordsAndRange {
  static constexpr bool kWhole = true;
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
      if constexpr (kWords == 1) {
        both[i] = add_on_multipliers(a[i], b[i]);
      } else {
        const auto [high, low] = add_compensated(a[i], a[i + 1], b[i], b[i + 1]);
        both[i] = high;
        both[i + 1] = low;
      }
      const std::size_t top = i + kWords;
      both[top] = hn::BitCast(d, hn::Max(hn::BitCast(d32, a[top]), hn::BitCast(d32, b[top])));
      both[top + 1] =
          hn::BitCast(d, hn::Min(hn::BitCast(d32, a[top + 1]), hn::BitCast(d32, b[top + 1])));
    }
    return both;
  }
};

template <class T>
using ExactDraft = WordsAndRange<kPartsOf<T>, std::is_same_v<T, float> ? 1 : 2>;

template <class T>
struct ExactSum : Policy<T, double, double, 3 * kPartsOf<T>>,
                  Folding<ExactDraft<T>, ExactDraft<T>> {
  using Real = RealOf<T>;
  using Sum = ExactState<Real>;
  static constexpr std::size_t kParts = kPartsOf<T>;
  static constexpr std::size_t kSpillSlots = kParts * Sum::Digits::kDigits;
  static constexpr std::size_t kRowTerms = 3;
  static constexpr std::int64_t kRowBlock = std::is_same_v<T, float> ? 512 : 256;
  static_assert(kRowBlock <= Sum::Digits::kMostAddsPerCarry);
  static constexpr bool kOrdered = false;
  static constexpr bool kIsRare = true;

  template <class Ref>
  static HWY_INLINE Sum sum_in(const Ref& states, std::size_t part) {
    return {states.slot(3 * part), states.slot(3 * kParts + part * Sum::Digits::kDigits),
            states.pitch};
  }

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    const typename Block::Tag d;
    if (into.empty) into.set(ExactSum::identity(d));
    constexpr std::size_t kWords = ExactDraft<T>::kEach - 2;
    TENFOLD_UNROLL
    for (std::size_t part = 0; part < kParts; ++part) {
      const auto* terms = &draft[part * (kWords + 2)];
      if (HWY_LIKELY(hn::AllFalse(d, exceeds<kWords>(terms, block.count)))) {
        sum_in(into, part).add(terms[0]);
        if constexpr (kWords == 2) sum_in(into, part).add(zero_if_nan(terms[1]));
      } else {
        commit_wide_range(draft, block, part, sum_in(into, part));
      }
    }
  }

  template <class D, class Ref>
  static HWY_INLINE void absorb(D d, const Ref& into, const Ref& from, std::int64_t lanes) {
    if (into.empty) return into.copy_one_from(from);  // only a single lane is ever empty
    for (std::size_t part = 0; part < kParts; ++part) {
      sum_in(into, part).absorb(d, sum_in(from, part), lanes);
    }
  }
  static HWY_INLINE void copy_spilled(States from, States to, std::int64_t count) {
    for (std::int64_t lane = 0; lane < count; ++lane) {
      for (std::size_t part = 0; part < kParts; ++part) {
        sum_in(StateRef<ExactSum>(from, false).at(lane), part)
            .copy_spilled_to(sum_in(StateRef<ExactSum>(to, false).at(lane), part));
      }
    }
  }

 private:
  // The lanes where kWords words, followed by their range, may not be the exact sum.
  template <std::size_t kWords, class V>
  static HWY_INLINE auto exceeds(const V* terms, std::int64_t count) {
    const hn::DFromV<V> d;
    const hn::RebindToSigned<decltype(d)> di;
    const auto exponent = [&](V magnitude) TENFOLD_INLINED {
      return hn::BitCast(
          di, hn::ShiftRight<53>(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), magnitude)));
    };
    const auto top = exponent(terms[kWords]);
    const auto growth =
        static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
    const std::int64_t room =
        std::int64_t{kWords} * (53 - growth) - std::numeric_limits<Real>::digits;
    auto excess = hn::Sub(hn::Sub(top, exponent(terms[kWords + 1])), hn::Set(di, room));
    if constexpr (std::is_same_v<Real, float>) {
      // These cannot overflow, so a sum that is not finite is right.
      excess = hn::IfThenZeroElse(hn::Eq(top, hn::Set(di, 0x7FF)), excess);
    } else {
      excess = hn::Max(excess, hn::Sub(top, hn::Set(di, 1023 + 900)));
      // The sum of a quiet NaN is right too.
      const auto head =
          hn::ShiftRight<52>(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), terms[kWords]));
      excess = hn::IfThenZeroElse(hn::Eq(hn::BitCast(di, head), hn::Set(di, 0xFFF)), excess);
    }
    return hn::RebindMask(d, hn::Gt(excess, hn::Zero(di)));
  }

  template <class Draft, class Block>
  static HWY_NOINLINE void commit_wide_range(const Draft draft, const Block block, std::size_t part,
                                             const Sum sum) {
    const typename Block::Tag d;
    using TwoWords = WordsAndRange<kParts, 2>;
    typename TwoWords::template Terms<hn::Vec<decltype(d)>> all;
    if constexpr (std::is_same_v<T, float>) {
      all = {hn::Zero(d), hn::Zero(d), draft[1], draft[2]};
      if (!hn::AllTrue(d, exceeds<2>(all.data(), block.count))) {
        all = block.template reduce<TwoWords>(TwoWords());
      }
    } else {
      all = draft;
    }
    const auto* terms = &all[part * TwoWords::kEach];
    const auto failed = exceeds<2>(terms, block.count);
    sum.add(hn::IfThenZeroElse(failed, terms[0]));
    sum.add(zero_if_nan(hn::IfThenZeroElse(failed, terms[1])));
    for_each_lane(lanes_where(d, failed), [&](std::size_t lane) TENFOLD_INLINED {
      sum.at(lane).add_each(block.count, [&](std::int64_t i) TENFOLD_INLINED {
        return double{read<Real>(block.place(lane, i).data + part * sizeof(Real))};
      });
    });
  }
};

template <class T, bool kDivides>
struct ExactTotal {
  using Result = Widest<T>;
  template <class States>
  static HWY_INLINE void finish_lane(const States& states, const Finishing& how, std::byte* out) {
    for (std::size_t part = 0; part < kPartsOf<T>; ++part) {
      write(ExactSum<T>::sum_in(states, part).quotient(kDivides ? count_of(how) : 1, how.narrows),
            out + 8 * part);
    }
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
