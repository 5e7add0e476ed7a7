// What the rows of the oracle's table share: choosing the elements, and judging a result.
#include <algorithm>
#include <stdexcept>
#include <vector>

#include "support/reduce/oracle.h"

namespace tenfold::test {
namespace {

using enum Op;

bool among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

Number number_of(const Scalar& scalar) {
  return load(scalar.dtype(), static_cast<const std::byte*>(scalar.data()));
}

bool within(const Interval& interval, double result, DType dtype) {
  if (interval.slack == 0) return identical(result, round_to(dtype, interval.value));
  return round_to(dtype, interval.value - interval.slack) <= result &&
         result <= round_to(dtype, interval.value + interval.slack);
}

}  // namespace

long double tolerance(DType dtype) {
  if (dtype == kFloat16 || dtype == kBFloat16) return 0x1p-18L - 0x1p-52L;
  return (real_type(dtype) == kFloat32 ? 0x1p-40L : 0x1p-48L) - 0x1p-52L;
}

Interval around(long double value, long double slack) {
  return {value, std::isfinite(value) ? slack : 0};
}

bool Expected::admits(const Number& result, DType dtype) const {
  if (is_integer(dtype)) return result.integer == wrap_to(dtype, integer);
  if (may_be_nan && std::isnan(result.re)) return true;
  if (result.re < least || result.re > most) return false;
  return within(re, result.re, dtype) && (!is_complex(dtype) || within(im, result.im, dtype));
}

std::string Expected::text(DType dtype) const {
  if (is_integer(dtype)) return describe(wrap_to(dtype, integer), dtype);
  return describe({static_cast<double>(re.value), static_cast<double>(im.value)}, dtype) +
         " give or take " + describe(static_cast<double>(re.slack), kFloat64);
}

std::string Expected::fault_in(const Number& result, DType dtype, std::size_t position) const {
  if (admits(result, dtype)) return "";
  return "result " + std::to_string(position) + " is " + describe(result, dtype) + ", not " +
         text(dtype);
}

bool is_extreme(Op op) { return among(op, {kMin, kMax, kNanMin, kNanMax}); }
bool is_arg(Op op) { return among(op, {kArgMin, kArgMax, kNanArgMin, kNanArgMax}); }
bool is_variance(Op op) { return among(op, {kVar, kStd, kNanVar, kNanStd}); }
bool takes_initial(Op op) { return is_extreme(op) || among(op, {kSum, kProd, kNanSum, kNanProd}); }
bool takes_exact(Op op) { return among(op, {kSum, kMean, kNanSum, kNanMean}); }
bool takes_weights(Op op) { return is_variance(op) || among(op, {kMean, kNanMean}); }

const Reduction& reduction_named(std::string_view name) {
  for (const Reduction& reduction : reductions()) {
    if (name == reduction.name) return reduction;
  }
  throw std::invalid_argument("no reduction is named " + std::string(name));
}

bool Reduction::accepts(DType dtype) const {
  if (op == kPtp && dtype == kBool) return false;
  return !is_complex(dtype) || !(orders || op == kLogSumExp);
}

Expected Reduction::expect(Slice slice) const {
  slice.ddof = options.ddof;
  const bool skips_nan = std::string_view(name).starts_with("nan");
  if (!skips_nan && !options.initial && slice.where.empty() && slice.weights.empty()) {
    return oracle(slice);
  }

  Numbers counted;
  Numbers weights;
  Numbers means;
  std::vector<std::size_t> indices;
  counted.reserve(slice.values.size() + 1);
  if (options.initial) counted.push_back(number_of(*options.initial));
  for (std::size_t i = 0; i < slice.values.size(); ++i) {
    if (skips_nan && has_nan(slice.values[i])) continue;
    if (!slice.where.empty() && is_zero(slice.where[i])) continue;
    if (!slice.weights.empty() && is_zero(slice.weights[i])) continue;
    counted.push_back(slice.values[i]);
    if (orders) indices.push_back(i);
    if (!slice.weights.empty()) weights.push_back(slice.weights[i]);
    if (!slice.means.empty()) means.push_back(slice.means[i]);
  }
  const Slice kept = {counted, slice.dtype, {}, weights, means, slice.ddof};
  if (!is_arg(op)) return oracle(kept);
  if (!counted.empty()) return {indices[static_cast<std::size_t>(oracle(kept).integer)]};
  if (!options.fill_value) throw std::invalid_argument("an empty slice needs a fill value");
  return {number_of(*options.fill_value).integer};
}

}  // namespace tenfold::test
