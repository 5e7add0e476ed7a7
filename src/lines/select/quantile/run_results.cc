#include "lines/select/quantile/run_results.h"

#include <bit>
#include <cmath>

#include "numerics/rounding.h"

namespace tenfold::exec {
namespace {

using numerics::Int128;
using numerics::UInt128;

// whole + rest * 2^-shift, where that last term is below 1.
struct Point {
  Int128 whole;
  UInt128 rest;
  int shift;
};

Point point_between(Int128 lower, Int128 upper, double fraction) {
  if (fraction == 0) return {lower, 0, 0};
  constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(fraction);
  const auto field = static_cast<int>(bits >> 52);
  const std::uint64_t digits = bits % kLeadingBit + (field > 0 ? kLeadingBit : 0);
  const UInt128 distance = static_cast<std::uint64_t>(upper - lower);
  const int shift = 1075 - std::max(field, 1);
  if (shift <= 64) {  // as for nearly all fractions, which then need no long shift
    const UInt128 product = distance * (digits << (64 - shift));
    return {lower + static_cast<Int128>(product >> 64), static_cast<std::uint64_t>(product), 64};
  }
  const UInt128 product = distance * digits;
  const UInt128 whole = shift < 128 ? product >> shift : 0;
  return {lower + static_cast<Int128>(whole), whole == 0 ? product : product - (whole << shift),
          shift};
}

double as_float64(Point point) {
  // Most have bits to spare, and the last of those can stand for the rest. Half of the whole
  // is a signed 64-bit integer, which one instruction converts.
  constexpr std::uint64_t kLeastHalf = std::uint64_t{1} << 55;
  const auto half = static_cast<std::uint64_t>(point.whole >> 1);
  if (half + kLeastHalf >= 2 * kLeastHalf) {
    const bool has_rest = (point.rest | static_cast<UInt128>(point.whole & 1)) != 0;
    return 2 * static_cast<double>(static_cast<std::int64_t>(half | std::uint64_t{has_rest}));
  }
  // Just below zero, the two terms would cancel.
  if (point.whole == -1 && point.shift < 128)
    return -std::ldexp(static_cast<double>((UInt128{1} << point.shift) - point.rest), -point.shift);
  const auto most = static_cast<double>(point.whole);
  return most + (static_cast<double>(point.whole - static_cast<Int128>(most)) +
                 std::ldexp(static_cast<double>(point.rest), -point.shift));
}

bool fits_float64(Int128 integer) {
  return static_cast<UInt128>(integer + (Int128{1} << 53)) <= UInt128{1} << 54;
}

}  // namespace

void Picks::set(const KeyPlan& keys, std::int64_t i, std::int64_t lower_key,
                std::int64_t upper_key) {
  const auto put = [&]<class Key>(Key, std::byte* list, std::int64_t key) {
    const auto own = static_cast<Key>(key);
    std::memcpy(list + i * keys.bytes(), &own, sizeof own);
  };
  for (const auto& [list, key] : {std::pair(lower.data(), lower_key), {upper.data(), upper_key}})
    keys.bytes() == 4 ? put(std::int32_t{}, list, key) : put(std::int64_t{}, list, key);
}

// Those of dates, and of the pairs that float64 does not hold.
void Picks::interpolate_integers(const Quantiles& plan, std::int64_t count) {
  const auto value = [&](const std::byte* integers, std::int64_t i) -> Int128 {
    const std::int64_t bits = integer_at(integers, i);
    if (plan.element == DType::kUInt64) return static_cast<std::uint64_t>(bits);
    return bits;
  };
  for (std::int64_t i = 0; i < count; ++i) {
    const auto at = static_cast<std::size_t>(i);
    const Int128 first = value(lower.data(), i);
    const Int128 second = value(upper.data(), i);
    if (plan.working != DType::kInt64 && fits_float64(first) && fits_float64(second)) continue;
    const Point point = point_between(first, second, fractions[are_alike ? 0 : at]);
    const auto truncated =
        static_cast<std::int64_t>(point.whole + (point.whole < 0 && point.rest != 0 ? 1 : 0));
    wide_lower_[at] =
        plan.working == DType::kInt64 ? std::bit_cast<double>(truncated) : as_float64(point);
  }
}

// Those of the lines that have no element, or are spoilt. They are listed first, with no branch, as
// they often lie at random.
void Picks::replace_missing(const QuantileRun& run, std::int64_t count) {
  const Quantiles& plan = run.plan;
  std::size_t missing = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    ranks[missing] = i;
    missing += tallies[static_cast<std::size_t>(i)] <= 0 ? 1U : 0U;
  }
  const std::int64_t width = size_of(plan.working);
  for (const std::int64_t i : std::span(ranks.data(), missing)) {
    const bool is_empty = tallies[static_cast<std::size_t>(i)] == 0;
    if (is_empty && !plan.has_fill && !plan.has_nan) run.fault = QuantileFault::kEmptyLine;
    const bool takes_fill = is_empty && !(plan.grouped && plan.has_nan && have_members);
    std::copy_n((takes_fill ? plan.fill : plan.nan).data(), width,
                reinterpret_cast<std::byte*>(wide_lower_.data()) + i * width);
  }
}

void Picks::write(const QuantileRun& run, const KeyPlan& keys, std::byte* base,
                  const cpu::Grid& grid) {
  const Quantiles& plan = run.plan;
  const cpu::Kernels& isa = *plan.isa;
  const std::int64_t count = grid.rows.count * grid.columns.count;
  auto* const wide = reinterpret_cast<std::byte*>(wide_lower_.data());
  const auto restore = [&](std::byte* list) {
    keys.kernels->restore(keys.order, list, count);
    if (keys.bytes() == size_of(plan.element)) return;
    isa.pack.convert(keys.dtype, list, keys.bits, wide, count);
    std::memcpy(list, wide, static_cast<std::size_t>(count * size_of(plan.element)));
  };
  restore(lower.data());
  if (has_fractions) restore(upper.data());

  const bool are_dates = plan.working == DType::kInt64;
  isa.pack.convert(plan.element, lower.data(), plan.working, wide, count);
  if (has_fractions && !are_dates) {
    isa.pack.convert(plan.element, upper.data(), plan.working,
                     reinterpret_cast<std::byte*>(wide_upper_.data()), count);
    isa.select.interpolate({wide_lower_.data(), wide_upper_.data(),
                            are_alike ? nullptr : fractions.data(), fractions[0], count});
  }
  if (has_fractions && is_exact(plan.element) && size_of(plan.element) == 8)
    interpolate_integers(plan, count);

  if (!are_alike) replace_missing(run, count);
  Transfer(isa, plan.out, plan.working).write(wide, base, grid);
}

}  // namespace tenfold::exec
