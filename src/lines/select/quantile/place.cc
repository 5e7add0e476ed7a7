// Where a quantile lies. The arithmetic is NumPy's, step by step, since a rounding in it can choose
// another element.
#include <algorithm>
#include <cmath>

#include "tenfold/quantile.h"

namespace tenfold {
namespace {

template <class Real>
Real continuous_index(Real count, Real level, double alpha, double beta) {
  return count * level + (static_cast<Real>(alpha) + level * static_cast<Real>(1 - alpha - beta)) -
         1;
}

// It may lie outside the elements.
template <class Real>
Real index_of(QuantileMethod method, std::int64_t elements, Real level) {
  using enum QuantileMethod;
  const auto count = static_cast<Real>(elements);
  const Real linear = static_cast<Real>(elements - 1) * level;
  switch (method) {
    case kLinear: return linear;
    case kMidpoint: return (std::floor(linear) + std::ceil(linear)) / 2;
    case kLower: return std::floor(linear);
    case kHigher: return std::ceil(linear);
    case kNearest: return std::nearbyint(linear);
    case kInterpolatedInvertedCdf: return continuous_index(count, level, 0, 1);
    case kHazen: return continuous_index(count, level, 0.5, 0.5);
    case kWeibull: return continuous_index(count, level, 0, 0);
    case kMedianUnbiased: return continuous_index(count, level, 1. / 3, 1. / 3);
    case kNormalUnbiased: return continuous_index(count, level, 3. / 8, 3. / 8);
    case kInvertedCdf: return std::ceil(count * level - 1);
    case kAveragedInvertedCdf: return count * level - 1;
    default: {
      // A tie goes to the element whose rank, counted from 1, is even.
      const Real index = count * level - 1 - Real{0.5};
      const Real whole = std::floor(index);
      return index == whole && std::fmod(whole, Real{2}) != 0 ? whole : whole + 1;
    }
  }
}

template <class Real>
QuantilePlace place_of(QuantileMethod method, std::int64_t count, Real level) {
  const Real index = index_of(method, count, level);
  if (!(index >= 0)) return {0, 0};
  if (index >= static_cast<Real>(count - 1)) return {count - 1, 0};
  const auto rank = static_cast<std::int64_t>(index);
  const Real fraction = index - static_cast<Real>(rank);
  if (method != QuantileMethod::kAveragedInvertedCdf) return {rank, fraction};
  return fraction == 0 ? QuantilePlace{rank, 0.5} : QuantilePlace{rank + 1, 0};
}

}  // namespace

QuantilePlace quantile_place(QuantileMethod method, std::int64_t count, double level) noexcept {
  return place_of(method, count, level);
}

QuantilePlace quantile_place(QuantileMethod method, std::int64_t count, float level) noexcept {
  return place_of(method, count, level);
}

}  // namespace tenfold
