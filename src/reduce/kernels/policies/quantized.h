// Reductions of quantized codes. numerics/requantization.h says how totals are rounded.
#pragma once

#include "numerics/requantization.h"
#include "reduce/kernels/policies/extreme.h"
#include "reduce/kernels/policies/integer_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

struct CodeSumSquares : Wrapping<std::uint8_t, std::int32_t, Plus, Square> {
  static constexpr bool kCenters = true;
};

// The product of code - zero_point, as a fraction in [1, 2) or 0, and an exponent.
struct CodeProduct : Policy<std::uint8_t, double, double, 2>, Folding<Times, Value> {
  static constexpr bool kCenters = true;
  static constexpr bool kIsRare = true;
  // 255^120 is far enough from overflow.
  static constexpr std::int64_t kRowBlock = 120;
  static constexpr std::int64_t kColumnBlock = 64;

  template <class D>
  static HWY_INLINE Vectors<D, 2> identity(D d) {
    return {hn::Set(d, 1), hn::Zero(d)};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block&, Into into) {
    const typename Block::Tag d;
    into.set(merge(d, into.so_far(d), {draft[0], hn::Zero(d)}));
  }
  template <class D>
  static HWY_INLINE Vectors<D, 2> merge(D d, const Vectors<D, 2>& a, const Vectors<D, 2>& b) {
    const hn::RebindToUnsigned<D> du;
    const auto product = hn::Mul(a[0], b[0]);
    const auto field = hn::And(hn::BitCast(du, product), hn::Set(du, 0x7FFULL << 52));
    const auto inverse = hn::BitCast(d, hn::Sub(hn::Set(du, 2046ULL << 52), field));
    const auto exponent = hn::Sub(small_to_double(hn::ShiftRight<52>(field)), hn::Set(d, 1023));
    return {hn::Mul(product, inverse), hn::Add(hn::Add(a[1], b[1]), exponent)};
  }
};

// Saturates and rounds `steps_at(d, i)`, for whole vectors of outputs. Adding `snap`, an even
// integer, may round more finely first.
template <class Steps>
HWY_INLINE void write_codes(const numerics::Requantization& to, std::int64_t count, double snap,
                            std::byte* out, const Steps& steps_at) {
  const Full<double> d;
  const Full<std::uint32_t> words;
  const auto fewest = hn::Set(d, to.fewest_steps);
  const auto most = hn::Set(d, to.most_steps);
  const auto zero = hn::Set(words, static_cast<std::uint32_t>(to.out_zero_point));
  // The low word of each lane is the integer.
  const auto rounded = [&](std::int64_t i) TENFOLD_INLINED {
    const auto held = hn::Min(hn::Max(steps_at(d, i), fewest), most);
    return hn::BitCast(words,
                       hn::Add(hn::Add(held, hn::Set(d, snap)), hn::Set(d, 0x1.8p52 - snap)));
  };
  constexpr std::int64_t kStep = kLanes<Full<double>>;
  for (std::int64_t i = 0; i < count; i += 2 * kStep) {
    const auto low = rounded(i);
    const auto both = hn::ConcatEven(words, i + kStep < count ? rounded(i + kStep) : low, low);
    store(hn::TruncateTo(hn::Rebind<std::uint8_t, decltype(words)>(), hn::Add(both, zero)),
          out + i);
  }
}

// From integers of type T, with some bits flipped.
template <class T, std::int64_t kFlip>
HWY_INLINE void requantize(const numerics::Requantization& to, const std::byte* totals,
                           std::int64_t count, std::byte* out) {
  const Full<std::int64_t> di;
  const hn::Rebind<T, decltype(di)> stored;
  const auto offset = hn::Set(di, to.offset);
  const auto factor = hn::Set(Full<double>(), to.factor);
  write_codes(to, count, numerics::kSnap, out, [&](auto, std::int64_t i) TENFOLD_INLINED {
    const auto total =
        hn::Xor(load(stored, totals + i * kBytes<T>), hn::Set(stored, static_cast<T>(kFlip)));
    return hn::Mul(small_to_double(hn::Sub(widen(di, total), offset)), factor);
  });
}

// The finishers write bytes that are right for either type of output.
struct CodeOfTotal {
  using Result = std::uint8_t;
  static void finish_all(States states, std::int64_t count, const Finishing& how, std::byte* out) {
    const numerics::Requantization& to = *how.requantization;
    if (to.fits_float64) return requantize<std::int64_t, 0>(to, states.data, count, out);
    for (std::int64_t i = 0; i < count; ++i) {
      write(to.code_of(read<std::int64_t>(states.data + 8 * i)), out + i);
    }
  }
};

struct CodeOfProduct {
  using Result = std::uint8_t;
  static void finish_all(States states, std::int64_t count, const Finishing& how, std::byte* out) {
    const numerics::Requantization to = *how.requantization;
    write_codes(to, count, 0, out, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      const std::byte* state = states.data + 8 * i;
      const auto fraction =
          hn::Div(hn::Mul(load(d, state), hn::Set(d, to.factor)), hn::Set(d, to.divisor));
      const auto exponent = hn::Add(load(d, state + states.pitch), hn::Set(d, to.exponent));
      const auto held = hn::Min(hn::Max(exponent, hn::Set(d, -64)), hn::Set(d, 64));
      const auto field =
          hn::BitCast(Full<std::uint64_t>(), hn::Add(held, hn::Set(d, 0x1p52 + 1023)));
      return hn::Mul(fraction, hn::BitCast(d, hn::ShiftLeft<52>(field)));
    });
  }
};

template <class T, Want kWant>
struct CodeOfRank {
  using Result = std::uint8_t;
  static constexpr RankOf<T> kFlip = kFlipFor<T, kWant>;
  static void finish_all(States states, std::int64_t count, const Finishing& how, std::byte* out) {
    requantize<T, kFlip>(*how.requantization, states.data, count, out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
