#include "reduce/group/run_output.h"

#include <algorithm>
#include <array>

#include "reduce/run/results.h"

namespace tenfold::exec {
namespace {

void lower(std::atomic<std::int64_t>& lowest, std::int64_t group) {
  std::int64_t seen = lowest.load(std::memory_order_relaxed);
  while (group < seen && !lowest.compare_exchange_weak(seen, group)) {
  }
}

// For as many outputs as Results hold.
void write_piece(const GroupWriter& writer, Range groups, Range kept, Finished finished,
                 const std::int64_t* sizes) {
  const Outlet& outlet = writer.outlet;
  std::array<std::int64_t, Results::kMost> counts;
  if (finished.counts == nullptr) {
    if (kept.count == 1) std::copy_n(sizes, groups.count, counts.data());
    for (std::int64_t g = 0; kept.count > 1 && g < groups.count; ++g)
      std::fill_n(counts.data() + g * kept.count, kept.count, sizes[g]);
    finished.counts = reinterpret_cast<std::byte*>(counts.data());
  }
  std::array<std::int64_t, Results::kMost> empty;
  std::size_t empties = 0;
  for (std::int64_t g = 0; outlet.if_no_member != IfEmpty::kFinish && g < groups.count; ++g) {
    empty[empties] = g;
    empties += sizes[g] == 0 ? 1 : 0;
  }

  Results results(outlet, finished, groups.count * kept.count);
  if (const std::optional<std::int64_t> lane = results.failure())
    lower(writer.with_empty_slice, groups.first + *lane / kept.count);
  if (empties > 0 && outlet.if_no_member == IfEmpty::kFail)
    lower(writer.without_members, groups.first + empty[0]);
  if (empties > 0 && outlet.if_no_member == IfEmpty::kFill)
    results.fill_rows({empty.data(), empties}, kept.count);
  results.convert_to(outlet.out.dtype);

  const Stretch where = stretch_of(writer.order, 0, kept.first, kept.count, counts.data());
  results.store(writer.out + groups.first * writer.group_stride + where.origin,
                {{groups.count, writer.group_stride}, where.positions});
}

}  // namespace

void GroupWriter::operator()(GroupTile tile, const Finished& finished,
                             const std::int64_t* sizes) const {
  const std::int64_t width = std::min(tile.kept.count, Results::kMost);
  for (const Range groups : tile.groups.pieces(Results::kMost / width)) {
    const std::int64_t g = groups.first - tile.groups.first;
    for (const Range kept : tile.kept.pieces(width)) {
      const std::int64_t lane = g * tile.kept.count + kept.first - tile.kept.first;
      write_piece(*this, groups, kept, finished.from_lane(lane), sizes + g);
    }
  }
}

}  // namespace tenfold::exec
