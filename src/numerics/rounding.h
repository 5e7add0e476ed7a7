// Scalar conversions that C++ leaves undefined or would round twice.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace tenfold::numerics {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// Truncates toward zero and saturates; NaN gives 0.
template <class Integer, class Float>
Integer saturate(Float value) {
  using Limits = std::numeric_limits<Integer>;
  if (value >= static_cast<Float>(Limits::max())) return Limits::max();
  if (value > static_cast<Float>(Limits::min())) return static_cast<Integer>(value);
  return value < 0 ? Limits::min() : 0;
}

// Truncates, and sets the last bit if anything was lost. Rounding that to a 16-bit float gives what
// rounding `value` itself would.
inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  auto bits = std::bit_cast<std::uint32_t>(nearest);
  const bool went_up = std::abs(double{nearest}) > std::abs(value);
  const bool went_down = std::abs(double{nearest}) < std::abs(value);
  bits -= static_cast<std::uint32_t>(went_up);
  bits |= static_cast<std::uint32_t>(went_up) | static_cast<std::uint32_t>(went_down);
  return std::bit_cast<float>(bits);
}

// The double nearest to `sum / count`; NaN for 0 / 0.
inline double rounded_quotient(Int128 sum, std::int64_t count) {
  constexpr std::int64_t kExactlyHeld = std::int64_t{1} << 53;
  if (sum == 0 || (sum <= kExactlyHeld && sum >= -kExactlyHeld && count <= kExactlyHeld)) {
    return static_cast<double>(static_cast<std::int64_t>(sum)) / static_cast<double>(count);
  }
  const auto magnitude = static_cast<UInt128>(sum < 0 ? -sum : sum);
  const auto high = static_cast<std::uint64_t>(magnitude >> 64);
  const int zeros = high != 0 ? std::countl_zero(high)
                              : 64 + std::countl_zero(static_cast<std::uint64_t>(magnitude));
  // Scale so that the quotient has 62 or 63 bits, the last of which then records any remainder.
  const auto divisor = static_cast<std::uint64_t>(count);
  const int shift = zeros - std::countl_zero(divisor) - 2;
  const UInt128 top = shift >= 0 ? magnitude << shift : magnitude >> -shift;
  const auto quotient = static_cast<std::uint64_t>(top / divisor);
  const bool inexact =
      UInt128{quotient} * divisor != top || (shift < 0 && top << -shift != magnitude);
  const auto scaled =
      static_cast<double>(static_cast<std::int64_t>(quotient | (inexact ? 1U : 0U)));
  const auto unscale = std::bit_cast<double>(static_cast<std::uint64_t>(1023 - shift) << 52);
  return (sum < 0 ? -scaled : scaled) * unscale;
}

}  // namespace tenfold::numerics
