#include "support/reduce/statistics.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "support/exact_sum.h"

namespace tenfold::test {
namespace {

using Part = double Number::*;

Expected not_a_number() { return {0, {std::nanl("")}, {std::nanl("")}}; }

DType float_type(const Slice& slice) {
  return is_integer(slice.dtype) ? kFloat64 : real_type(slice.dtype);
}

double weight(const Slice& slice, std::size_t i) {
  return slice.weights.empty() ? 1 : slice.weights[i].re;
}

long double total_weight(const Slice& slice) {
  if (slice.weights.empty()) return slice.values.size();
  ExactSum total;
  for (const Number& w : slice.weights) total.add(w.re);
  return total.value();
}

long double weighted_sum(const Slice& slice, Part part, bool absolute = false) {
  ExactSum sum;
  for (std::size_t i = 0; i < slice.values.size(); ++i) {
    const double x = slice.values[i].*part;
    const double w = weight(slice, i);
    sum.add_product(absolute ? std::abs(w) : w, absolute ? std::abs(x) : x);
  }
  return sum.value();
}

Expected exact_quotient(const Slice& slice, std::size_t divisor) {
  ExactSum re;
  ExactSum im;
  Int128 integer = 0;
  for (const Number& x : slice.values) {
    if (is_integer(slice.dtype)) {
      integer += x.integer;
    } else {
      re.add(x.re);
      if (x.im != 0) im.add(x.im);
    }
  }
  re.add_scaled(static_cast<UInt128>(integer < 0 ? -integer : integer), 0, integer < 0);
  return {divisor == 0 ? 0 : integer / divisor,
          {re.quotient(divisor)},
          {is_complex(slice.dtype) ? im.quotient(divisor) : 0}};
}

// Measured from the double nearest the mean. No value is nearer, so the correction for the gap
// takes away half of the squares at most, and the whole is within 2^-50.
long double squared_deviations(const Slice& slice, Part part, long double total) {
  const bool given = !slice.means.empty();
  const auto pivot = given ? 0 : static_cast<double>(weighted_sum(slice, part) / total);
  ExactSum sum;
  ExactSum squares;
  for (std::size_t i = 0; i < slice.values.size(); ++i) {
    const double gap = slice.values[i].*part - (given ? slice.means[i].*part : pivot);
    if (std::isinf(gap)) return HUGE_VALL;
    sum.add_product(weight(slice, i), gap);
    squares.add_product(weight(slice, i) * gap, gap);
  }
  return squares.value() - (given ? 0 : sum.value() * sum.value() / total);
}

// Integers are first moved to near zero, exactly, as float64 may not hold them.
Expected spread(const Slice& given, bool root, bool nan_form) {
  Slice slice = given;
  Numbers values(given.values.begin(), given.values.end());
  const Numbers zeros(given.means.size(), 0.0);
  const auto is_real = [](const Number& x) { return x.im == 0 && std::abs(x.re) < 0x1p100; };
  if (is_integer(given.dtype) && std::ranges::all_of(given.means, is_real)) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Number& from = given.means.empty() ? given.values[0] : given.means[i];
      const bool is_whole = static_cast<double>(from.integer) == from.re;
      const Int128 whole = is_whole ? from.integer : static_cast<Int128>(from.re);
      values[i].re = static_cast<double>(values[i].integer - whole) -
                     (is_whole ? 0 : from.re - std::trunc(from.re));
    }
    slice.values = values;
    slice.means = zeros;
  }
  const auto finite = [](const Number& x) { return std::isfinite(x.re) && std::isfinite(x.im); };
  const auto positive = [](const Number& w) { return w.re > 0; };
  if (slice.values.empty() || !std::ranges::all_of(slice.values, finite) ||
      !std::ranges::all_of(slice.weights, positive)) {
    return not_a_number();
  }
  const long double total = total_weight(slice);
  const long double freedom = std::max(total - slice.ddof, 0.0L);
  if (freedom == 0 && nan_form && !is_integer(slice.dtype)) return not_a_number();

  long double squares = squared_deviations(slice, &Number::re, total);
  if (is_complex(slice.dtype)) squares += squared_deviations(slice, &Number::im, total);
  const long double var = squares / freedom;
  if (!(squares <= DBL_MAX) || (var > 0 && var < DBL_MIN)) {
    // Outside the bound, it only must not be negative.
    return {.re = {0, HUGE_VALL}, .least = 0, .may_be_nan = !(squares <= DBL_MAX)};
  }
  const long double value = root ? std::sqrt(var) : var;
  if (value == 0 || !std::isfinite(value)) return {0, {value}};
  // Rounding adds the other half of the ulp.
  const DType dtype = float_type(slice);
  return {0, around(value, dtype == kFloat64 ? (0x1p-44L - 0x1p-49L) * value
                                             : ulp_of(dtype, static_cast<double>(value)) / 2)};
}

}  // namespace

Expected weighted_mean(const Slice& slice) {
  const long double total = total_weight(slice);
  if (total == 0) return not_a_number();
  const auto mean_of = [&](Part part) {
    const long double size = weighted_sum(slice, part, true) / std::abs(total);
    return around(weighted_sum(slice, part) / total, tolerance(slice.dtype) * size);
  };
  return {0, mean_of(&Number::re), is_complex(slice.dtype) ? mean_of(&Number::im) : Interval()};
}

Expected exact_sum(const Slice& slice) { return exact_quotient(slice, 1); }
Expected exact_mean(const Slice& slice) { return exact_quotient(slice, slice.values.size()); }

Expected variance(const Slice& slice) { return spread(slice, false, false); }
Expected deviation(const Slice& slice) { return spread(slice, true, false); }
Expected nan_variance(const Slice& slice) { return spread(slice, false, true); }
Expected nan_deviation(const Slice& slice) { return spread(slice, true, true); }

Expected log_sum_exp(const Slice& slice) {
  if (std::ranges::any_of(slice.values, has_nan)) return not_a_number();
  double largest = -HUGE_VAL;
  for (const Number& x : slice.values) largest = std::max(largest, x.re);
  if (std::isinf(largest)) return {0, {largest}};

  ExactSum sum;
  for (const Number& x : slice.values) {
    const double gap = x.re - largest;
    if (gap < -100) continue;
    // What the subtraction lost, by Knuth's two-sum.
    const double from_largest = gap - x.re;
    const double lost = (x.re - (gap - from_largest)) + (-largest - from_largest);
    const double term = std::exp(gap);
    sum.add(term);
    sum.add(term * lost);
  }
  const long double value = largest + std::log(sum.value());
  const long double bound = 4 * ulp_of(float_type(slice), 1) *
                            std::max<long double>({1, std::abs(largest), std::abs(value)});
  return {.re = {value, bound},
          .least = std::max<long double>(value - bound, largest),
          .most = slice.values.size() == 1 ? largest : value + bound};
}

Expected count_all(const Slice& slice) { return {slice.values.size()}; }

Expected count_nonzero(const Slice& slice) {
  return {std::ssize(slice.values) - std::ranges::count_if(slice.values, is_zero)};
}

Expected all_nonzero(const Slice& slice) { return {std::ranges::none_of(slice.values, is_zero)}; }

Expected sum_of_products(const Slice& slice, std::span<const Number> factors, bool conjugate) {
  std::uint64_t wrapped = 0;
  ExactSum re;
  ExactSum im;
  ExactSum size;
  const bool complex = is_complex(slice.dtype);
  for (std::size_t i = 0; i < factors.size(); ++i) {
    if (!slice.where.empty() && is_zero(slice.where[i])) continue;
    const Number& a = slice.values[i];
    const Number& b = factors[i];
    wrapped += static_cast<std::uint64_t>(a.integer) * static_cast<std::uint64_t>(b.integer);
    re.add_product(a.re, b.re);
    if (complex) {
      const double b_im = conjugate ? -b.im : b.im;
      re.add_product(-a.im, b_im);
      im.add_product(a.re, b_im);
      im.add_product(a.im, b.re);
      size.add_product(std::hypot(a.re, a.im), std::hypot(b.re, b.im));
    } else {
      size.add_product(std::abs(a.re), std::abs(b.re));
    }
  }
  const long double slack = tolerance(slice.dtype) * size.value();
  return {wrapped, around(re.value(), slack), around(im.value(), slack)};
}

}  // namespace tenfold::test
