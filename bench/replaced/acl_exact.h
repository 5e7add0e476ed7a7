// What a reduction should give, computed in binary128, and how far each library may be from it.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tenfold/quantized.h"

namespace replaced {

// Holds every integer sum here, and any product's rounding is far below float64's.
using Real = long double;
static_assert(std::numeric_limits<Real>::digits == 113);

inline bool is_arg(tenfold::Op op) {
  return op == tenfold::Op::kArgMin || op == tenfold::Op::kArgMax;
}

inline Real reduce(tenfold::Op op, const std::vector<Real>& values) {
  using tenfold::Op;
  Real total = op == Op::kProd ? 1 : 0;
  switch (op) {
    case Op::kMin: return *std::ranges::min_element(values);
    case Op::kMax: return *std::ranges::max_element(values);
    case Op::kArgMin: return static_cast<Real>(std::ranges::min_element(values) - values.begin());
    case Op::kArgMax: return static_cast<Real>(std::ranges::max_element(values) - values.begin());
    default:
      for (const Real x : values) {
        total = op == Op::kProd ? total * x : total + (op == Op::kSumSquares ? x * x : x);
      }
      return op == Op::kMean ? total / static_cast<Real>(values.size()) : total;
  }
}

// What counts as right for one result.
struct Expected {
  Real value = 0;          // tenfold's promise
  Real tenfold_error = 0;  // allowed to tenfold
  Real acl_error = 0;      // what any order of float32 steps, or rounding another way, explains
  Real unit = 1;           // differences are reported in these
};

inline Expected expect_float(tenfold::Op op, std::vector<Real> values) {
  const Real value = reduce(op, values);
  if (is_arg(op) || op == tenfold::Op::kMin || op == tenfold::Op::kMax) return {value};
  for (Real& x : values) x = std::abs(x);
  const Real magnitude = reduce(op, values);
  const Real half_ulp = value == 0 ? 0 : std::ldexp(Real{1}, std::ilogb(value) - 24);
  const Real unit = std::ldexp(magnitude, -24);
  const auto steps = static_cast<Real>(values.size() + 4);  // a mean's reciprocal takes a few
  return {value, half_ulp + std::ldexp(magnitude, -40), steps * unit, unit};
}

inline Expected expect_integer(tenfold::Op op, const std::vector<Real>& values) {
  return {std::trunc(reduce(op, values))};
}

// The output has the input's quantization, as ACL requires. ACL may round once for each axis.
inline Expected expect_code(tenfold::Op op, std::vector<Real> values, tenfold::Quantization q,
                            Real lowest, int axis_count) {
  if (is_arg(op)) return {reduce(op, values)};
  for (Real& x : values) x = (x - q.zero_point) * q.scale;
  const Real code = std::nearbyint(reduce(op, values) / q.scale) + q.zero_point;
  const bool rounds = op != tenfold::Op::kSum && op != tenfold::Op::kMin && op != tenfold::Op::kMax;
  return {.value = std::clamp(code, lowest, lowest + 255),
          .acl_error = static_cast<Real>(rounds ? axis_count : 0)};
}

}  // namespace replaced
