// Norms with no false overflow or underflow.
//
// Squares of float32 fit in float64. Those of float64 may not, so a block whose plain sum of
// squares is beyond 2^800 or below 2^-800 is read again, scaled by 2^-600 or 2^600. Scaling by a
// power of two is exact, and a state remembers its scale.
#pragma once

#include "reduce/kernels/policies/float_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

inline constexpr double kUpscale = 0x1p600;
inline constexpr double kDownscale = 0x1p-600;

template <class V>
HWY_INLINE V scale_for(V squares) {
  const hn::DFromV<V> d;
  const auto fitting =
      hn::IfThenElse(hn::Gt(squares, hn::Set(d, 0x1p800)), hn::Set(d, kDownscale), hn::Set(d, 1.0));
  return hn::IfThenElse(hn::Lt(squares, hn::Set(d, 0x1p-800)), hn::Set(d, kUpscale), fitting);
}

template <class T>
struct Magnitude {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return hn::Abs(x);
  }
  // As hypot: an infinite part wins even over NaN.
  template <class V>
  HWY_INLINE V operator()(Parts<V> z) const {
    const hn::DFromV<V> d;
    const V squares = Square()(z);
    V magnitude = hn::Sqrt(squares);
    if constexpr (std::is_same_v<T, std::complex<double>>) {
      if (const V scale = scale_for(squares); !hn::AllTrue(d, hn::Eq(scale, hn::Set(d, 1.0)))) {
        magnitude = hn::Div(hn::Sqrt(Square()(scaled(z, scale))), scale);
      }
    }
    const V infinity = hn::Set(d, std::numeric_limits<double>::infinity());
    const auto infinite = hn::Or(hn::Eq(hn::Abs(z.re), infinity), hn::Eq(hn::Abs(z.im), infinity));
    // A NaN may be negative, though GCC drops an Abs that follows a square root.
    return hn::IfThenElse(infinite, infinity, hn::AndNot(hn::SignBit(d), magnitude));
  }
};

struct ScalableSquare : Square {
  using Square::operator();

  template <class X, class V>
  HWY_INLINE V operator()(X x, V scale) const {
    return Square()(scaled(x, scale));
  }
};

// The state is a compensated sum of scaled squares, and that scale.
template <class T, class Squares = ScalableSquare, class PartnerType = void>
struct ScaledSumSquares : InDoubles<T, 3>, Folding<Plus, Squares> {
  using Partner = PartnerType;
  static constexpr bool kIsRare = Complex<T> || !std::is_void_v<Partner>;
  static constexpr std::int64_t kRowBlock = InDoubles<double, 3>::kRowBlock;
  static constexpr std::int64_t kColumnBlock = InDoubles<double, 3>::kColumnBlock;

  template <class D>
  static HWY_INLINE Vectors<D, 3> identity(D d) {
    return {hn::Zero(d), hn::Zero(d), hn::Set(d, kUpscale)};
  }
  template <class Draft, class Block, class Into>
  static HWY_INLINE void commit(const Draft& draft, const Block& block, Into into) {
    const typename Block::Tag d;
    auto squares = draft[0];
    const auto scale = scale_for(squares);
    if (!hn::AllTrue(d, hn::Eq(scale, hn::Set(d, 1.0)))) {
      squares = block.template reduce<Plus>(Squares(), scale)[0];
    }
    into.add(d, {squares, hn::Zero(d), scale});
  }
  template <class D>
  static HWY_INLINE Vectors<D, 3> merge(D, const Vectors<D, 3>& a, const Vectors<D, 3>& b) {
    const auto scale = hn::IfThenElse(hn::Lt(a[2], b[2]), a[2], b[2]);
    const auto to_a = hn::Div(scale, a[2]);
    const auto to_b = hn::Div(scale, b[2]);
    // The ratio's square would underflow, so multiply by it twice.
    const auto rescale = [](auto x, auto ratio)
                             HWY_ATTR { return hn::Mul(hn::Mul(x, ratio), ratio); };
    const auto sum = add_compensated(rescale(a[0], to_a), rescale(a[1], to_a), rescale(b[0], to_b),
                                     rescale(b[1], to_b));
    return {sum[0], sum[1], scale};
  }
};

struct UnscaledRoot {
  using Result = double;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, const Finishing&, std::byte* out) {
    store(hn::Div(hn::Sqrt(total_of(state, 0)), state[2]), out);
  }
};

// The bits of non-negative floats order as the floats do, with NaN on top.
struct GreatestMagnitude : FromZero {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    const hn::RebindToSigned<hn::DFromV<V>> di;
    return hn::BitCast(hn::DFromV<V>(), hn::Max(hn::BitCast(di, a), hn::BitCast(di, b)));
  }
};

template <class T>
using PeakType = std::conditional_t<std::is_same_v<T, float>, float, double>;

template <class T>
struct Peak : OneSlot<T, PeakType<T>, PeakType<T>, GreatestMagnitude, Magnitude<T>> {
  static constexpr bool kOrdered = false;
  static constexpr bool kIsRare = true;
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
