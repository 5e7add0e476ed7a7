#include "support/exact_sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace tenfold::test {
namespace {

// |x| = significand * 2^exponent
struct Parts {
  UInt128 significand;
  int exponent;
};

Parts split(double x) {
  constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(x));
  if (bits < kHiddenBit) return {bits, -1074};
  return {bits % kHiddenBit + kHiddenBit, static_cast<int>(bits >> 52) - 1075};
}

}  // namespace

void ExactSum::add(double x) {
  if (std::isfinite(x)) {
    const Parts parts = split(x);
    add_scaled(parts.significand, parts.exponent, x < 0);
  } else {
    non_finite_ += x;
  }
}

void ExactSum::add_square(double x) {
  if (std::isfinite(x)) {
    const Parts parts = split(x);
    add_scaled(parts.significand * parts.significand, 2 * parts.exponent);
  } else {
    non_finite_ += std::abs(x);
  }
}

void ExactSum::add_scaled(UInt128 magnitude, int exponent, bool negative) {
  const auto position = static_cast<std::size_t>(exponent - kLowestExponent);
  const std::int64_t unit = (negative ? -1 : 1) * (std::int64_t{1} << (position % 32));
  for (std::size_t digit = position / 32; magnitude != 0; digit += 2, magnitude >>= 64) {
    digits_[digit] += Int128{static_cast<std::uint64_t>(magnitude)} * unit;
    begin_ = std::min(begin_, digit);
    end_ = std::max(end_, digit + 1);
  }
}

long double ExactSum::value() const {
  if (non_finite_ != 0) return non_finite_;
  // Each digit is brought into [-2^31, 2^31), so the highest non-zero one outweighs all below it
  // and nothing cancels once rounding starts.
  long double total = 0;
  Int128 carry = 0;
  std::size_t digit = begin_;
  for (; digit < end_ || carry != 0; ++digit) {
    if (digit < end_) carry += digits_[digit];
    const auto balanced = static_cast<std::int32_t>(carry);
    carry = (carry - balanced) >> 32;
    total = total * 0x1p-32L + balanced;
  }
  return std::ldexp(total, 32 * (static_cast<int>(digit) - 1) + kLowestExponent);
}

}  // namespace tenfold::test
