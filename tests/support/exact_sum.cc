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

void ExactSum::add_product(double x, double y) {
  if (std::isfinite(x) && std::isfinite(y)) {
    const Parts a = split(x);
    const Parts b = split(y);
    add_scaled(a.significand * b.significand, a.exponent + b.exponent, (x < 0) != (y < 0));
  } else {
    non_finite_ += x * y;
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

long double ExactSum::quotient(std::uint64_t divisor) const {
  const long double estimate = value();
  if (estimate == 0 || !std::isfinite(estimate)) return estimate / divisor;
  const int sign = estimate < 0 ? -1 : 1;
  std::array<std::uint32_t, kDigits> magnitude = {};
  std::size_t left = begin_;
  for (Int128 carry = 0; left < end_ || carry != 0; ++left, carry >>= 32) {
    carry += sign * digits_[left];
    magnitude[left] = static_cast<std::uint32_t>(carry);
  }

  // Long division, which goes on past the last digit if it has to.
  int exponent = 32 * static_cast<int>(left) + kLowestExponent;
  UInt128 result = 0;
  UInt128 remainder = 0;
  for (; result >> 64 == 0; exponent -= 32) {
    remainder = remainder << 32 | (left > begin_ ? magnitude[--left] : 0);
    result = result << 32 | remainder / divisor;
    remainder %= divisor;
  }
  while (left > begin_) remainder |= magnitude[--left];
  for (; result >> 64 != 0; ++exponent, result >>= 1) remainder |= result & 1;
  const auto digits = static_cast<std::uint64_t>(result) | (remainder != 0);
  return sign * std::ldexp(static_cast<long double>(digits), exponent);
}

}  // namespace tenfold::test
