#include "support/reduce/oracle.h"

#include <cmath>
#include <cstdint>

#include "support/exact_sum.h"
#include "support/reduce/statistics.h"

namespace tenfold::test {
namespace {

UInt128 magnitude(Int128 x) { return static_cast<UInt128>(x < 0 ? -x : x); }

Expected exactly(const Number& x) { return {x.integer, {x.re}, {x.im}}; }

Interval sum_of_part(const Slice& slice, double Number::*part) {
  ExactSum sum;
  ExactSum size;
  for (const Number& x : slice.values) {
    sum.add(x.*part);
    size.add(std::abs(x.*part));
  }
  return around(sum.value(), tolerance(slice.dtype) * size.value());
}

Expected sum(const Slice& slice) {
  Expected result;
  if (is_integer(slice.dtype)) {
    for (const Number& x : slice.values) result.integer += x.integer;
    return result;
  }
  result.re = sum_of_part(slice, &Number::re);
  if (is_complex(slice.dtype)) result.im = sum_of_part(slice, &Number::im);
  return result;
}

// Long division to 63 bits. The lowest records any remainder, so that rounding again is harmless.
long double quotient(Int128 dividend, std::size_t divisor) {
  UInt128 scaled = magnitude(dividend);
  int exponent = 0;
  for (; scaled != 0 && scaled < (UInt128{divisor} << 62); --exponent) scaled <<= 1;
  const auto digits = static_cast<std::uint64_t>(scaled / divisor) | (scaled % divisor != 0);
  const long double size = std::ldexp(static_cast<long double>(digits), exponent);
  return dividend < 0 ? -size : size;
}

Expected mean(const Slice& slice) {
  if (!slice.weights.empty()) return weighted_mean(slice);
  const Expected total = sum(slice);
  const std::size_t count = slice.values.size();
  if (is_integer(slice.dtype) && count > 0) {
    return {total.integer / count, {quotient(total.integer, count)}};
  }
  const auto divided = [count](Interval x) { return around(x.value / count, x.slack / count); };
  return {0, divided(total.re), divided(total.im)};
}

Expected prod(const Slice& slice) {
  if (is_integer(slice.dtype)) {
    std::uint64_t product = 1;
    for (const Number& x : slice.values) product *= static_cast<std::uint64_t>(x.integer);
    return {product};
  }
  const bool complex = is_complex(slice.dtype);
  Number product = 1.0;
  for (const Number& x : slice.values) {
    product = complex ? unfused_product(kComplex128, product, x) : Number(product.re * x.re);
  }
  if (!std::isfinite(product.re) || !std::isfinite(product.im)) return exactly(product);
  // Each step in each of the two orders errs by 2^-53 at most, or by sqrt(5) times that if complex.
  const long double step = complex ? 2.24L * 0x1p-52L : 0x1p-52L;
  const long double slack = step * slice.values.size() * std::hypot(product.re, product.im);
  return {0, around(product.re, slack), around(product.im, slack)};
}

// Whether `a` is strictly more extreme than `b`: lower (direction -1) or higher (+1), or a NaN.
bool beats(const Number& a, const Number& b, DType dtype, int direction) {
  if (is_integer(dtype)) return direction < 0 ? a.integer < b.integer : a.integer > b.integer;
  if (std::isnan(a.re)) return !std::isnan(b.re);
  return direction < 0 ? a.re < b.re : a.re > b.re;
}

template <int kDirection>
Expected extreme(const Slice& slice) {
  if (slice.values.empty()) return exactly(std::nan(""));
  Number best = slice.values.front();
  for (const Number& x : slice.values) {
    const bool better_zero = x.re == 0 && best.re == 0 && std::signbit(x.re) == (kDirection < 0);
    if (better_zero || beats(x, best, slice.dtype, kDirection)) best = x;
  }
  return exactly(best);
}

Expected peak_to_peak(const Slice& slice) {
  if (slice.values.empty()) return {0, {std::nanl("")}};
  const Expected least = extreme<-1>(slice);
  const Expected greatest = extreme<1>(slice);
  if (is_integer(slice.dtype)) return {greatest.integer - least.integer};
  ExactSum distance;
  distance.add(static_cast<double>(greatest.re.value));
  distance.add(-static_cast<double>(least.re.value));
  return {0, {distance.quotient(1)}};
}

template <int kDirection, bool kLast>
Expected arg_extreme(const Slice& slice) {
  const auto values = slice.values;
  std::size_t best = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (kLast ? !beats(values[best], values[i], slice.dtype, kDirection)
              : beats(values[i], values[best], slice.dtype, kDirection)) {
      best = i;
    }
  }
  return {best};
}

long double total_of_squares(const Slice& slice) {
  ExactSum total;
  const bool integer = is_integer(slice.dtype);
  for (const Number& x : slice.values) {
    if (integer) {
      total.add_scaled(magnitude(x.integer) * magnitude(x.integer));
    } else {
      total.add_square(x.re);
      if (x.im != 0) total.add_square(x.im);
    }
  }
  return total.value();
}

Expected sum_squares(const Slice& slice) {
  if (is_integer(slice.dtype)) {
    UInt128 total = 0;
    for (const Number& x : slice.values) total += magnitude(x.integer) * magnitude(x.integer);
    return {static_cast<std::uint64_t>(total)};
  }
  const long double total = total_of_squares(slice);
  return {0, around(total, tolerance(slice.dtype) * total)};
}

double modulus(const Number& x) { return x.im == 0 ? std::abs(x.re) : std::hypot(x.re, x.im); }

Expected norm_l1(const Slice& slice) {
  ExactSum sum;
  for (const Number& x : slice.values) sum.add(modulus(x));
  const long double total = sum.value();
  return {0, around(total, tolerance(slice.dtype) * total)};
}

// A square root halves the relative error.
Expected norm_l2(const Slice& slice) {
  const long double root = std::sqrt(total_of_squares(slice));
  return {0, around(root, tolerance(slice.dtype) / 2 * root)};
}

Expected norm_inf(const Slice& slice) {
  double largest = 0;
  for (const Number& x : slice.values) {
    const double size = modulus(x);
    if (size > largest || std::isnan(size)) largest = size;
  }
  return {0, around(largest, is_complex(slice.dtype) ? tolerance(slice.dtype) / 2 * largest : 0)};
}

DType same_type(DType in) { return in; }
DType truth_type(DType /*in*/) { return kBool; }
DType index_type(DType /*in*/) { return kInt64; }
DType sum_type(DType in) {
  if (!is_integer(in)) return in;
  return kind_of(in) == Kind::kUnsigned ? kUInt64 : kInt64;
}
DType mean_type(DType in) { return is_integer(in) ? kFloat64 : in; }
DType squares_type(DType in) { return real_type(sum_type(in)); }
DType norm_type(DType in) { return real_type(mean_type(in)); }

}  // namespace

std::span<const Reduction> reductions() {
  using enum Op;
  using enum Values;
  using enum NormOrder;
  static const ReduceOptions kFirst = {.fill_value = -1};
  static const ReduceOptions kLast = {.last = true, .fill_value = -7};
  static const Reduction kTable[] = {
      {"sum", kSum, {}, kGeneral, false, sum_type, sum},
      {"prod", kProd, {}, kFactors, false, sum_type, prod},
      {"mean", kMean, {}, kGeneral, false, mean_type, mean},
      {"min", kMin, {}, kTied, true, same_type, extreme<-1>},
      {"max", kMax, {}, kTied, true, same_type, extreme<1>},
      {"argmin", kArgMin, {}, kTied, true, index_type, arg_extreme<-1, false>},
      {"argmax", kArgMax, {}, kTied, true, index_type, arg_extreme<1, false>},
      {"argmin_last", kArgMin, {.last = true}, kTied, true, index_type, arg_extreme<-1, true>},
      {"argmax_last", kArgMax, {.last = true}, kTied, true, index_type, arg_extreme<1, true>},
      {"sum_squares", kSumSquares, {}, kGeneral, false, squares_type, sum_squares},
      {"norm_l1", kNorm, {.ord = kL1}, kGeneral, false, norm_type, norm_l1},
      {"norm_l2", kNorm, {.ord = kL2}, kGeneral, false, norm_type, norm_l2},
      {"norm_inf", kNorm, {.ord = kInf}, kGeneral, false, norm_type, norm_inf},
      {"var", kVar, {}, kOffset, false, norm_type, variance},
      {"std", kStd, {.ddof = 1}, kOffset, false, norm_type, deviation},
      {"logsumexp", kLogSumExp, {}, kOffset, false, norm_type, log_sum_exp},
      {"any", kAny, {}, kSparse, false, truth_type, count_nonzero},
      {"all", kAll, {}, kSparse, false, truth_type, all_nonzero},
      {"count_nonzero", kCountNonzero, {}, kSparse, false, index_type, count_nonzero},
      {"nancount", kNanCount, {}, kGappy, false, index_type, count_all},
      {"nansum", kNanSum, {}, kGappy, false, sum_type, sum},
      {"nanprod", kNanProd, {}, kGappyFactors, false, sum_type, prod},
      {"nanmean", kNanMean, {}, kGappy, false, mean_type, mean},
      {"nanmin", kNanMin, {}, kGappyTied, true, same_type, extreme<-1>},
      {"nanmax", kNanMax, {}, kGappyTied, true, same_type, extreme<1>},
      {"nanargmin", kNanArgMin, kFirst, kGappyTied, true, index_type, arg_extreme<-1, false>},
      {"nanargmax", kNanArgMax, kFirst, kGappyTied, true, index_type, arg_extreme<1, false>},
      {"nanargmin_last", kNanArgMin, kLast, kGappyTied, true, index_type, arg_extreme<-1, true>},
      {"nanargmax_last", kNanArgMax, kLast, kGappyTied, true, index_type, arg_extreme<1, true>},
      {"nanvar", kNanVar, {.ddof = 1}, kGappy, false, norm_type, nan_variance},
      {"nanstd", kNanStd, {}, kGappy, false, norm_type, nan_deviation},
      {"ptp", kPtp, {}, kGeneral, true, same_type, peak_to_peak},
      {"nannorm_l1", kNanNorm, {.ord = kL1}, kGappy, false, norm_type, norm_l1},
      {"nannorm_l2", kNanNorm, {.ord = kL2}, kGappy, false, norm_type, norm_l2},
      {"nannorm_inf", kNanNorm, {.ord = kInf}, kGappy, false, norm_type, norm_inf},
      {"sum_exact", kSum, {.exact = true}, kWide, false, sum_type, exact_sum},
      {"mean_exact", kMean, {.exact = true}, kWide, false, mean_type, exact_mean},
      {"nansum_exact", kNanSum, {.exact = true}, kGappy, false, sum_type, exact_sum},
      {"nanmean_exact", kNanMean, {.exact = true}, kGappy, false, mean_type, exact_mean},
  };
  return kTable;
}

Number unfused_product(DType dtype, const Number& a, const Number& b) {
  // Passing through memory stops the compiler from fusing. A float32 step is rounded twice, which
  // is harmless because a double has more than twice its digits.
  const auto step = [dtype](double x) {
    const volatile double stored = x;
    return dtype == kComplex64 ? static_cast<float>(stored) : stored;
  };
  return {step(step(a.re * b.re) - step(a.im * b.im)), step(step(a.re * b.im) + step(a.im * b.re))};
}

}  // namespace tenfold::test
