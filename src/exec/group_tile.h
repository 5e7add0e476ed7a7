// The states of some neighbouring groups by some kept elements, and how members reach them.
#pragma once

#include <array>

#include "exec/group.h"
#include "exec/reduce_screen.h"
#include "exec/reduce_states.h"
#include "exec/sort.h"
#include "exec/transfer.h"

namespace tenfold::exec {

// State g * kept.count + k belongs to the g-th of the groups and the k-th of the kept elements.
struct GroupTile {
  GroupTile(const plan::GroupNest& nest, std::int64_t number) {
    // In the order of memory.
    if (!nest.by_columns) groups = nest.group_cut.peel(number);
    kept = nest.kept_cut.peel(number);
    if (nest.by_columns) groups = nest.group_cut.peel(number);
    kept.first += number * nest.kept_cut.total;
  }

  [[nodiscard]] std::int64_t lanes() const { return groups.count * kept.count; }

  Range groups = {};
  Range kept = {};
};

class GroupReducer {
 public:
  GroupReducer(const Group& group, const GroupData& data, const Sorted& sorted, GroupTile tile);

  // Overwrites `states`, whose keys become positions, and the groups' `sizes`. `spare` has the
  // plan's spare lanes.
  void reduce(const TileStates& states, const TileStates& spare, std::int64_t* sizes);

 private:
  static constexpr std::int64_t kMaxMembers = 512;  // that are listed at once
  static constexpr std::int64_t kPackedBytes = 20 << 10;

  // Members by kept elements.
  struct Patch {
    std::array<Stretch, 2> members;
    Range kept;  // within the tile's
  };

  void fetch_slabs() const;
  void count_members(std::int64_t* sizes) const;
  void reduce_short(const std::int64_t* sizes, const MemberStates& states,
                    const MemberStates& spare);
  void reduce_batch(std::span<const std::uint16_t> batch, std::int64_t size,
                    const MemberStates& states);
  void reduce_by_columns(Range items, const MemberStates& states);
  void reduce_by_rows(Range items, const MemberStates& states);
  void keys_to_positions(const MemberStates& states) const;

  [[nodiscard]] bool is_run(Range items) const;
  std::array<Stretch, 2> members_of(Range items);
  // `side_by_side` groups share each of a Column kernel's rows; with none it calls the Row kernel.
  void absorb(const Patch& patch, std::int64_t side_by_side, cpu::Tile tile,
              const MemberStates& states);

  const Group& group_;
  const plan::GroupNest& nest_;
  const Member& member_;
  const Sorted sorted_;
  const GroupTile tile_;
  std::size_t operands_;
  std::int64_t elements_;  // the most that can be packed
  std::array<const std::byte*, 2> data_;
  std::array<Positions, 2> kept_;
  plan::PerOperand<std::byte*> buffers_;
  std::array<std::int64_t, plan::kMaxTileGroups> starts_;  // of the groups' items
  std::array<std::array<std::int64_t, kMaxMembers>, 2> listed_members_;
  std::array<std::array<std::int64_t, plan::kMaxListedKept>, 2> listed_kept_;
  Buffer<kPackedBytes + 3 * (cpu::kRowLookBackBytes + kCacheLine)> packed_;
};

}  // namespace tenfold::exec
