// Turns the exact total of some quantized codes into an output's code.
//
// The total t is worth t * r output steps, for a rational r that may take hundreds of bits. But a
// code has only 256 values, so all that matters is on which side of k + 1/2 that product lies, for
// |k| < 256: how 1/(2r) compares with fractions t/j, where j < 512. Some fraction whose denominator
// is at most 1,022 compares alike with all of those, and it stands in for 1/(2r).
#pragma once

#include <algorithm>
#include <cstdint>

#include "numerics/rounding.h"

namespace tenfold::numerics {

// Totals stay within 64 bits for fewer elements than this.
inline constexpr std::int64_t kTooManyCodes = std::int64_t{1} << 47;

// Adding this to a value of at most 256 rounds it to a multiple of 2^-40. That moves a product
// which should be a tie onto it, and no other while `denominator` is at most kSnappedDenominator.
inline constexpr double kSnap = 0x1.8p12;
inline constexpr std::int64_t kSnappedDenominator = std::int64_t{1} << 39;

struct Requantization {
  std::int32_t zero_point;  // the input's
  std::int32_t out_zero_point;
  double fewest_steps;  // from there to the output's lowest code, and to its highest
  double most_steps;

  // A total is worth (total - offset) * numerator / denominator steps.
  std::int64_t offset;
  std::int64_t numerator;
  Int128 denominator;
  bool fits_float64;  // so that `factor`, their quotient, will do

  // A product is worth product * factor / divisor * 2^exponent steps.
  double factor;
  double divisor;
  double exponent;

  // The low byte of the code, in integer arithmetic.
  [[nodiscard]] std::uint8_t code_of(std::int64_t total) const {
    const Int128 scaled = (Int128{total} - offset) * numerator;
    const Int128 magnitude = scaled < 0 ? -scaled : scaled;
    Int128 steps = magnitude / denominator;
    if (2 * (magnitude - steps * denominator) + steps % 2 > denominator) ++steps;
    const auto held = std::clamp<Int128>(
        scaled < 0 ? -steps : steps, static_cast<int>(fewest_steps), static_cast<int>(most_steps));
    return static_cast<std::uint8_t>(held + out_zero_point);
  }
};

// Scales are positive and finite. These assume the default floating-point mode.

// r is scale^power / (out_scale * count), for a power of 1 or 2. No total is further than `reach`
// from the offset.
void scale_totals(double scale, int power, double out_scale, std::int64_t count, std::int64_t reach,
                  Requantization& into);

// For products of `count` integers.
void scale_products(double scale, std::int64_t count, double out_scale, Requantization& into);

}  // namespace tenfold::numerics
