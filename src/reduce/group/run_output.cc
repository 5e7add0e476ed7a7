#include "reduce/group/run_output.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "reduce/run/results.h"

namespace tenfold::exec {

void GroupWriter::take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) {
  const std::int64_t width = std::min(tile.kept.count, Results::kMost);
  const std::int64_t height = width < tile.kept.count ? 1 : Results::kMost / width;
  for (std::int64_t g = 0; g < tile.groups.count; g += height) {
    for (std::int64_t k = 0; k < tile.kept.count; k += width) {
      write_piece(tile.groups.piece(tile.groups.first + g, height),
                  tile.kept.piece(tile.kept.first + k, width),
                  group_.recipe.from_lane(states, g * tile.kept.count + k), sizes + g);
    }
  }
}

void GroupWriter::write_piece(Range groups, Range kept, const RecipeStates& states,
                              const std::int64_t* sizes) {
  const Outlet& outlet = group_.outlet;
  const bool keyed = outlet.kernels->traits.keyed;
  std::array<std::int64_t, Results::kMost> counts;
  std::array<std::int64_t, Results::kMost> empty;
  std::size_t empties = 0;
  for (std::int64_t g = 0; g < groups.count; ++g) {
    kept.count == 1 ? void(counts[static_cast<std::size_t>(g)] = sizes[g])
                    : void(std::fill_n(counts.data() + g * kept.count, kept.count, sizes[g]));
    empty[empties] = g;
    empties += sizes[g] == 0 ? 1 : 0;
  }
  if (empties > 0 && group_.if_no_member == IfEmpty::kFail) fail(groups.first + empty[0], false);

  const std::int64_t lanes = groups.count * kept.count;
  const bool tallied = group_.recipe.tally != nullptr && !keyed;
  const auto* counted = tallied ? states.tally.data : reinterpret_cast<std::byte*>(counts.data());
  Results results(*group_.isa, outlet, {states.own, 0, counted}, lanes);
  if (keyed && outlet.if_empty == IfEmpty::kFill) results.replace_missing_indices(outlet.fill);
  // Both an index and an extreme need an element.
  const auto is_lacking = [&](std::int64_t i) {
    return keyed ? integer_at(results.data(), i) >= kMaxKey : integer_at(counted, i) == 0;
  };
  const bool may_lack = outlet.if_empty == IfEmpty::kFail && (keyed || tallied);
  const bool fills = group_.if_no_member == IfEmpty::kFill;
  for (std::int64_t i = 0; may_lack && !fills && i < lanes; ++i) {
    if (!is_lacking(i)) continue;
    fail(groups.first + i / kept.count, sizes[i / kept.count] > 0);
    break;
  }
  results.convert_to(outlet.result);
  results.convert_to(outlet.out.dtype);
  const std::int64_t width = size_of(outlet.out.dtype);
  for (std::int64_t i = 0; may_lack && fills && i < lanes; ++i) {
    if (is_lacking(i)) std::copy_n(group_.fill.begin(), width, results.data() + i * width);
  }
  if (fills && empties > 0) fill_empty_groups({empty.data(), empties}, kept.count, results.data());

  const Stretch where = stretch_of(outlet.order.loops, 0, kept.first, kept.count, counts.data());
  results.store(outlet.out, out_ + groups.first * group_stride_ + where.origin,
                {{groups.count, group_stride_}, where.positions});
}

// One row of fill values, scattered to every empty group. Out of line, to keep the frames small.
[[gnu::noinline]] void GroupWriter::fill_empty_groups(std::span<std::int64_t> empty,
                                                      std::int64_t kept, std::byte* results) const {
  const DType dtype = group_.outlet.out.dtype;
  Buffer<Results::kMost * 16> filled;
  fill(*group_.isa, group_.fill.data(), dtype, kept, filled.data());
  for (std::int64_t& g : empty) g *= kept * size_of(dtype);
  group_.isa->index.combine(cpu::Combine::kAssign, dtype, dtype)(
      {results, empty.data(), {filled.data(), {std::ssize(empty), 0}}, kept});
}

void GroupWriter::fail(std::int64_t group, bool has_members) {
  const std::int64_t failure = 2 * group + (has_members ? 1 : 0);
  std::int64_t seen = failure_.load(std::memory_order_relaxed);
  while (failure < seen && !failure_.compare_exchange_weak(seen, failure)) {
  }
}

GroupOutcome GroupWriter::outcome() const {
  const std::int64_t failure = failure_.load(std::memory_order_relaxed);
  if (failure == kNoFailure) return {GroupOutcome::kDone, 0};
  return {failure % 2 == 0 ? GroupOutcome::kNoMember : GroupOutcome::kNoneKept, failure / 2};
}

}  // namespace tenfold::exec
