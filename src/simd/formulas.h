// Arithmetic on two vectors, the same on every instruction set. Complex numbers are interleaved.
#pragma once

#include <type_traits>

#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// NaN wins, and -0 is less than +0.
template <bool kGreater, class V>
HWY_INLINE V extreme_of(V a, V b) {
  if constexpr (std::is_floating_point_v<hn::TFromV<V>>) {
    // Taken both ways round, since x86 gives the second of two zeros.
    const V numbers =
        kGreater ? hn::And(hn::Max(a, b), hn::Max(b, a)) : hn::Or(hn::Min(a, b), hn::Min(b, a));
    return hn::IfThenElse(hn::Eq(a, a), hn::IfThenElse(hn::Eq(b, b), numbers, b), a);
  } else {
    return kGreater ? hn::Max(a, b) : hn::Min(a, b);
  }
}

// Multiplies by i, or if kConjugate by -i.
template <bool kConjugate, class D, class V>
HWY_INLINE V quarter_turn(D d, V z) {
  return hn::Xor(hn::Reverse2(d, z), kConjugate ? hn::OddEven(hn::SignBit(d), hn::Zero(d))
                                                : hn::OddEven(hn::Zero(d), hn::SignBit(d)));
}

template <class T, bool kConjugate, class D, class V>
HWY_INLINE V product_of(D d, V a, V b) {
  if constexpr (Complex<T>) {
    // Four products and two sums, each rounded: a fused multiply-add would differ between CPUs.
    return hn::Add(hn::Mul(a, hn::DupEven(b)),
                   hn::Mul(quarter_turn<kConjugate>(d, a), hn::DupOdd(b)));
  } else if constexpr (sizeof(T) == 1) {
    // Two to a 16-bit lane, as x86 has no 8-bit multiply.
    const hn::Repartition<std::uint16_t, D> pairs;
    const auto x = hn::BitCast(pairs, a);
    const auto y = hn::BitCast(pairs, b);
    const auto low = hn::Set(pairs, 0xFF);
    return hn::BitCast(
        d, hn::Or(hn::And(hn::Mul(x, y), low), hn::Mul(hn::ShiftRight<8>(x), hn::AndNot(low, y))));
  } else {
    return hn::Mul(a, b);
  }
}

// Smith's method: scaling by the divisor's larger part avoids squaring it, which might overflow.
template <class D, class V>
HWY_INLINE V complex_quotient(D d, V a, V b) {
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

enum class Formula { kSecond, kAdd, kSubtract, kMultiply, kMultiplyConjugate, kDivide, kMin, kMax };

// For lanes that hold elements of type T. Bools only add, which is or, and multiply, which is and.
template <Formula kFormula, class T, class D, class V>
HWY_INLINE V compute(D d, V a, V b) {
  if constexpr (std::is_same_v<T, bool>) {
    return hn::Min(extreme_of<kFormula == Formula::kAdd>(a, b), hn::Set(d, 1));
  } else if constexpr (kFormula == Formula::kAdd) {
    return hn::Add(a, b);
  } else if constexpr (kFormula == Formula::kSubtract) {
    return hn::Sub(a, b);
  } else if constexpr (kFormula == Formula::kDivide && Complex<T>) {
    return complex_quotient(d, a, b);
  } else if constexpr (kFormula == Formula::kDivide) {
    return hn::Div(a, b);
  } else if constexpr (kFormula == Formula::kMin || kFormula == Formula::kMax) {
    return extreme_of<kFormula == Formula::kMax>(a, b);
  } else if constexpr (kFormula == Formula::kSecond) {
    return b;
  } else {
    return product_of<T, kFormula == Formula::kMultiplyConjugate>(d, a, b);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
