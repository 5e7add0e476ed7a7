// The exact sum of floats, as one integer that spans their whole range.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "numerics/exact_quotient.h"

namespace tenfold::numerics {

// For up to 2^63 values of type Real, which may come as exact float64 sums of several.
template <class Real>
struct Superaccumulator {
  static constexpr bool kIsDouble = std::is_same_v<Real, double>;
  // The last place of the least value, as a float64.
  static constexpr int kExponent = kIsDouble ? -1074 : -149 - 52;
  static constexpr std::size_t kDigits = kIsDouble ? 42 : 8;
  static constexpr std::int64_t kMostAddsPerCarry = 2000;

  std::array<std::int64_t, kDigits> digits = {};

  // `value` is finite.
  void add(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const auto field = static_cast<int>(bits >> 52 & 0x7FF);
    const std::uint64_t significand = (bits & kDigitMask) | std::uint64_t{field != 0} << 52;
    const auto place = static_cast<unsigned>(std::max(field - 1075 - kExponent, 0));
    const unsigned digit = place / kDigitBits;
    const unsigned shift = place % kDigitBits;
    const std::int64_t sign = static_cast<std::int64_t>(bits) >> 63;
    const auto low = static_cast<std::int64_t>(significand << shift & kDigitMask);
    const auto high = static_cast<std::int64_t>(significand >> (kDigitBits - shift));
    digits[digit] += (low ^ sign) - sign;
    digits[digit + 1] += (high ^ sign) - sign;
  }

  void add(const Superaccumulator& other) {
    for (std::size_t i = 0; i < kDigits; ++i) digits[i] += other.digits[i];
  }
};

}  // namespace tenfold::numerics
