// Floating sums whose error does not grow with their length.
//
// A block is added up plainly, in lanes wider than the input or with few enough steps to stay
// within the documented bound. Blocks then meet in a compensated total: `high` takes the rounded
// sum and `low` collects what each rounding lost. With u = 2^-53, the roundings that an element can
// meet are:
//
//   input     lanes    along rows  down columns  allowed
//   float64   float64  16 + 3      16            32 u (2^-48)
//   float32   float64  256 + 3     128           2^13 u (2^-40)
//   16-bit    float32  32 + 4      32            64 float32 roundings (2^-18)
//
// For 16-bit input a plain float64 total is enough.
#pragma once

#include "reduce/kernels/policies/gates.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class V>
HWY_INLINE std::array<V, 2> add_compensated(V a_high, V a_low, V b_high, V b_low) {
  const auto [high, lost] = two_sum(a_high, b_high);
  return {high, hn::Add(hn::Add(a_low, b_low), lost)};
}

struct Square {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return hn::Mul(x, x);
  }
  template <class V>
  HWY_INLINE V operator()(Parts<V> z) const {
    return hn::Add(hn::Mul(z.re, z.re), hn::Mul(z.im, z.im));
  }
};

// Of a real number that was widened to float64.
struct ExactSquare : Square {
  template <class V>
  static HWY_INLINE std::array<V, 1> add_to(const std::array<V, 1>& total, V x) {
    return {hn::MulAdd(x, x, total[0])};
  }
};

// Floats in float64 lanes, with blocks as long as the table above allows.
template <class T, std::size_t kSlots>
struct InDoubles : Policy<T, double, double, kSlots> {
  static constexpr bool kNoSpareBits =
      std::is_same_v<T, double> || std::is_same_v<T, std::complex<double>>;
  static constexpr std::int64_t kRowBlock =
      kNoSpareBits ? 128 : 8192 / std::max<std::int64_t>(kBytes<T>, 4);
  static constexpr std::int64_t kColumnBlock = kNoSpareBits ? 16 : kMaxColumnRows;
};

// kTerms compensated totals side by side: the high and the low part of each in turn.
template <class T, class Terms, std::size_t kTerms = 1, class PartnerType = void>
struct CompensatedSum : InDoubles<T, 2 * kTerms>, Folding<Plus, Terms> {
  static_assert(!std::is_integral_v<T> || sizeof(T) < 8, "a float64 cannot hold these exactly");
  using Partner = PartnerType;
  static constexpr std::size_t kRowTerms = kTerms;
  // Of complex numbers, only the plain sum is common.
  static constexpr bool kIsRare = Complex<T> && !std::is_same_v<Terms, Value>;
  // Adding to a count loses nothing.
  static constexpr bool kEndsInCount = kTerms > kPartsOf<T> && !std::is_same_v<Partner, double>;

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    const typename Block::Tag d;
    if (into.empty) {
      return into.set(array_from<2 * kTerms>(
          [&](std::size_t i) TENFOLD_INLINED { return i % 2 == 0 ? draft[i / 2] : hn::Zero(d); }));
    }
    TENFOLD_UNROLL
    for (std::size_t term = 0; term < kTerms; ++term) {
      const auto [high, lost] = two_sum(load(d, into.slot(2 * term)), draft[term]);
      store(high, into.slot(2 * term));
      if (kEndsInCount && term + 1 == kTerms) break;
      store(hn::Add(load(d, into.slot(2 * term + 1)), lost), into.slot(2 * term + 1));
    }
  }
  // For the Listed form. This shorter two-sum may lose a rounding of the element, which the bound
  // of a narrow float allows.
  template <class X, class Into>
  static HWY_INLINE void absorb_one(X x, Into into) requires(sizeof(T) <= 4 &&
                                                             std::is_void_v<PartnerType>) {
    const auto terms = parts_of(Terms()(x));
    const Single<double> d;
    const auto held = load(d, into.slot(0));
    const auto high = hn::Add(held, terms[0]);
    store(high, into.slot(0));
    store(hn::Add(load(d, into.slot(1)), hn::Sub(terms[0], hn::Sub(high, held))), into.slot(1));
    if constexpr (kEndsInCount) store(hn::Add(load(d, into.slot(2)), terms[1]), into.slot(2));
  }

  template <class D>
  static HWY_INLINE Vectors<D, 2 * kTerms> merge(D, const Vectors<D, 2 * kTerms>& a,
                                                 const Vectors<D, 2 * kTerms>& b) {
    Vectors<D, 2 * kTerms> sums;
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < 2 * kTerms; i += 2) {
      const auto [high, low] = add_compensated(a[i], a[i + 1], b[i], b[i + 1]);
      sums[i] = high;
      sums[i + 1] = low;
    }
    return sums;
  }
};

template <Half T, class Gate = OpenGate>
struct HalfSum : OneSlot<T, float, double, Plus, Gated<Gate>> {
  using Partner = typename Gate::Partner;
  static constexpr bool kIsRare = !std::is_void_v<Partner>;
  static constexpr std::int64_t kRowBlock = 512;
  static constexpr std::int64_t kColumnBlock = 32;

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    if constexpr (std::is_same_v<T, BFloat16>) {
      if (HWY_UNLIKELY(!hn::AllTrue(typename Block::Tag(), hn::IsFinite(draft[0])))) {
        return commit_huge(draft[0], block.copy(), into);
      }
    }
    HalfSum::OneSlot::commit(draft, block, into);
  }

 private:
  // bfloat16 has the range of the lanes, so a block that overflows them is read again, scaled down.
  template <class V, class Block, class Into>
  static HWY_NOINLINE void commit_huge(const V plain, const Block& block, const Into into) {
    const V small = block.template reduce<Plus>([](auto e) TENFOLD_INLINED {
      const auto x = Gated<Gate>()(e)[0];
      return hn::Mul(x, hn::Set(tag_of(x), 0x1p-16F));
    })[0];
    for_each_widened<double>(
        std::array{plain, small}, [&](auto d, std::int64_t lane, const auto& sums) TENFOLD_INLINED {
          into.at(lane).add(d, {hn::IfThenElse(hn::IsFinite(sums[0]), sums[0],
                                               hn::Mul(sums[1], hn::Set(d, 0x1p16)))});
        });
  }
};

// Total number `term` of a state. Adding +0 gives a sum of zeros one sign, whichever form made it.
template <class V, std::size_t kSlots>
HWY_INLINE V total_of(const std::array<V, kSlots>& state, std::size_t term) {
  if constexpr (kSlots == 1) {
    return hn::Add(state[0], hn::Zero(hn::DFromV<V>()));
  } else {
    return hn::Add(state[2 * term], zero_if_nan(state[2 * term + 1]));
  }
}

// What is done to a finished total. A weight is the state's last total.
enum class Then : std::uint8_t { kNothing, kDivideByCount, kDivideByWeight, kRoot, kConjugate };

// Finishes those states, to double or std::complex<double>.
template <class ResultType, Then kThen = Then::kNothing>
struct Total {
  static_assert(kThen != Then::kDivideByWeight, "that takes an UnboundedTotal");
  using Result = ResultType;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    const auto part = [&](std::size_t i) TENFOLD_INLINED {
      const auto total = total_of(state, i);
      if (kThen == Then::kDivideByCount) return hn::Div(total, counts_of(d, how));
      if (kThen == Then::kRoot) return hn::Sqrt(total);
      return kThen == Then::kConjugate && i == 1 ? hn::Sub(hn::Zero(d), total) : total;
    };
    store_parts<Result>(part, out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
