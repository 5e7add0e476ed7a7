#include "lines/select/quantile/run_cells.h"

#include <algorithm>
#include <bit>

namespace tenfold::exec {
namespace {

constexpr std::int64_t kOuter = cpu::Buckets::kOuter;
constexpr std::int64_t kInner = cpu::Buckets::kMost - 2 * kOuter;
constexpr std::int64_t kSteps = kInner - 1;

double float_of(const KeyPlan& keys, std::int64_t key) {
  const std::int64_t bits = key < 0 ? key ^ keys.last() : key;
  return keys.bytes() == 8 ? std::bit_cast<double>(bits)
                           : std::bit_cast<float>(static_cast<std::int32_t>(bits));
}

cpu::Buckets buckets_between(const KeyPlan& keys, std::int64_t least, std::int64_t greatest) {
  const auto span = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  const auto shift = static_cast<int>(std::bit_width(span / kSteps));
  // Across zero, nearly all the keys of floats are those of tiny numbers.
  if (keys.order.magnitude != keys.last() || least > 0 || greatest < -1)
    return {least, greatest, shift, 0};
  const double distance = float_of(keys, greatest) - float_of(keys, least);
  const bool is_in_range = distance > 0x1p-100 && distance < 0x1p100;
  return {least, greatest, shift, is_in_range ? kSteps / distance : 0};
}

// Those that a key may be counted in.
Range buckets_of(const KeyPlan& keys, const cpu::Buckets& buckets, std::int64_t key) {
  if (key < buckets.least) return {0, kOuter};
  if (key > buckets.greatest) return {kOuter + kInner, kOuter};
  const auto find = [&]<class Key>(Key own) -> std::int64_t {
    std::array<Key, cpu::kKeyVectorBytes / sizeof(Key)> vector = {own};
    auto* const bytes = reinterpret_cast<std::byte*>(vector.data());
    keys.kernels->find_buckets(buckets, bytes, 1, bytes);
    return vector[0];
  };
  return {keys.bytes() == 8 ? find(key) : find(static_cast<std::int32_t>(key)), 1};
}

}  // namespace

bool CellTable::build(const KeyPlan& keys, std::span<const Cell> cells) {
  // With fewer, splitting is as quick. Measured on Zen 3.
  const std::size_t fewest = keys.bytes() == 8 ? 9 : 32;
  const auto unkept = static_cast<std::size_t>(std::ranges::count(cells, 0, &Cell::every));
  if (cells.size() < fewest || 4 * unkept < cells.size()) return false;
  // Fences at the very ends of the order would spread the buckets too thinly.
  std::span fenced = cells.first(cells.size() - 1);
  if (fenced.front().fence <= keys.order.least) fenced = fenced.subspan(1);
  if (fenced.back().fence >= keys.order.greatest) fenced = fenced.first(fenced.size() - 1);
  buckets_ = buckets_between(keys, fenced.front().fence, fenced.back().fence);

  // A bucket that holds a fence may hold keys on both sides of it.
  std::uint16_t* const of_bucket = cell_of_bucket_.data();
  std::int64_t first = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Range shared = i + 1 < cells.size() ? buckets_of(keys, buckets_, cells[i].fence)
                                              : Range{cpu::Buckets::kMost, 0};
    const auto number = static_cast<std::uint16_t>(cells[i].every == 0 ? i : kNeedsSplitting);
    std::fill(of_bucket + std::min(first, shared.first), of_bucket + shared.first, number);
    std::fill_n(of_bucket + shared.first, shared.count, kNeedsSplitting);
    first = shared.end();
  }
  return true;
}

void CellCounter::start(const CellTable& table) {
  std::ranges::transform(table.cell_of_bucket_, tallies_.begin(), [](std::uint16_t cell) {
    return cell == CellTable::kNeedsSplitting ? 1U : 0U;
  });
}

}  // namespace tenfold::exec
