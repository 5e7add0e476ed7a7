// Integer sums, which wrap in 64 bits, and integer means, which come from the exact sum.
#pragma once

#include "numerics/exact_quotient.h"
#include "reduce/kernels/forms/state_ref.h"
#include "reduce/kernels/policies/float_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T, std::size_t kWidth>
using IntegerLike = std::conditional_t<std::is_signed_v<T>, hwy::SignedFromSize<kWidth>,
                                       hwy::UnsignedFromSize<kWidth>>;

// A state of one 64-bit integer. Blocks are combined in Lane, which must be able to hold them.
template <class T, class Lane, class Monoid, class Term, class PartnerType = void>
struct Wrapping : OneSlot<T, Lane, std::int64_t, Monoid, Term> {
  using Partner = PartnerType;
  static constexpr bool kIsRare = !std::is_same_v<Monoid, Plus> || !std::is_same_v<Term, Value>;
};

// Adds unsigned bytes, eight at a time, straight into 64-bit lanes.
struct PlusBytes : Plus {
  template <class V>
  static HWY_INLINE auto lift(V bytes) {
    return hn::SumsOf8(bytes);
  }
};

// 16-bit lanes hold a block of rows, and for bools 8-bit ones do. Neither hold a block along a row.
template <class T, class Gate>
struct ByteSum : Wrapping<T, IntegerLike<T, std::is_same_v<T, bool> ? 1 : 2>, Plus, Gated<Gate>,
                          typename Gate::Partner> {
  using RowLane = std::uint8_t;
  static constexpr std::int64_t kRowLanes = 64;

  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into) {
    constexpr std::uint8_t kBias = std::is_signed_v<T> ? 0x80 : 0;
    const auto biased = block.template reduce<PlusBytes>([](auto e) HWY_ATTR {
      const auto x = Gated<Gate>()(e)[0];
      return hn::Xor(x, hn::Set(tag_of(x), kBias));
    })[0];
    const auto bias =
        hn::Set(hn::DFromV<decltype(biased)>(), kBias * static_cast<std::uint64_t>(block.count));
    return std::array{hn::Sub(biased, bias)};
  }
};

// What wraps in 64 bits does so alike for both signs.
template <class T>
using Wrapped = std::conditional_t<sizeof(T) == 8, std::int64_t, T>;

template <class T, class Gate = OpenGate>
using IntegerSum =
    std::conditional_t<sizeof(T) == 1, ByteSum<T, Gate>,
                       Wrapping<Wrapped<T>, IntegerLike<Wrapped<T>, sizeof(T) == 2 ? 4 : 8>, Plus,
                                Gated<Gate>, typename Gate::Partner>>;

template <class T>
using IntegerSumSquares =
    Wrapping<Wrapped<T>, std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t>, Plus,
             Square>;

template <class T>
using IntegerProduct =
    Wrapping<Wrapped<T>, std::conditional_t<std::is_same_v<T, bool>, std::int16_t, std::int64_t>,
             Times, Value>;

// Signed 64-bit integers are moved up by 2^63, and summed as unsigned ones within a block.
template <class T>
inline constexpr std::uint64_t kUnsignedBias = std::is_signed_v<T> ? std::uint64_t{1} << 63 : 0;

template <class T, class Gate>
struct LowAndHighWord {
  template <class E>
  HWY_INLINE auto operator()(E e) const {
    const auto x = Gated<Gate>()(e)[0];
    const auto d = tag_of(x);
    return std::array{hn::And(x, hn::Set(d, 0xFFFFFFFF)),
                      hn::ShiftRight<32>(hn::Xor(x, hn::Set(d, kUnsignedBias<T>)))};
  }
};

// The sum of 64-bit integers in 128 bits.
template <class T, class Gate = OpenGate>
struct ExactIntegerSum : Policy<T, std::uint64_t, std::uint64_t, 2>,
                         Folding<Plus, LowAndHighWord<T, Gate>> {
  using Partner = typename Gate::Partner;
  static constexpr bool kIsRare = !std::is_void_v<Partner>;
  static constexpr std::size_t kRowTerms = 2;

  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    const typename Block::Tag d;
    const auto [low, high] = draft;
    const auto sum =
        merge(d, {low, hn::Zero(d)}, {hn::ShiftLeft<32>(high), hn::ShiftRight<32>(high)});
    const auto bias = numerics::UInt128{kUnsignedBias<T>} * static_cast<std::uint64_t>(block.count);
    into.add(d, merge(d, sum,
                      {hn::Set(d, static_cast<std::uint64_t>(-bias)),
                       hn::Set(d, static_cast<std::uint64_t>(-bias >> 64))}));
  }
  template <class D>
  static HWY_INLINE Vectors<D, 2> merge(D d, const Vectors<D, 2>& a, const Vectors<D, 2>& b) {
    const auto low = hn::Add(a[0], b[0]);
    const auto minus_carry = hn::VecFromMask(d, hn::Lt(low, a[0]));
    return {low, hn::Sub(hn::Add(a[1], b[1]), minus_carry)};
  }
};

// A sum that cannot wrap, for a mean.
template <class T, class Gate = OpenGate>
using FullIntegerSum =
    std::conditional_t<sizeof(T) == 8, ExactIntegerSum<T, Gate>, IntegerSum<T, Gate>>;

template <class T>
using IntegerTotal = Plain<IntegerLike<T, 8>>;

// The caller sees to it that the sum of narrow integers stays below 2^51, and that the division is
// safe to round again.
struct NarrowIntegerMean {
  using Result = double;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, const Finishing& how, std::byte* out) {
    store(hn::Div(small_to_double(state[0]), counts_of(Full<double>(), how)), out);
  }
};

template <class P>
HWY_INLINE auto integer_sum_in(const StateRef<P>& states) {
  if constexpr (P::kSlots == 1) {
    return read<std::int64_t>(states.slot(0));
  } else {
    const numerics::UInt128 high = read<std::uint64_t>(states.slot(1));
    return static_cast<numerics::Int128>(high << 64 | read<std::uint64_t>(states.slot(0)));
  }
}

// The exact sum or mean, rounded once.
template <bool kDivides>
struct RoundedIntegerTotal {
  using Result = double;
  template <class States>
  static HWY_INLINE void finish_lane(const States& states, const Finishing& how, std::byte* out) {
    const std::int64_t divisor = kDivides ? count_of(how) : 1;
    write(numerics::rounded_quotient(integer_sum_in(states), divisor, how.narrows), out);
  }
};

template <class T>
using IntegerMean =
    std::conditional_t<sizeof(T) == 8, RoundedIntegerTotal<true>, NarrowIntegerMean>;

// An empty mean is 0, as its NaN would convert.
template <class T>
struct TruncatedMean {
  using Result = IntegerLike<T, 8>;
  template <class States>
  static HWY_INLINE void finish_lane(const States& states, const Finishing& how, std::byte* out) {
    const auto sum = integer_sum_in(states);
    write(static_cast<Result>(sum / std::max<std::int64_t>(count_of(how), 1)), out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
