#include "lines/select/quantile/run_weighted.h"

#include <bit>
#include <cmath>
#include <limits>

#include "engine/tasks.h"

namespace tenfold::exec {

// Calls use(key, weight) on each element that counts and has a weight. Returns the line's tally.
template <class Use>
std::int64_t WeightedSelector::read(std::int64_t line, Members members, const Use& use) {
  const Quantiles& plan = run_.plan;
  const KeyPlan& keys = plan.of_rows;
  cpu::Gaps gaps = {};  // but for NaN that has no weight
  Lookout lookout(run_.executor, 64);
  for (std::int64_t done = 0; done < members.count(); done += kChunk) {
    if (lookout.sees_cancellation()) return kSpoilt;
    const Members piece = members.piece(done, kChunk);
    const cpu::KeySource source =
        reader_.source_along(keys, {line, 1}, piece, {keys_.data(), mask_.data()});
    const auto [masked, nans] = KeyReader::read_row(keys, source, 0, keys_.data());
    gaps.masked += masked;
    plan.isa->pack.convert(keys.dtype, keys_.data(), DType::kInt64,
                           reinterpret_cast<std::byte*>(wide_keys_.data()), piece.count());
    const Reading reading = {plan::kOther, plan.nest.stored[plan::kOther].dtype, DType::kFloat64};
    const std::byte* const weights = reader_.along(reading, {line, 1}, piece, weights_.data()).data;
    for (std::int64_t i = 0; i < piece.count(); ++i) {
      if (plan.masked && (source.mask.data[i] == std::byte{0}) != plan.inverts_mask) continue;
      const std::int64_t key = wide_keys_[static_cast<std::size_t>(i)];
      const auto weight = std::bit_cast<double>(integer_at(weights, i));
      // Among floats, only NaN has the last key.
      const bool is_nan = nans > 0 && key == keys.last();
      if (!(is_nan && plan.skips_nan) && (!(weight >= 0) || std::isinf(weight))) {
        run_.fault = QuantileFault::kBadWeight;
        return kSpoilt;
      }
      if (weight > 0 && !is_nan) use(key, weight);
      if (is_nan && (weight > 0 || plan.skips_nan)) ++gaps.nans;
    }
  }
  return tally_of(plan, members.count(), gaps);
}

// Only the last element reaches the level 1, though a rounded share may do so before it.
bool WeightedSelector::reaches(double weight, double total, double level) const {
  const double share = weight / total;
  return level < 1 && (run_.plan.single_precision ? static_cast<float>(share) : share) >= level;
}

std::int64_t WeightedSelector::find(std::int64_t line, Members members,
                                    std::span<const double> levels, std::int64_t* keys) {
  const bool fits = members.count() <= kLongestHeldLine;
  Item* end = items_;
  double total = 0;
  const std::int64_t tally = read(line, members, [&](std::int64_t key, double weight) {
    if (fits) *end++ = {key, weight};
    total += weight;
  });
  if (tally <= 0) return tally;
  if (std::isinf(total)) run_.fault = QuantileFault::kBadWeight;
  const bool may_be_empty = run_.plan.has_fill || run_.plan.grouped;
  if (total == 0 && !may_be_empty) run_.fault = QuantileFault::kNoWeight;
  if (total == 0 || std::isinf(total)) return may_be_empty ? 0 : kSpoilt;
  if (!fits) {
    for (const double level : levels) *keys++ = find_by_digits(line, members, total, level);
    return tally;
  }

  std::sort(items_, end, [](const Item& a, const Item& b) {
    return std::pair(a.key, a.weight) < std::pair(b.key, b.weight);
  });
  for (Item* item = items_ + 1; item != end; ++item) item->weight += item[-1].weight;
  for (const double level : levels) {
    *keys++ = std::partition_point(items_, end - 1, [&](const Item& item) {
                return !reaches(item.weight, end[-1].weight, level);
              })->key;
  }
  return tally;
}

std::int64_t WeightedSelector::find_by_digits(std::int64_t line, Members members, double total,
                                              double level) {
  const KeyPlan& keys = run_.plan.of_rows;
  auto least = static_cast<std::uint64_t>(~keys.last());  // of the keys that are still in question
  double below = 0;
  for (int unknown = 8 * static_cast<int>(keys.bytes()); unknown > 0;) {
    const int shift = std::max(unknown - kDigitBits, 0);
    const std::size_t digits = std::size_t{1} << (unknown - shift);
    totals_.fill(0);
    read(line, members, [&](std::int64_t key, double weight) {
      const std::uint64_t digit = (static_cast<std::uint64_t>(key) - least) >> shift;
      if (digit < digits) totals_[digit] += weight;
    });
    // Roundings may leave the last digit just short.
    std::size_t last = digits - 1;
    while (last > 0 && totals_[last] == 0) --last;
    std::size_t digit = 0;
    for (; digit < last; below += totals_[digit++]) {
      if (totals_[digit] > 0 && reaches(below + totals_[digit], total, level)) break;
    }
    least += std::uint64_t{digit} << shift;
    unknown = shift;
  }
  return static_cast<std::int64_t>(least);
}

}  // namespace tenfold::exec
