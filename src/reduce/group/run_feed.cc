#include "reduce/group/run_feed.h"

#include <algorithm>
#include <utility>

#include "reduce/run/absorb.h"

namespace tenfold::exec {

GroupFeeder::GroupFeeder(const GroupRun& run, Range outputs)
    : nest_(run.group.nest), recipe_(run.group.recipe) {
  for (std::size_t k = 0; k < kOperands; ++k) {
    if (!nest_.reads[k]) continue;
    const Stretch kept =
        stretch_of(nest_.kept, k, outputs.first, outputs.count, listed_kept_[k].data());
    data_[k] = run.operands[k] + kept.origin;
    kept_[k] = kept.positions;
  }
  if (const Positions& kept = kept_[kInput]; nest_.fetches_slabs && nest_.group_cut.count == 1 &&
                                             nest_.columns == 1 && kept.listed == nullptr)
    upcoming_ = reinterpret_cast<std::intptr_t>(data_[kInput]) + kept.count * kept.stride;
}

// Reads through all the members of the tile's kept elements. Each group would else pick a few cache
// lines of them, in an order that no hardware foresees. These are loads, since a CPU drops most
// prefetches of so long a burst.
void GroupFeeder::fetch_slabs() const {
  const auto [members, stride] = nest_.members[kInput].innermost();
  const std::int64_t step = kCacheLine / std::abs(stride[0]);
  for (std::int64_t k = 0; k < kept_[kInput].count; k += nest_.columns) {
    const volatile std::byte* slab = data_[kInput] + kept_[kInput][k];
    for (std::int64_t i = 0; i < members; i += step) {
      [[maybe_unused]] const std::byte loaded = slab[i * stride[0]];
    }
  }
}

void GroupFeeder::absorb(const plan::PerOperand<Stretch>& places, Range lanes,
                         std::int64_t side_by_side, cpu::Tile tile, const RecipeStates& states) {
  const plan::Route& route = recipe_.route;
  const bool by_rows = side_by_side == 0;
  const Positions& members = places[kInput].positions;
  const std::int64_t width = size_of(recipe_.kernels->traits.input);
  const bool lies_well =
      by_rows ? members.has_stride(width) && members.count * width >= cpu::kRowLookBackBytes
              : side_by_side == 1 && members.listed == nullptr && kept_[kInput].has_stride(width);
  const bool in_place = lies_well && route.access[kInput] == plan::Access::kInPlace;
  const bool repeats = route.repeats && side_by_side == 1 && kept_[kOther].listed == nullptr &&
                       members.count * cpu::kRepeatedElements <= route.elements;
  const bool packs = route.packs || !in_place || repeats != route.repeats;
  if (std::int64_t most = route.elements / members.count; packs && lanes.count > most) {
    if (most > 16) most = round_down(most, 16);
    for (const Range kept : lanes.pieces(most)) {
      absorb(places, kept, side_by_side, tile, recipe_.from_lane(states, kept.first));
    }
    return;
  }

  tile.length = by_rows ? members.count : side_by_side * lanes.count;
  const std::int64_t height = by_rows ? lanes.count : members.count / side_by_side;
  const auto fetch = [&](std::size_t k, DType dtype, std::byte* buffer) {
    const Stretch kept = slice(kept_[k], lanes.first, lanes.count);
    const std::byte* base = data_[k] + places[k].origin + kept.origin;
    cpu::Grid grid = {places[k].positions, kept.positions};
    if (by_rows) std::swap(grid.rows, grid.columns);
    if (k == kInput && in_place) return cpu::Rows{base, grid.rows};
    const std::int64_t length = k == kOther && repeats ? cpu::kRepeatedElements : tile.length;
    if (k == kOther && repeats) grid.columns.count = length;
    if (nest_.far && !by_rows) prefetch_rows(base, grid.rows, grid.columns);
    Transfer(*recipe_.isa, nest_.stored[k], dtype).read(base, grid, buffer);
    return cpu::Rows{buffer, {height, length * size_of(dtype)}};
  };
  tile.key_step = nest_.key_step;
  tile.key *= tile.key_step;
  tile.partner.repeats = repeats;
  tile.scratch = column_area_.data();
  if (upcoming_ != 0 && by_rows && !in_place) {
    // Between them the groups read as much as the next tile has, and fetch that as they go.
    tile.to_next_source =
        upcoming_ - reinterpret_cast<std::intptr_t>(packed_.data() + route.buffer_at[kInput]);
    upcoming_ += height * tile.length * size_of(nest_.stored[kInput].dtype);
  }
  absorb_tile(recipe_, packed_.data(), tile, states, fetch,
              [&](const cpu::ReduceKernels& kernels, const cpu::Tile& shown, cpu::States into) {
                (by_rows ? kernels.row : kernels.column)(shown, into);
              });
}

}  // namespace tenfold::exec
