#include "exec/group_output.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "exec/reduce_results.h"

namespace tenfold::exec {

void GroupWriter::take(GroupTile tile, const MemberStates& states, const std::int64_t* sizes) {
  const std::int64_t width = std::min(tile.kept.count, Results::kMost);
  const std::int64_t height = width < tile.kept.count ? 1 : Results::kMost / width;
  for (std::int64_t g = 0; g < tile.groups.count; g += height) {
    for (std::int64_t k = 0; k < tile.kept.count; k += width) {
      write_piece(tile.groups.piece(tile.groups.first + g, height),
                  tile.kept.piece(tile.kept.first + k, width),
                  states.at(g * tile.kept.count + k, group_.member), sizes + g);
    }
  }
}

void GroupWriter::write_piece(Range groups, Range kept, const MemberStates& states,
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

  const bool tallied = group_.member.tally != nullptr && !keyed;
  const auto* counted = tallied ? states.tally.data : reinterpret_cast<std::byte*>(counts.data());
  Results results(*group_.isa, outlet, {states.own, 0, counted}, groups.count * kept.count);
  if (keyed && outlet.if_empty == IfEmpty::kFill) results.replace_missing_indices(outlet.fill);
  for (std::int64_t i = 0; keyed && i < groups.count * kept.count; ++i) {
    if (outlet.if_empty != IfEmpty::kFail) break;
    if (integer_at(results.data(), i) < kMaxKey) continue;
    fail(groups.first + i / kept.count, sizes[i / kept.count] > 0);
    break;
  }
  results.convert_to(outlet.result);
  results.convert_to(outlet.out.dtype);
  if (group_.if_no_member == IfEmpty::kFill) {
    const std::int64_t pitch = kept.count * size_of(outlet.out.dtype);
    Buffer<Results::kMost * 16> filled;
    fill(*group_.isa, group_.fill.data(), outlet.out.dtype, empties > 0 ? kept.count : 1,
         filled.data());
    // One row of fill values, scattered to every empty group.
    std::for_each_n(empty.begin(), empties, [&](std::int64_t& g) { g *= pitch; });
    group_.isa->index.combine(cpu::Combine::kAssign, outlet.out.dtype, outlet.out.dtype)(
        {results.data(),
         empty.data(),
         {filled.data(), {static_cast<std::int64_t>(empties), 0}},
         kept.count});
  }

  const plan::GroupNest& nest = group_.nest;
  const Stretch where =
      stretch_of(nest.kept, plan::GroupNest::kOut, kept.first, kept.count, counts.data());
  results.store(outlet.out, out_ + groups.first * nest.group_stride + where.origin,
                {{groups.count, nest.group_stride}, where.positions});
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
  return {failure % 2 == 0 ? GroupOutcome::kNoMember : GroupOutcome::kOnlyNan, failure / 2};
}

}  // namespace tenfold::exec
