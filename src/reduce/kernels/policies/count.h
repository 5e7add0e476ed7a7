// Counts of the elements that pass a test, and whether any or all do.
#pragma once

#include "reduce/kernels/policies/extreme.h"
#include "reduce/kernels/policies/integer_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// These tests give 0 or 1. They see a real element's bits, and a complex one's parts.
template <bool kIgnoresSign>
struct IsNonzero {
  template <class V>
  HWY_INLINE V operator()(V bits) const {
    const hn::DFromV<V> d;
    return hn::IfThenZeroElse(hn::Eq(kIgnoresSign ? hn::ShiftLeft<1>(bits) : bits, hn::Zero(d)),
                              hn::Set(d, 1));
  }
  template <class V>
  HWY_INLINE V operator()(Parts<V> z) const {
    const hn::DFromV<V> d;
    return hn::IfThenZeroElse(hn::Eq(hn::Or(z.re, z.im), hn::Zero(d)), hn::Set(d, 1));
  }
};

template <class T>
struct IsNumber {
  template <class V>
  HWY_INLINE V operator()(V bits) const {
    const hn::DFromV<V> d;
    using Order = Ranking<T>;
    const V infinity = hn::Set(d, Order::kOtherBits & ~Order::kFraction);
    return hn::IfThenZeroElse(hn::Gt(hn::And(bits, hn::Set(d, Order::kOtherBits)), infinity),
                              hn::Set(d, 1));
  }
  template <class V>
  HWY_INLINE V operator()(Parts<V> z) const {
    return hn::IfThenElseZero(hn::And(hn::Eq(z.re, z.re), hn::Eq(z.im, z.im)),
                              hn::Set(hn::DFromV<V>(), 1));
  }
};

// Types of one width share their loops. Complex elements are counted in float64.
template <class T, class Test, class Bits = RankOf<RealOf<T>>>
using CountOf =
    std::conditional_t<Complex<T>, CompensatedSum<T, Test>, Wrapping<Bits, Bits, Plus, Test>>;

// Whether any element counted, or all did.
template <class T, bool kAll>
struct TruthOfCount {
  using Result = std::conditional_t<Complex<T>, double, std::int64_t>;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    const auto enough = kAll ? counts_of(d, how) : hn::Set(d, 1);
    store(hn::IfThenZeroElse(hn::Lt(state[0], enough), hn::Set(d, 1)), out);
  }

  static bool settles(Result count, std::int64_t seen) {
    return kAll ? count < static_cast<Result>(seen) : count > 0;
  }
};

// Counts the bools that are false, into the states of their sum.
struct ZeroCount : IntegerSum<bool> {
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& trues, const Block& block, Into into) {
    const hn::DFromV<typename Draft::value_type> d;
    const auto all = hn::Set(d, static_cast<hn::TFromD<decltype(d)>>(block.count));
    IntegerSum<bool>::commit(std::array{hn::Sub(all, trues[0])}, block, into);
  }
};

struct Either : FromZero {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Or(a, b);
  }
};

struct IsZeroByte {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    const hn::DFromV<V> d;
    return hn::VecFromMask(d, hn::Eq(x, hn::Zero(d)));
  }
};

// Looks among bytes for one that decides the answer, and along rows stops there. Its own finisher.
template <bool kAll>
struct Witness : OneSlot<std::uint8_t, std::uint8_t, std::uint8_t, Either,
                         std::conditional_t<kAll, IsZeroByte, Value>> {
  using Result = bool;
  static constexpr std::int64_t kRowBlock = 2048;

  template <class D>
  static HWY_INLINE bool is_settled(D d, const Vectors<D, 1>& state) {
    return hn::AllFalse(d, hn::Eq(state[0], hn::Zero(d)));
  }
  template <class D>
  static HWY_INLINE void finish(D d, const Vectors<D, 1>& state, const Finishing&, std::byte* out) {
    store(hn::Xor(hn::Min(state[0], hn::Set(d, 1)), hn::Set(d, kAll ? 1 : 0)), out);
  }

  static bool settles(std::uint8_t witness, std::int64_t) { return witness != 0; }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
