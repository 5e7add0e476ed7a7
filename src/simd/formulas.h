// Arithmetic on two vectors, the same on every instruction set. Complex numbers are interleaved.
#pragma once

#include <type_traits>

#include "simd/target.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA::formulas {

struct Sum {
  template <class D, class V>
  static HWY_INLINE V of(D, V a, V b) {
    return hn::Add(a, b);
  }
};

struct Difference {
  template <class D, class V>
  static HWY_INLINE V of(D, V a, V b) {
    return hn::Sub(a, b);
  }
};

struct Product {
  template <class D, class V>
  static HWY_INLINE V of(D, V a, V b) {
    return hn::Mul(a, b);
  }
};

struct Quotient {
  template <class D, class V>
  static HWY_INLINE V of(D, V a, V b) {
    return hn::Div(a, b);
  }
};

struct Second {
  template <class D, class V>
  static HWY_INLINE V of(D, V, V b) {
    return b;
  }
};

// NaN wins, and -0 is less than +0.
template <bool kGreater>
struct Extreme {
  template <class D, class V>
  static HWY_INLINE V of(D, V a, V b) {
    if constexpr (std::is_floating_point_v<hn::TFromD<D>>) {
      // Taken both ways round, since x86 gives the second of two zeros.
      const V numbers =
          kGreater ? hn::And(hn::Max(a, b), hn::Max(b, a)) : hn::Or(hn::Min(a, b), hn::Min(b, a));
      return hn::IfThenElse(hn::Eq(a, a), hn::IfThenElse(hn::Eq(b, b), numbers, b), a);
    } else {
      return kGreater ? hn::Max(a, b) : hn::Min(a, b);
    }
  }
};

// Or if kGreater, and else and, of bytes that are true unless they are zero.
template <bool kGreater>
struct Logical {
  template <class D, class V>
  static HWY_INLINE V of(D d, V a, V b) {
    return hn::Min(Extreme<kGreater>::of(d, a, b), hn::Set(d, 1));
  }
};

// Two to a 16-bit lane, as x86 has no 8-bit multiply.
struct ByteProduct {
  template <class D, class V>
  static HWY_INLINE V of(D d, V a, V b) {
    const V low = hn::Set(d, 0xFF);
    return hn::Or(hn::And(hn::Mul(a, b), low), hn::Mul(hn::ShiftRight<8>(a), hn::AndNot(low, b)));
  }
};

// Multiplies by i, or if kConjugate by -i.
template <bool kConjugate, class D, class V>
HWY_INLINE V quarter_turn(D d, V z) {
  return hn::Xor(hn::Reverse2(d, z), kConjugate ? hn::OddEven(hn::SignBit(d), hn::Zero(d))
                                                : hn::OddEven(hn::Zero(d), hn::SignBit(d)));
}

// Four products and two sums, each rounded: a fused multiply-add would differ between CPUs.
template <bool kConjugate>
struct ComplexProduct {
  template <class D, class V>
  static HWY_INLINE V of(D d, V a, V b) {
    return hn::Add(hn::Mul(a, hn::DupEven(b)),
                   hn::Mul(quarter_turn<kConjugate>(d, a), hn::DupOdd(b)));
  }
};

// Smith's method: scaling by the divisor's larger part avoids squaring it, which might overflow.
struct ComplexQuotient {
  template <class D, class V>
  static HWY_INLINE V of(D d, V a, V b) {
    const V re = hn::DupEven(b);
    const V im = hn::DupOdd(b);
    const V turned = quarter_turn<true>(d, a);
    const auto mostly_real = hn::Ge(hn::Abs(re), hn::Abs(im));
    const V larger = hn::IfThenElse(mostly_real, re, im);
    const V smaller = hn::IfThenElse(mostly_real, im, re);
    const V ratio = hn::Div(smaller, larger);
    const V above = hn::Add(hn::IfThenElse(mostly_real, a, turned),
                            hn::Mul(hn::IfThenElse(mostly_real, turned, a), ratio));
    const V below = hn::Add(larger, hn::Mul(smaller, ratio));
    // As in NumPy, a zero divides each part.
    const auto zero = hn::Eq(hn::Add(hn::Abs(re), hn::Abs(im)), hn::Zero(d));
    return hn::Div(hn::IfThenElse(zero, a, above), hn::IfThenZeroElse(zero, below));
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA::formulas
HWY_AFTER_NAMESPACE();
