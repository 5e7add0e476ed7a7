// Short groups of one size are packed side by side for the Column kernel. A long one goes to a
// kernel alone, a stretch of its members at a time.
#include "reduce/group/run_tile.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/tasks.h"
#include "reduce/group/run_feed.h"

namespace tenfold::exec {
namespace {

// These shape the arithmetic.
constexpr std::int64_t kLongestShortGroup = 32;
constexpr std::int64_t kShortestRun = 8;  // of consecutive members, to be worth a call of its own

// The states in `from` are those of the listed `groups`, one after another.
void copy_lanes(const Recipe& recipe, const RecipeStates& from, const RecipeStates& to,
                std::span<const std::uint16_t> groups, std::int64_t lanes) {
  recipe.pair_up(from, to, [&](const auto& kernels, cpu::States source, cpu::States target) {
    const ReduceTraits& traits = kernels.traits;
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
  });
}

// It lies in a task's slot.
class GroupReducer {
 public:
  GroupReducer(const GroupRun& run, const Sorted& sorted, GroupTile tile)
      : group_(run.group),
        nest_(group_.nest),
        recipe_(group_.recipe),
        sorted_(sorted),
        tile_(tile),
        feeder_(run, tile.kept),
        lookout_(run.executor, 16) {}

  void reduce(TileUser use) {
    const TileStates states = group_.states_at(states_.data(), nest_.lanes());
    const TileStates spare = group_.states_at(states_.data() + nest_.tile_bytes, nest_.spare_lanes);
    const RecipeStates all = states.only();
    std::int64_t* const sizes = sizes_.data();
    recipe_.start(all, tile_.lanes(), false);
    if (nest_.fetches_slabs && tile_.groups.first == 0) feeder_.fetch_slabs();
    starts_[0] = sorted_.after(tile_.groups.first - 1, 0);
    count_members(sizes);
    for (std::int64_t g = 0, start = starts_[0]; g < tile_.groups.count; start += sizes[g++]) {
      starts_[static_cast<std::size_t>(g)] = start;
      if (sizes[g] <= kLongestShortGroup) [[likely]]
        continue;
      reduce_long({start, sizes[g]}, recipe_.from_lane(all, g * tile_.kept.count));
    }
    reduce_short(sizes, all, spare.only());
    if (recipe_.kernels->traits.keyed) keys_to_positions(all);
    use(states, sizes);
  }

 private:
  void count_members(std::int64_t* sizes) const {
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

  void reduce_short(const std::int64_t* sizes, const RecipeStates& states,
                    const RecipeStates& spare) {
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
          std::min({kMaxMembers / size, recipe_.route.elements / (size * lanes),
                    nest_.spare_lanes / lanes}),
          1);
      for (const auto [first, count] : all.pieces(most)) {
        const std::span<const std::uint16_t> batch(order.data() + first,
                                                   static_cast<std::size_t>(count));
        const bool neighbours = batch.back() - batch.front() + 1 == count;
        reduce_batch(batch, size, neighbours ? recipe_.from_lane(states, batch[0] * lanes) : spare);
        if (!neighbours) copy_lanes(recipe_, spare, states, batch, lanes);
      }
    }
  }

  void reduce_batch(std::span<const std::uint16_t> batch, std::int64_t size,
                    const RecipeStates& states) {
    const std::int64_t groups = std::ssize(batch);
    if (groups == 1) return feed(members_of({starts_[batch[0]], size}), 1, 0, false, states);
    plan::PerOperand<Stretch> members = {};
    const Sorted sorted = sorted_;
    for (std::size_t k = 0; k < kOperands; ++k) {
      if (!nest_.reads[k]) continue;
      const plan::Nest<1>& loops = nest_.members[k];
      const std::int64_t stride = loops.rank() > 1 ? 1 : loops.innermost().stride[0];
      std::int64_t* next = listed_members_[k].data();
      for (std::int64_t row = 0; row < size; ++row) {
        for (const std::uint16_t g : batch) *next++ = sorted.position(starts_[g] + row) * stride;
      }
      if (loops.rank() > 1) unravel(loops, {listed_members_[k].data(), next});
      members[k] = {0, {size * groups, 0, listed_members_[k].data()}};
    }
    feed(members, groups, 0, false, states);
  }

  [[nodiscard]] bool is_run(Range items) const {
    return sorted_.position(items.end() - 1) - sorted_.position(items.first) == items.count - 1;
  }

  plan::PerOperand<Stretch> members_of(Range items) {
    plan::PerOperand<Stretch> members = {};
    const bool run = is_run(items);
    for (std::size_t k = 0; k < kOperands; ++k) {
      if (!nest_.reads[k]) continue;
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

  void reduce_long(Range items, const RecipeStates& states) {
    for (std::int64_t first = items.first; first < items.end() && !lookout_.sees_cancellation();) {
      Range some = items.piece(first, recipe_.route.longest);
      const bool streams =
          nest_.by_columns && nest_.streaming && is_run(items.piece(first, kShortestRun));
      if (streams) {
        some = items.piece(first, kMaxColumnRows);
        while (!is_run(some)) --some.count;
      } else if (!nest_.by_columns && (!nest_.evenly_spaced || !is_run(some))) {
        some = items.piece(first, kMaxMembers);
      }
      feed(members_of(some), nest_.by_columns ? 1 : 0, first - items.first, streams, states);
      first = some.end();
    }
  }

  // For members from this `rank` in their groups on.
  void feed(const plan::PerOperand<Stretch>& members, std::int64_t side_by_side, std::int64_t rank,
            bool streams, const RecipeStates& states) {
    feeder_.absorb(members, {0, tile_.kept.count}, side_by_side,
                   {nullptr, {}, 0, rank, 1, rank == 0, streams}, states);
  }

  // A key has so far been a member's rank in its group. It becomes its position among the labels.
  void keys_to_positions(const RecipeStates& states) const {
    recipe_.settle(states, tile_.lanes());
    std::byte* key = states.own.data + states.own.pitch;
    for (std::size_t g = 0; std::cmp_less(g, tile_.groups.count); ++g) {
      for (std::int64_t k = 0; k < tile_.kept.count; ++k, key += 8) {
        const std::int64_t rank = std::abs(integer_at(key, 0));
        if (rank >= kMaxKey) continue;
        const std::int64_t position = nest_.key_step * sorted_.position(starts_[g] + rank);
        std::memcpy(key, &position, 8);
      }
    }
  }

  const Group& group_;
  const plan::GroupNest& nest_;
  const Recipe& recipe_;
  const Sorted sorted_;
  const GroupTile tile_;
  GroupFeeder feeder_;
  Lookout lookout_;
  std::array<std::int64_t, plan::kMaxTileGroups> starts_;  // of each group among the sorted items
  plan::PerOperand<std::array<std::int64_t, kMaxMembers>> listed_members_;
  std::array<std::int64_t, plan::kMaxTileGroups> sizes_;
  Buffer<plan::kGroupStateBytes> states_;  // the tile's, and then the spare ones
};
static_assert(sizeof(GroupReducer) <= plan::kSortedSlotBytes);

}  // namespace

void reduce_tile(const GroupRun& run, const Sorted& sorted, GroupTile tile, TileUser use) {
  Slot(run.slots).make<GroupReducer>(run, sorted, tile).reduce(use);
}

}  // namespace tenfold::exec
