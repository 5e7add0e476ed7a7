// What an index that is stored as a float stands for.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "tenfold/index_mode.h"

namespace tenfold::exec {

// An integer that selects what `index` does on an axis of `length`, if any does.
inline std::optional<std::int64_t> integer_index(double index, IndexMode mode,
                                                 std::int64_t length) {
  if (std::isnan(index)) return std::nullopt;
  if (std::abs(index) < 0x1p63) return static_cast<std::int64_t>(index);
  if (mode != IndexMode::kWrap || length == 0) {
    using Limits = std::numeric_limits<std::int64_t>;
    return index < 0 ? Limits::min() : Limits::max();
  }
  if (std::isinf(index)) return std::nullopt;

  // fmod would round a length beyond 2^53.
  const auto modulus = static_cast<std::uint64_t>(length);
  int exponent = 0;
  auto rest = static_cast<std::uint64_t>(std::frexp(std::abs(index), &exponent) * 0x1p63) % modulus;
  for (; exponent > 63; --exponent) rest = 2 * rest - (2 * rest >= modulus ? modulus : 0);
  return index < 0 ? -static_cast<std::int64_t>(rest) : static_cast<std::int64_t>(rest);
}

}  // namespace tenfold::exec
