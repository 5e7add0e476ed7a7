#include "numerics/exact_deviation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "numerics/rounding.h"

namespace tenfold::numerics {
namespace {

struct UInt256 {
  UInt128 high;
  UInt128 low;

  UInt256 operator+(const UInt256& other) const {
    const UInt128 sum = low + other.low;
    return {high + other.high + (sum < low ? 1 : 0), sum};
  }
  UInt256 operator-(const UInt256& other) const {
    return {high - other.high - (low < other.low ? 1 : 0), low - other.low};
  }
  bool operator<=(const UInt256& other) const {
    return high != other.high ? high < other.high : low <= other.low;
  }
};

UInt256 product(UInt128 a, UInt128 b) {
  const auto lower = [](UInt128 x) { return UInt128{static_cast<std::uint64_t>(x)}; };
  const auto in_the_middle = [](UInt128 x) { return UInt256{x >> 64, x << 64}; };
  return UInt256{(a >> 64) * (b >> 64), lower(a) * lower(b)} + in_the_middle((a >> 64) * lower(b)) +
         in_the_middle(lower(a) * (b >> 64));
}

UInt128 joined(std::span<const std::uint64_t> digits) {
  UInt128 value = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) value += UInt128{digits[i]} << (32 * i);
  return value;
}

}  // namespace

// The square of the result is (n * squares - sum^2) / (n * (n - ddof)).
std::int64_t truncated_deviation(const IntegerMoments& moments, double ddof) {
  constexpr std::int64_t kNone = std::numeric_limits<std::int64_t>::min();
  const std::uint64_t n = moments.count;
  const double freedom = static_cast<double>(n) - ddof;
  if (n == 0 || freedom <= 0) return kNone;
  const UInt128 sum = joined(moments.sum);
  const UInt256 spread = product(n, joined(std::span(moments.squares).first(4))) +
                         UInt256{UInt128{n} * moments.squares[4], 0} - product(sum, sum);
  const double estimate =
      std::sqrt((static_cast<double>(spread.high) * 0x1p128 + static_cast<double>(spread.low)) /
                (static_cast<double>(n) * freedom));
  if (estimate > 0x1.01p63) return kNone;

  auto root = static_cast<std::uint64_t>(estimate);
  if (ddof == std::trunc(ddof) && std::abs(ddof) < 0x1p61) {
    const UInt128 divisor =
        UInt128{n} * (n - static_cast<std::uint64_t>(static_cast<std::int64_t>(ddof)));
    const std::uint64_t doubt = (root >> 49) + 1;
    std::uint64_t too_large = root + doubt + 1;
    root -= std::min(root, doubt);
    while (too_large - root > 1) {
      const std::uint64_t middle = root + (too_large - root) / 2;
      (product(UInt128{middle} * middle, divisor) <= spread ? root : too_large) = middle;
    }
  }
  return root >> 63 == 0 ? static_cast<std::int64_t>(root) : kNone;
}

}  // namespace tenfold::numerics
