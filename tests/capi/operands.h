// Small operands on which the C interface and C++ are compared.
#pragma once

#include <cmath>
#include <complex>

#include "capi/support.h"

namespace tenfold::test::c {

using Complex = std::complex<float>;
using Out = const tenfold_view*;
using Axis = std::optional<std::int64_t>;

inline constexpr std::int64_t kAxis0[] = {0};
inline constexpr std::int64_t kAxis1[] = {1};
inline constexpr std::int64_t kOdd = (std::int64_t{1} << 53) + 1;  // which no double holds
inline constexpr std::uint64_t kHuge = ~std::uint64_t{0} - 2;

// Ties, NaN, and a sum that only `exact` rounds up in a group.
inline const Both kValues({3, 4},
                          {1.F, 0x1p-24F, 0x1p-80F, 0.F, -7.F, 5.F, 2.F, 5.F, 4.F, NAN, 9.F, 9.F});
inline const Both kMask({3, 4}, {true, true, false, true, false, false, false, false, true, false,
                                 true, true});
inline const Both kWeights({4}, {1.F, 2.F, 3.F, 5.F});
inline const Both kMeans({3, 1}, {10.F, 20.F, 30.F});
inline const Both kComplex({2, 2}, {Complex(1, 2), Complex(3, -4), Complex(-5, 6), Complex(7, 9)});
inline const Both kOtherComplex({2}, {Complex(2, 1), Complex(-1, 3)});

int number(auto enumerator) { return static_cast<int>(enumerator); }
inline const void* data_if(const void* planned, const Both& array) {
  return planned ? array.data() : nullptr;
}

inline std::string column_sums(const tenfold_view& in) {
  return through_c(
      [&](tenfold_view* out) {
        return tenfold_reduce_result(TENFOLD_SUM, &in, kAxis0, 1, nullptr, out);
      },
      [&](tenfold_plan* plan, const tenfold_view* out) {
        return tenfold_plan_reduce(plan, TENFOLD_SUM, &in, out, kAxis0, 1, nullptr);
      },
      {.in = &in});
}

}  // namespace tenfold::test::c
