// Scalar conversions that C++ leaves undefined or would round twice.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "numerics/portable.h"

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
TENFOLD_PORTABLE inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  auto bits = std::bit_cast<std::uint32_t>(nearest);
  const bool went_up = std::abs(double{nearest}) > std::abs(value);
  const bool went_down = std::abs(double{nearest}) < std::abs(value);
  bits -= static_cast<std::uint32_t>(went_up);
  bits |= static_cast<std::uint32_t>(went_up) | static_cast<std::uint32_t>(went_down);
  return std::bit_cast<float>(bits);
}

}  // namespace tenfold::numerics
