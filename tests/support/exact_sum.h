// A fixed-point number wide enough to add 2^31 doubles, or their products, with no rounding.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/number.h"

namespace tenfold::test {

class ExactSum {
 public:
  void add(double x);
  void add_square(double x) { add_product(x, x); }
  void add_product(double x, double y);
  // Adds magnitude * 2^exponent, or subtracts it.
  void add_scaled(UInt128 magnitude, int exponent = 0, bool negative = false);

  // Within 2^-62 of the sum, relatively. Infinities and NaN follow IEEE addition.
  [[nodiscard]] long double value() const;
  // The sum over `divisor`, to 64 bits. The lowest records any remainder, so that rounding it to a
  // narrower type gives the correctly rounded quotient.
  [[nodiscard]] long double quotient(std::uint64_t divisor) const;

 private:
  static constexpr int kLowestExponent = -2176;  // below the square of the smallest double
  static constexpr std::size_t kDigits = 140;

  // Base 2^32, signed, with the carries left pending.
  std::array<Int128, kDigits> digits_ = {};
  std::size_t begin_ = kDigits;
  std::size_t end_ = 0;
  double non_finite_ = 0;
};

}  // namespace tenfold::test
