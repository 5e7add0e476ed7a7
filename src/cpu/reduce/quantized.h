// Reductions of quantized codes. numerics/requantization.h says how totals are rounded.
#pragma once

#include "cpu/reduce/extreme.h"
#include "cpu/reduce/integer_sum.h"
#include "numerics/requantization.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

struct CodeSumSquares : Wrapping<std::uint8_t, std::int32_t, Plus, Square> {
  static constexpr bool kCenters = true;
};

// The product of code - zero_point, as a fraction in [1, 2) or 0, and an exponent. It cannot
// overflow, so unlike a floating product it may use separate lanes.
struct CodeProduct : Policy<std::uint8_t, double, double, 2>, Folding<Times, Value> {
  static constexpr bool kCenters = true;
  // 255^120 is far enough from overflow.
  static constexpr std::int64_t kRowBlock = 120;
  static constexpr std::int64_t kColumnBlock = 64;
  template <class D>
  using State = std::array<hn::Vec<D>, 2>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {hn::Set(d, 1), hn::Zero(d)};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    const typename Block::Tag d;
    into.set(merge(d, into.so_far(d), {draft[0], hn::Zero(d)}));
  }
  template <class D>
  static HWY_INLINE State<D> merge(D d, const State<D>& a, const State<D>& b) {
    const hn::RebindToUnsigned<D> du;
    const auto product = hn::Mul(a[0], b[0]);
    const auto field = hn::And(hn::BitCast(du, product), hn::Set(du, 0x7FFULL << 52));
    const auto inverse = hn::BitCast(d, hn::Sub(hn::Set(du, 2046ULL << 52), field));
    const auto exponent = hn::Sub(small_to_double(hn::ShiftRight<52>(field)), hn::Set(d, 1023));
    return {hn::Mul(product, inverse), hn::Add(hn::Add(a[1], b[1]), exponent)};
  }
};

// Saturates and rounds. Adding `snap`, an even integer, may round more finely first.
template <class V>
HWY_INLINE void store_codes(V steps, double snap, const numerics::Requantization& to,
                            std::byte* out) {
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const V held = hn::Min(hn::Max(steps, hn::Set(d, to.fewest_steps)), hn::Set(d, to.most_steps));
  const V rounded = hn::Add(hn::Add(held, hn::Set(d, snap)), hn::Set(d, 0x1.8p52 - snap));
  const auto zero = hn::Set(du, static_cast<std::uint64_t>(to.out_zero_point));
  store(hn::TruncateTo(hn::Rebind<std::uint8_t, decltype(d)>(),
                       hn::Add(hn::BitCast(du, rounded), zero)),
        out);
}

template <class V>
HWY_INLINE void requantize(V totals, const numerics::Requantization& to, std::byte* out) {
  const hn::DFromV<V> d;
  const auto centered = small_to_double(hn::Sub(totals, hn::Set(d, to.offset)));
  store_codes(hn::Mul(centered, hn::Set(tag_of(centered), to.factor)), numerics::kSnap, to, out);
}

// The finishers write bytes that are right for either type of output. With kCenters, flipping the
// sign bit lets signed codes share the loops of unsigned ones.
template <std::int64_t kFlipped>
struct CodeOfTotal {
  using Result = std::uint8_t;
  static constexpr std::int64_t kFlip = kFlipped;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    const numerics::Requantization& to = *how.requantization;
    if (to.fits_float64) return requantize(state[0], to, out);
    std::array<std::int64_t, kLanes<D>> totals;
    hn::StoreU(state[0], d, totals.data());
    for (const std::int64_t total : totals) write(to.code_of(total), out++);
  }
};

template <std::int64_t kFlipped>
struct CodeOfProduct {
  using Result = std::uint8_t;
  static constexpr std::int64_t kFlip = kFlipped;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    const numerics::Requantization& to = *how.requantization;
    const auto fraction = hn::Div(hn::Mul(state[0], hn::Set(d, to.factor)), hn::Set(d, to.divisor));
    const auto exponent = hn::Add(state[1], hn::Set(d, to.exponent));
    const auto held = hn::Min(hn::Max(exponent, hn::Set(d, -64)), hn::Set(d, 64));
    const auto field =
        hn::BitCast(hn::RebindToUnsigned<D>(), hn::Add(held, hn::Set(d, 0x1p52 + 1023)));
    store_codes(hn::Mul(fraction, hn::BitCast(d, hn::ShiftLeft<52>(field))), 0, to, out);
  }
};

template <class T, Want kWant>
struct CodeOfRank {
  using Result = std::uint8_t;
  static constexpr RankOf<T> kFlip = kFlipFor<T, kWant>;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, const Finishing& how, std::byte* out) {
    const auto codes = hn::BitCast(hn::Rebind<T, D>(), hn::Xor(state[0], hn::Set(d, kFlip)));
    for_each_widened<std::int64_t>(codes, [&](auto, std::int64_t lane, auto totals) HWY_ATTR {
      requantize(totals, *how.requantization, out + lane);
    });
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
