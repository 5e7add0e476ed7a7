// Short groups of one size are packed side by side for the Column kernel. A long one goes to a
// kernel alone, a stretch of its members at a time.
#include "exec/group_tile.h"

#include <algorithm>
#include <utility>

namespace tenfold::exec {
namespace {

using plan::GroupNest;
using plan::kInput;
using plan::kMask;
using plan::kOther;

// These shape the arithmetic.
constexpr std::int64_t kLongestShortGroup = 32;
constexpr std::int64_t kShortestRun = 8;  // of consecutive members, to be worth a call of its own
constexpr std::int64_t kLongestRowRun = 4096;

// For members from this rank in their group on.
cpu::Tile tile_from(std::int64_t rank, bool streaming = false) {
  return {nullptr, {}, 0, rank, 1, rank == 0, streaming};
}

void copy_lanes(const Member& member, const MemberStates& from, const MemberStates& to,
                std::span<const std::uint16_t> groups, std::int64_t lanes) {
  const auto copy = [&](const ReduceTraits& traits, cpu::States source, cpu::States target) {
    const std::int64_t bytes = lanes * traits.slot_bytes;
    for (std::int64_t slot = 0; slot < traits.slots; ++slot) {
      const std::byte* next = source.data + slot * source.pitch;
      std::byte* const base = target.data + slot * target.pitch;
      for (const std::uint16_t group : groups) {
        bytes == 8 ? std::memcpy(base + group * bytes, next, 8)
                   : std::memcpy(base + group * bytes, next, static_cast<std::size_t>(bytes));
        next += bytes;
      }
    }
  };
  copy(member.kernels->traits, from.own, to.own);
  if (member.tally != nullptr) copy(member.tally->traits, from.tally, to.tally);
}

}  // namespace

GroupReducer::GroupReducer(const Group& group, const GroupData& data, const Sorted& sorted,
                           GroupTile tile)
    : group_(group),
      nest_(group.nest),
      member_(group.member),
      sorted_(sorted),
      tile_(tile),
      operands_(member_.partner == PartnerIs::kOther ? 2 : 1) {
  for (std::size_t k = 0; k < operands_; ++k) {
    const Stretch kept =
        stretch_of(nest_.kept, k, tile.kept.first, tile.kept.count, listed_kept_[k].data());
    data_[k] = data.operands[k] + kept.origin;
    kept_[k] = kept.positions;
  }
  const ReduceTraits& traits = member_.kernels->traits;
  const plan::PerOperand<std::int64_t> widths = {
      size_of(traits.input), member_.screens_nan ? 1 : 0,
      member_.partner != PartnerIs::kNone ? size_of(traits.partner) : 0};
  elements_ = kPackedBytes / (widths[kInput] + widths[kMask] + widths[kOther]);
  static_assert(kPackedBytes / (16 + 1 + 8) >= kMaxMembers);
  std::byte* next = packed_.data();
  for (std::size_t k = 0; k < plan::kOperands; ++k) {
    buffers_[k] = next + cpu::kRowLookBackBytes;
    next = buffers_[k] + round_up(elements_ * widths[k], kCacheLine);
  }
}

void GroupReducer::reduce(const TileStates& states, const TileStates& spare, std::int64_t* sizes) {
  const MemberStates all = states.of(0);
  member_.kernels->start(all.own, tile_.lanes(), nullptr);
  if (member_.tally != nullptr) member_.tally->start(all.tally, tile_.lanes(), nullptr);
  if (nest_.fetches_slabs && tile_.groups.first == 0) fetch_slabs();
  starts_[0] = sorted_.after(tile_.groups.first - 1, 0);
  count_members(sizes);
  for (std::int64_t g = 0, start = starts_[0]; g < tile_.groups.count; start += sizes[g++]) {
    starts_[static_cast<std::size_t>(g)] = start;
    if (sizes[g] <= kLongestShortGroup) continue;
    const MemberStates own = all.at(g * tile_.kept.count, member_);
    nest_.by_columns ? reduce_by_columns({start, sizes[g]}, own)
                     : reduce_by_rows({start, sizes[g]}, own);
  }
  reduce_short(sizes, all, spare.of(0));
  if (member_.kernels->traits.keyed) keys_to_positions(all);
}

// Each group would else pick a few lines from each, in an order that no hardware foresees. These
// are loads, since a CPU drops most prefetches of so long a burst.
void GroupReducer::fetch_slabs() const {
  const auto [members, stride] = nest_.members[GroupNest::kIn].innermost();
  const std::int64_t step = kCacheLine / std::abs(stride[0]);
  for (std::int64_t k = 0; k < tile_.kept.count; k += nest_.columns) {
    const volatile std::byte* slab = data_[0] + kept_[0][k];
    for (std::int64_t i = 0; i < members; i += step) {
      [[maybe_unused]] const std::byte loaded = slab[i * stride[0]];
    }
  }
}

void GroupReducer::count_members(std::int64_t* sizes) const {
  const Sorted sorted = sorted_;  // a copy that stores cannot alias
  const auto [first, count] = tile_.groups;
  std::int64_t item = starts_[0];
  const std::int64_t end = sorted.after(first + count - 1, item);
  if (end - item <= kLongestShortGroup * count) {
    std::fill_n(sizes, count, 0);
    for (; item < end; ++item) ++sizes[sorted.slot(item) - first];
    return;
  }
  for (std::int64_t g = 0; g < count; item += sizes[g++]) {
    sizes[g] = sorted.after(first + g, item) - item;
  }
}

void GroupReducer::reduce_short(const std::int64_t* sizes, const MemberStates& states,
                                const MemberStates& spare) {
  // A counting sort by size. Long groups go with the empty ones.
  const auto class_of = [&](std::int64_t g) {
    return static_cast<std::size_t>(sizes[g] > kLongestShortGroup ? 0 : sizes[g]);
  };
  std::array<std::uint16_t, kLongestShortGroup + 2> ends = {};
  for (std::int64_t g = 0; g < tile_.groups.count; ++g) ++ends[class_of(g) + 1];
  for (std::size_t size = 1; size < ends.size(); ++size) ends[size] += ends[size - 1];
  std::array<std::uint16_t, plan::kMaxTileGroups> order;
  for (std::uint16_t g = 0; g < tile_.groups.count; ++g) order[ends[class_of(g)]++] = g;

  const std::int64_t lanes = tile_.kept.count;
  for (std::size_t of_size = 1; of_size <= kLongestShortGroup; ++of_size) {
    const Range all = {ends[of_size - 1], ends[of_size] - ends[of_size - 1]};
    if (all.count == 0) continue;
    const auto size = static_cast<std::int64_t>(of_size);
    const std::int64_t most = std::max<std::int64_t>(
        std::min({kMaxMembers / size, elements_ / (size * lanes), nest_.spare_lanes / lanes}), 1);
    for (std::int64_t first = all.first; first < all.end(); first += most) {
      const std::span<const std::uint16_t> batch(
          order.data() + first, static_cast<std::size_t>(all.piece(first, most).count));
      const bool neighbours = batch.back() - batch.front() + 1 == std::ssize(batch);
      reduce_batch(batch, size, neighbours ? states.at(batch[0] * lanes, member_) : spare);
      if (!neighbours) copy_lanes(member_, spare, states, batch, lanes);
    }
  }
}

void GroupReducer::reduce_batch(std::span<const std::uint16_t> batch, std::int64_t size,
                                const MemberStates& states) {
  const cpu::Tile from_the_start = tile_from(0);
  const std::int64_t groups = std::ssize(batch);
  if (groups == 1) {
    return absorb({members_of({starts_[batch[0]], size}), {0, tile_.kept.count}}, 1, from_the_start,
                  states);
  }
  Patch patch = {{}, {0, tile_.kept.count}};
  const Sorted sorted = sorted_;
  for (std::size_t k = 0; k < operands_; ++k) {
    const plan::Nest<1>& loops = nest_.members[k];
    const std::int64_t stride = loops.rank() > 1 ? 1 : loops.innermost().stride[0];
    std::int64_t* next = listed_members_[k].data();
    for (std::int64_t row = 0; row < size; ++row) {
      for (const std::uint16_t g : batch) *next++ = sorted.position(starts_[g] + row) * stride;
    }
    if (loops.rank() > 1) unravel(loops, {listed_members_[k].data(), next});
    patch.members[k] = {0, {size * groups, 0, listed_members_[k].data()}};
  }
  absorb(patch, groups, from_the_start, states);
}

bool GroupReducer::is_run(Range items) const {
  return sorted_.position(items.end() - 1) - sorted_.position(items.first) == items.count - 1;
}

std::array<Stretch, 2> GroupReducer::members_of(Range items) {
  std::array<Stretch, 2> members = {};
  const bool run = is_run(items);
  for (std::size_t k = 0; k < operands_; ++k) {
    std::int64_t* listed = listed_members_[k].data();
    if (run) {
      members[k] =
          stretch_of(nest_.members[k], 0, sorted_.position(items.first), items.count, listed);
    } else {
      sorted_.list(nest_.members[k], items, listed);
      members[k] = {0, {items.count, 0, listed}};
    }
  }
  return members;
}

void GroupReducer::reduce_by_columns(Range items, const MemberStates& states) {
  const std::int64_t scattered =
      std::clamp<std::int64_t>(elements_ / nest_.columns, 16, kMaxColumnRows);
  for (std::int64_t first = items.first; first < items.end();) {
    Range rows = items.piece(first, scattered);
    const bool run = nest_.streaming && is_run(items.piece(first, kShortestRun));
    if (run) {
      rows = items.piece(first, kMaxColumnRows);
      while (!is_run(rows)) --rows.count;
    }
    absorb({members_of(rows), {0, tile_.kept.count}}, 1, tile_from(first - items.first, run),
           states);
    first = rows.end();
  }
}

void GroupReducer::reduce_by_rows(Range items, const MemberStates& states) {
  const bool evenly_spaced = nest_.members[0].rank() <= 1 && nest_.members[1].rank() <= 1;
  for (std::int64_t first = items.first; first < items.end();) {
    Range row = items.piece(first, std::min(kLongestRowRun, elements_));
    if (!evenly_spaced || !is_run(row)) row = items.piece(first, kMaxMembers);
    absorb({members_of(row), {0, tile_.kept.count}}, 0, tile_from(first - items.first), states);
    first = row.end();
  }
}

void GroupReducer::absorb(const Patch& patch, std::int64_t side_by_side, cpu::Tile tile,
                          const MemberStates& states) {
  const ReduceTraits& traits = member_.kernels->traits;
  const bool by_rows = side_by_side == 0;
  const Positions& members = patch.members[0].positions;
  const std::int64_t width = size_of(traits.input);
  const bool lies_well =
      by_rows ? members.has_stride(width) && members.count * width >= cpu::kRowLookBackBytes
              : side_by_side == 1 && members.listed == nullptr && kept_[0].has_stride(width);
  const bool in_place = lies_well && group_.stored[0].is_native(traits.input);
  // Weights that are the same for all columns are packed only a few times for each member.
  const bool repeats = side_by_side == 1 && operands_ == 2 && !member_.screens() &&
                       kept_[1].listed == nullptr && kept_[1].stride == 0 &&
                       members.count * cpu::kRepeatedElements <= elements_;
  const bool packs = !in_place || member_.screens() || (operands_ == 2 && !repeats);
  if (std::int64_t most = elements_ / members.count; packs && patch.kept.count > most) {
    if (most > 16) most = round_down(most, 16);
    for (std::int64_t first = 0; first < patch.kept.count; first += most) {
      absorb({patch.members, patch.kept.piece(first, most)}, side_by_side, tile,
             states.at(first, member_));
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
    if (k == 0 && in_place) return cpu::Rows{base, grid.rows};
    const std::int64_t length = k == 1 && repeats ? cpu::kRepeatedElements : tile.length;
    if (k == 1 && repeats) grid.columns.count = length;
    if (nest_.far && !by_rows) prefetch_rows(base, grid.rows, grid.columns);
    Transfer(*group_.isa, group_.stored[k], dtype).read(base, grid, buffer);
    return cpu::Rows{buffer, {height, length * size_of(dtype)}};
  };
  OperandRows rows = {fetch(0, traits.input, buffers_[kInput])};
  if (operands_ == 2) rows[kOther] = fetch(1, traits.partner, buffers_[kOther]);
  if (member_.screens()) screen(*group_.isa, member_, tile.length, buffers_, rows);

  tile.key_step = group_.last ? -1 : 1;
  tile.key *= tile.key_step;
  tile.partner = {rows[kOther].data, rows[kOther].rows, repeats};
  const auto call = [&](const cpu::ReduceKernels& kernels, cpu::Rows from, cpu::States into) {
    tile.data = from.data;
    tile.rows = from.rows;
    tile.flip = kernels.flip;
    (by_rows ? kernels.row : kernels.column)(tile, into);
  };
  call(*member_.kernels, rows[kInput], states.own);
  if (member_.tally != nullptr) call(*member_.tally, rows[kMask], states.tally);
}

// A key has so far been a member's rank in its group.
void GroupReducer::keys_to_positions(const MemberStates& states) const {
  member_.settle(states.own, states.tally, tile_.lanes());
  const std::int64_t sign = group_.last ? -1 : 1;
  std::byte* key = states.own.data + states.own.pitch;
  for (std::size_t g = 0; std::cmp_less(g, tile_.groups.count); ++g) {
    for (std::int64_t k = 0; k < tile_.kept.count; ++k, key += 8) {
      const std::int64_t rank = std::abs(integer_at(key, 0));
      if (rank >= kMaxKey) continue;
      const std::int64_t position = sign * sorted_.position(starts_[g] + rank);
      std::memcpy(key, &position, 8);
    }
  }
}

}  // namespace tenfold::exec
