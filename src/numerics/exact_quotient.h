// Long integers in digits of 52 bits, and their quotients rounded once to float64.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "numerics/rounding.h"

namespace tenfold::numerics {

// The bits above a digit's own let some 2,000 values be added to it before it must carry.
inline constexpr int kDigitBits = 52;
inline constexpr std::int64_t kDigitMask = (std::int64_t{1} << kDigitBits) - 1;

// Brings every digit but the last, which keeps the sign, into [0, 2^52). The lowest comes first.
inline void carry(std::span<std::int64_t> digits) {
  for (std::size_t i = 0; i + 1 < digits.size(); ++i) {
    digits[i + 1] += digits[i] >> kDigitBits;
    digits[i] &= kDigitMask;
  }
}

TENFOLD_PORTABLE inline int leading_zeros(std::uint64_t value) {
#ifdef __CUDA_ARCH__
  return __clzll(static_cast<long long>(value));  // nvcc makes std::countl_zero a call to null
#else
  return std::countl_zero(value);
#endif
}

TENFOLD_PORTABLE inline int bit_width(UInt128 value) {
  const auto high = static_cast<std::uint64_t>(value >> 64);
  return high != 0 ? 128 - leading_zeros(high)
                   : 64 - leading_zeros(static_cast<std::uint64_t>(value));
}

// (whole + a fraction, if `inexact`) * 2^exponent, where `whole` has more than 54 bits.
TENFOLD_PORTABLE inline double rounded(UInt128 whole, bool inexact, int exponent, bool to_odd) {
  const int width = bit_width(whole);
  const int last_place = std::max(exponent + width - 53, -1074);
  if (last_place > 971) return std::numeric_limits<double>::infinity();
  const int dropped = std::min(last_place - exponent, width + 1);
  auto kept = static_cast<std::uint64_t>(whole >> dropped);
  const UInt128 half = UInt128{1} << (dropped - 1);
  const UInt128 rest = (whole & (2 * half - 1)) | (inexact ? 1U : 0U);
  if (to_odd) {
    kept |= rest != 0 ? 1U : 0U;
  } else if (rest > half || (rest == half && kept % 2 == 1)) {
    ++kept;
  }
  // The leading bit, and any carry out of it, add to the exponent's field.
  return std::bit_cast<double>((static_cast<std::uint64_t>(last_place + 1074) << 52) + kept);
}

// digits * 2^exponent / divisor, to nearest; NaN for a divisor of 0. With `to_odd` it truncates
// and sets the last bit if anything was lost, so that rounding the result to a narrower type gives
// what rounding the quotient would. The digits are overwritten.
inline double rounded_quotient(std::span<std::int64_t> digits, int exponent, std::int64_t divisor,
                               bool to_odd) {
  if (divisor == 0) return std::numeric_limits<double>::quiet_NaN();
  for (; !digits.empty() && digits.front() == 0; exponent += kDigitBits) digits = digits.subspan(1);
  while (!digits.empty() && digits.back() == 0) digits = digits.first(digits.size() - 1);
  if (digits.empty()) return 0;
  carry(digits);
  const bool negative = digits.back() < 0;
  if (negative) {
    for (std::int64_t& digit : digits) digit = -digit;
    carry(digits);
  }

  const auto by = static_cast<std::uint64_t>(divisor);
  auto unread = static_cast<int>(digits.size());
  UInt128 quotient = 0;
  UInt128 rest = 0;
  while (quotient >> 55 == 0) {
    if (unread <= 0 && quotient == 0 && rest == 0) return 0;
    --unread;
    rest <<= kDigitBits;
    if (unread >= 0) rest += static_cast<std::uint64_t>(digits[static_cast<std::size_t>(unread)]);
    const UInt128 next = by == 1 ? rest : rest / by;
    quotient = (quotient << kDigitBits) + next;
    rest -= next * by;
  }
  const bool inexact =
      rest != 0 || std::any_of(digits.begin(), digits.begin() + std::max(unread, 0),
                               [](std::int64_t digit) { return digit != 0; });
  const double magnitude = rounded(quotient, inexact, exponent + unread * kDigitBits, to_odd);
  return negative ? -magnitude : magnitude;
}

// Whether a plain division of an exact float64 by `divisor` will do. Below 2^28, a quotient that is
// not halfway between two narrower floats is too far from there to be rounded onto it.
TENFOLD_PORTABLE inline bool divides_plainly(std::int64_t divisor, bool narrows) {
  return divisor < std::int64_t{1} << (narrows ? 28 : 53);
}

TENFOLD_PORTABLE inline double rounded_quotient(Int128 sum, std::int64_t divisor, bool to_odd) {
  constexpr std::int64_t kExactlyHeld = std::int64_t{1} << 53;
  if (sum <= kExactlyHeld && sum >= -kExactlyHeld && divides_plainly(divisor, to_odd)) {
    return static_cast<double>(static_cast<std::int64_t>(sum)) / static_cast<double>(divisor);
  }
  if (divisor == 0) return std::numeric_limits<double>::quiet_NaN();
  if (sum == 0) return 0;
  const auto by = static_cast<std::uint64_t>(divisor);
  const UInt128 magnitude = sum < 0 ? -static_cast<UInt128>(sum) : static_cast<UInt128>(sum);
  // A quotient of 62 or 63 bits takes one machine division, and its last bit can note a loss.
  const int shift = bit_width(by) + 62 - bit_width(magnitude);
  const UInt128 scaled = shift < 0 ? magnitude >> -shift : magnitude << shift;
  const auto quotient = static_cast<std::uint64_t>(scaled / by);
  const bool inexact =
      UInt128{quotient} * by != scaled || (shift < 0 && scaled << -shift != magnitude);
  const auto noted = static_cast<std::int64_t>(quotient | (inexact ? 1U : 0U));
  const auto unit = std::bit_cast<double>(static_cast<std::uint64_t>(1023 - shift) << 52);
  return std::copysign(
      to_odd ? rounded(quotient, inexact, -shift, true) : static_cast<double>(noted) * unit,
      static_cast<double>(static_cast<std::int64_t>(sum >> 64)));
}

}  // namespace tenfold::numerics
