#include "index/bag/run_repair.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "numerics/unbounded.h"

namespace tenfold::exec {
namespace {

using numerics::Unbounded;

constexpr std::int64_t kMostReals = 64;

// A sum of products, and whether float64 would have failed at any step of it.
struct Total {
  void add(double element, double weight) {
    sum = sum + Unbounded(element) * Unbounded(weight);
    const bool vanishes = element != 0 && weight != 0 && !std::isnormal(element * weight);
    left_range = left_range || vanishes || std::isinf(sum.rounded());
  }

  Unbounded sum;
  bool left_range = false;
};

bool repair_piece(const Bag& bag, BagMembers& members, Range positions, std::int64_t columns,
                  const std::byte* table, std::byte* out, Lookout& lookout) {
  const auto [table_stride, out_stride] = bag.nest.columns.stride;
  const auto reals = static_cast<std::size_t>(columns * size_of(bag.working) / 8);
  std::array<double, kMostReals> numbers;
  auto* const bytes = reinterpret_cast<std::byte*>(numbers.data());
  std::array<Total, kMostReals> totals;
  Total weights;
  for (const Range tile : positions.pieces(BagMembers::kMost)) {
    if (!members.read(tile) || lookout.sees_cancellation()) return false;
    const std::int64_t kept = members.keep(0, tile.count, 0);
    for (std::int64_t i = 0; i < kept; ++i) {
      const double weight = bag.weights ? members.weights()[i] : 1;
      weights.add(1, weight);
      Transfer(*bag.isa, bag.table, bag.working)
          .read(table + members.rows()[i], one_row({columns, table_stride}), bytes);
      for (std::size_t j = 0; j < reals; ++j) totals[j].add(numbers[j], weight);
    }
  }
  // A mean with no weight is rightly NaN, or zero if the bag is empty.
  if (bag.divides && weights.sum.scaled() == 0) return true;

  // A complex output of a real table has imaginary zeros, which stay.
  const DType held = is_complex(bag.out.dtype) ? DType::kComplex128 : DType::kFloat64;
  const std::size_t step = held == bag.working ? 1 : 2;
  std::array<double, 2 * kMostReals> results;
  const Transfer transfer(*bag.isa, bag.out, held);
  const cpu::Grid where = one_row({columns, out_stride});
  transfer.read(out, where, reinterpret_cast<std::byte*>(results.data()));
  for (std::size_t j = 0; j < reals; ++j) {
    double& result = results[j * step];
    const bool suffered = !std::isfinite(result) || (bag.divides && bag.weights &&
                                                     (totals[j].left_range || weights.left_range));
    if (!suffered) continue;
    result = bag.divides ? (totals[j].sum / weights.sum).rounded_within_range()
                         : totals[j].sum.rounded();
  }
  transfer.write(reinterpret_cast<const std::byte*>(results.data()), out, where);
  return true;
}

}  // namespace

bool repair_bag(const Bag& bag, BagMembers& members, Range positions, Range columns,
                const std::byte* table, std::byte* out, Lookout& lookout) {
  const auto [table_stride, out_stride] = bag.nest.columns.stride;
  for (const auto [first, count] : columns.pieces(kMostReals * 8 / size_of(bag.working))) {
    if (!repair_piece(bag, members, positions, count, table + first * table_stride,
                      out + first * out_stride, lookout))
      return false;
  }
  return true;
}

}  // namespace tenfold::exec
