// The standard deviation of 64-bit integers from their exact sums, truncated.
#pragma once

#include <array>
#include <cstdint>

namespace tenfold::numerics {

// Of unsigned integers, in digits of 32 bits from the lowest. The last digit of each may have 64.
struct IntegerMoments {
  std::uint64_t count;
  std::array<std::uint64_t, 3> sum;
  std::array<std::uint64_t, 5> squares;
};

// Exact for a whole `ddof`. It is the lowest int64 if there is no degree of freedom, or if it does
// not fit.
std::int64_t truncated_deviation(const IntegerMoments& moments, double ddof);

}  // namespace tenfold::numerics
