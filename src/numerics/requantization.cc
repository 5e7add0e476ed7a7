#include "numerics/requantization.h"

#include <utility>

#include "numerics/scaled_float.h"

namespace tenfold::numerics {
namespace {

constexpr UInt128 kMostHalfSteps = 511;

using Split = ScaledFloat<double>;

// The fraction, times 2^53.
UInt128 digits_of(Split x) { return static_cast<std::uint64_t>(x.fraction() * 0x1p53); }

struct Fraction {
  UInt128 above;
  UInt128 below;
};

// whole + rest itself if its denominator is at most kMostHalfSteps. Otherwise the simplest fraction
// between its two neighbours of that kind, which its continued fraction passes on the way.
Fraction simplified(UInt128 whole, Fraction rest) {
  Fraction before = {1, 0};
  Fraction last = {whole, 1};
  while (rest.above != 0 && last.below <= kMostHalfSteps) {
    const UInt128 enough = (kMostHalfSteps - before.below) / last.below + 1;
    const UInt128 term = std::min(rest.below / rest.above, enough);
    rest = {rest.below % rest.above, rest.above};
    before =
        std::exchange(last, {before.above + term * last.above, before.below + term * last.below});
  }
  return last;
}

// Stands in for x * 2^exponent, whose two terms are below 2^106. Beyond 2^64 every total gives no
// step, and below 2^-9 every total but 0 saturates.
Fraction half_step(Fraction x, std::int64_t exponent) {
  for (; exponent < 0; ++exponent) {
    if (x.below >> 9 > x.above) return {1, 512};
    x.below *= 2;
  }
  UInt128 whole = x.above / x.below;
  x.above %= x.below;
  for (; exponent > 0 && whole >> 64 == 0; --exponent) {
    const bool carries = 2 * x.above >= x.below;
    whole = 2 * whole + (carries ? 1U : 0U);
    x.above = 2 * x.above - (carries ? x.below : 0U);
  }
  return whole >> 64 != 0 ? Fraction{UInt128{1} << 64, 1} : simplified(whole, x);
}

}  // namespace

void scale_totals(double scale, int power, double out_scale, std::int64_t count, std::int64_t reach,
                  Requantization& into) {
  const Split in(scale);
  const Split out(out_scale);
  const Fraction half = half_step({digits_of(out) * static_cast<std::uint64_t>(count),
                                   power == 2 ? digits_of(in) * digits_of(in) : digits_of(in)},
                                  out.exponent() - 53 - 1 - power * (in.exponent() - 53));
  const bool vanishes = half.above > half.below * static_cast<std::uint64_t>(reach);
  into.numerator = vanishes ? 0 : static_cast<std::int64_t>(half.below);
  into.denominator = vanishes ? 1 : static_cast<Int128>(2 * half.above);
  into.fits_float64 = into.denominator <= kSnappedDenominator && reach < std::int64_t{1} << 51;
  into.factor = static_cast<double>(into.numerator) / static_cast<double>(into.denominator);
}

void scale_products(double scale, std::int64_t count, double out_scale, Requantization& into) {
  Split power(1);
  for (Split square(scale); count > 0; count /= 2, square = square * square) {
    if (count % 2 == 1) power = power * square;
  }
  const Split out(out_scale);
  into.factor = power.fraction();
  into.divisor = out.fraction();
  into.exponent = static_cast<double>(power.exponent() - out.exponent());
}

}  // namespace tenfold::numerics
