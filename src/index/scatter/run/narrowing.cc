#include "index/scatter/run/narrowing.h"

#include <algorithm>
#include <array>

#include "engine/tasks.h"
#include "index/run_integer_range.h"
#include "index/run_sort.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kValuesAtOnce = 256;
using Words = std::array<std::int64_t, kValuesAtOnce>;

std::span<const std::int64_t> read_words(const Scatter& scatter, const std::byte* values,
                                         Positions where, Words& words) {
  Transfer(*scatter.isa, scatter.values, widest_of(scatter.values.dtype))
      .read(values, one_row(where), reinterpret_cast<std::byte*>(words.data()));
  return {words.data(), static_cast<std::size_t>(where.count)};
}

// Goes through one column of the values in sorted order.
std::optional<std::int64_t> misfit_in(const Scatter& scatter, bool greatest, const Sorted& sorted,
                                      const std::byte* values, Lookout& lookout) {
  const IntegerRange range(scatter.values.dtype, scatter.target.dtype);
  const Range all = {0, sorted.count()};
  Words offsets;
  Words words;
  std::int64_t winner = 0;
  bool is_first = true;
  for (std::int64_t item = 0; item < all.count && !lookout.sees_cancellation();) {
    const Range tile = all.piece(item, kValuesAtOnce);
    sorted.list(scatter.nest.map.dense, tile, offsets.data());
    for (const std::int64_t word :
         read_words(scatter, values, {tile.count, 0, offsets.data()}, words)) {
      if (is_first || range.is_less(winner, word) == greatest) winner = word;
      ++item;
      is_first = item == all.count || sorted.slot(item) != sorted.slot(item - 1);
      if (!is_first || range.holds(winner)) continue;
      const bool loses_to_target = scatter.include_self && range.is_below(winner) == greatest;
      if (!loses_to_target) return winner;
    }
  }
  return std::nullopt;
}

}  // namespace

bool narrows(const Scatter& scatter) {
  const DType from = scatter.values.dtype;
  const DType to = scatter.target.dtype;
  if (scatter.nest.method == plan::ScatterMethod::kNothing) return false;
  return is_integer(from) && is_integer(to) && from != to && size_of(from) >= size_of(to);
}

NarrowTarget::NarrowTarget(const Scatter& scatter, const Layout& layout_of_values,
                           bool takes_greatest)
    : greatest(takes_greatest), sort(plan::plan_sort_by_offset(scatter.nest.map)) {
  for (std::size_t axis = 0; axis < layout_of_values.shape().size(); ++axis) {
    const std::int64_t stride = layout_of_values.strides()[axis];
    if (stride != 0) values.push({layout_of_values.shape()[axis], {stride}});
  }
  values.follow_memory_of(0);
}

bool all_values_fit(const Scatter& scatter, const NarrowTarget& narrowing, const ScatterData& data,
                    const Executor& executor) {
  const IntegerRange range(scatter.values.dtype, scatter.target.dtype);
  const plan::Nest<1>& values = narrowing.values;
  return run_pieces_while_true(executor, values.size(), 8, kValuesAtOnce, [&](Range piece) {
    Words listed;
    Words words;
    const auto [origin, where] = stretch_of(values, 0, piece.first, piece.count, listed.data());
    return range.holds_all(read_words(scatter, data.values + origin, where, words));
  });
}

std::optional<std::int64_t> find_misfit(const Scatter& scatter, const NarrowTarget& narrowing,
                                        const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::optional<Sorted> sorted = sort_by_slot(
      narrowing.sort, scatter.reader(data), {0, nest.map.count}, aligned(data.workspace), executor);
  if (!sorted) return std::nullopt;
  Lookout lookout(executor, 64);
  plan::Cursor<2> slab(nest.outer, 0);
  for (std::int64_t left = nest.outer.size(); left > 0; --left, slab.advance()) {
    for (std::int64_t column = 0; column < nest.columns.extent; ++column) {
      const std::byte* const values =
          data.values + slab.offset(kDenseSide) + column * nest.columns.stride[kDenseSide];
      const auto misfit = misfit_in(scatter, narrowing.greatest, *sorted, values, lookout);
      if (misfit || lookout.sees_cancellation()) return misfit;
    }
  }
  return std::nullopt;
}

}  // namespace tenfold::exec
