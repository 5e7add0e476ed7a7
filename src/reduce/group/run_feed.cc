#include "reduce/group/run_feed.h"

#include <algorithm>
#include <utility>

#include "reduce/run/screen.h"

namespace tenfold::exec {

using plan::kInput;
using plan::kMask;
using plan::kOther;

GroupFeeder::GroupFeeder(const Group& group, const GroupData& data, Range outputs)
    : group_(group), nest_(group.nest), recipe_(group.recipe) {
  for (std::size_t k = 0; k < plan::kOperands; ++k) {
    if (!nest_.reads[k]) continue;
    const Stretch kept =
        stretch_of(nest_.kept, k, outputs.first, outputs.count, listed_kept_[k].data());
    data_[k] = data.operands[k] + kept.origin;
    kept_[k] = kept.positions;
  }
  const ReduceTraits& traits = recipe_.kernels->traits;
  const bool has_own_partner = nest_.reads[kOther] || recipe_.partner == PartnerIs::kKept;
  const plan::PerOperand<std::int64_t> widths = {size_of(traits.input),
                                                 nest_.reads[kMask] || recipe_.screens_nan ? 1 : 0,
                                                 has_own_partner ? size_of(traits.partner) : 0};
  elements_ = kPackedBytes / (widths[kInput] + widths[kMask] + widths[kOther]);
  static_assert(kPackedBytes / (16 + 1 + 8) >= kMaxMembers);
  std::byte* next = packed_.data();
  for (std::size_t k = 0; k < plan::kOperands; ++k) {
    buffers_[k] = next + cpu::kRowLookBackBytes;
    next = buffers_[k] + round_up(elements_ * widths[k], kCacheLine);
  }
}

// Each group would else pick a few lines from each, in an order that no hardware foresees. These
// are loads, since a CPU drops most prefetches of so long a burst.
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

void GroupFeeder::absorb(const Patch& patch, std::int64_t side_by_side, cpu::Tile tile,
                         const RecipeStates& states) {
  const ReduceTraits& traits = recipe_.kernels->traits;
  const bool by_rows = side_by_side == 0;
  const Positions& members = patch.members[kInput].positions;
  const std::int64_t width = size_of(traits.input);
  const bool lies_well =
      by_rows ? members.has_stride(width) && members.count * width >= cpu::kRowLookBackBytes
              : side_by_side == 1 && members.listed == nullptr && kept_[kInput].has_stride(width);
  const bool in_place = lies_well && group_.stored[kInput].is_native(traits.input);
  // Weights that are the same for all columns are packed only a few times for each member.
  const bool repeats = side_by_side == 1 && nest_.reads[kOther] && !recipe_.screens() &&
                       kept_[kOther].listed == nullptr && kept_[kOther].stride == 0 &&
                       members.count * cpu::kRepeatedElements <= elements_;
  const bool packs =
      !in_place || recipe_.screens() || nest_.reads[kMask] || (nest_.reads[kOther] && !repeats);
  if (std::int64_t most = elements_ / members.count; packs && patch.kept.count > most) {
    if (most > 16) most = round_down(most, 16);
    for (std::int64_t first = 0; first < patch.kept.count; first += most) {
      absorb({patch.members, patch.kept.piece(first, most)}, side_by_side, tile,
             states.at(first, recipe_));
    }
    return;
  }

  tile.length = by_rows ? members.count : side_by_side * patch.kept.count;
  const std::int64_t height = by_rows ? patch.kept.count : members.count / side_by_side;
  const auto fetch = [&](std::size_t k, DType dtype, std::byte* buffer) {
    const Stretch kept = slice(kept_[k], patch.kept.first, patch.kept.count);
    const std::byte* base = data_[k] + patch.members[k].origin + kept.origin;
    cpu::Grid grid = {patch.members[k].positions, kept.positions};
    if (by_rows) std::swap(grid.rows, grid.columns);
    if (k == kInput && in_place) return cpu::Rows{base, grid.rows};
    const std::int64_t length = k == kOther && repeats ? cpu::kRepeatedElements : tile.length;
    if (k == kOther && repeats) grid.columns.count = length;
    if (nest_.far && !by_rows) prefetch_rows(base, grid.rows, grid.columns);
    Transfer(*group_.isa, group_.stored[k], dtype).read(base, grid, buffer);
    return cpu::Rows{buffer, {height, length * size_of(dtype)}};
  };
  OperandRows rows = {fetch(kInput, traits.input, buffers_[kInput])};
  if (nest_.reads[kMask]) rows[kMask] = fetch(kMask, DType::kBool, buffers_[kMask]);
  if (nest_.reads[kOther]) rows[kOther] = fetch(kOther, traits.partner, buffers_[kOther]);
  if (recipe_.screens()) screen(*group_.isa, recipe_, tile.length, buffers_, rows);

  tile.key_step = group_.last ? -1 : 1;
  tile.key *= tile.key_step;
  const cpu::Rows& partner = rows[recipe_.partner == PartnerIs::kMask ? kMask : kOther];
  tile.partner = {partner.data, partner.rows, repeats, recipe_.inverts_mask && !recipe_.screens()};
  tile.scratch = column_area_.data();
  const auto call = [&](const cpu::ReduceKernels& kernels, cpu::Rows from, cpu::States into) {
    tile.data = from.data;
    tile.rows = from.rows;
    tile.flip = kernels.flip;
    (by_rows ? kernels.row : kernels.column)(tile, into);
  };
  call(*recipe_.kernels, rows[kInput], states.own);
  if (recipe_.tally != nullptr) call(*recipe_.tally, rows[kMask], states.tally);
}

}  // namespace tenfold::exec
