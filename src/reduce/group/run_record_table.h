// The table of one part, which has a record for each group.
#pragma once

#include <cstring>

#include "reduce/group/run.h"
#include "reduce/run/states.h"

namespace tenfold::exec {

// A record holds the group's states for all the kept elements, slot by slot, and then maybe the
// group's size.
class RecordTable {
 public:
  RecordTable(const Group& group, const GroupData& data, std::int64_t part)
      : group_(group), data_(aligned(data.workspace) + part * group.nest.part_bytes) {}

  [[nodiscard]] std::byte* data() const { return data_; }

  // The states of the first group. Those of the others lie whole records further on.
  [[nodiscard]] RecipeStates states() const {
    const cpu::States own = states_from(data_, *group_.recipe.kernels);
    const cpu::ReduceKernels* tally = group_.recipe.tally;
    const std::int64_t slots = group_.recipe.kernels->traits.slots;
    return {own, tally != nullptr ? states_from(own.data + slots * own.pitch, *tally) : own};
  }

  // `scratch` has room for a tile's states.
  void clear(Range groups, std::byte* scratch) const {
    const std::int64_t bytes = group_.nest.record_bytes;
    std::byte* const first = data_ + groups.first * bytes;
    std::memset(first, 0, static_cast<std::size_t>(bytes));
    const std::int64_t kept = group_.nest.kept.size();
    each_slot(TileStates({&group_.recipe, 1}, scratch, kept).only(), groups.first,
              [&](const auto& kernels, cpu::States whole, std::byte* in_tile, std::byte* own) {
                kernels.start(whole, kept, nullptr);
                std::memcpy(own, in_tile,
                            static_cast<std::size_t>(kept * kernels.traits.slot_bytes));
              });
    group_.isa->pack.gather(first, {{groups.count - 1, 0}, {bytes, 1}}, 1, first + bytes);
  }

  // Copies the groups' states into `states`, and adds their sizes to `sizes`.
  void load(Range groups, const RecipeStates& states, std::int64_t* sizes) const {
    const std::int64_t bytes = group_.nest.record_bytes;
    for (std::int64_t g = 0; group_.nest.counts_members && g < groups.count; ++g) {
      sizes[g] += integer_at(data_ + (groups.first + g + 1) * bytes, -1);
    }
    each_slot(states, groups.first, [&](const auto& kernels, auto, auto* in_tile, auto* own) {
      const std::int64_t width = kernels.traits.slot_bytes;
      group_.isa->pack.gather(own, {{groups.count, bytes}, {group_.nest.kept.size(), width}}, width,
                              in_tile);
    });
  }

 private:
  [[nodiscard]] cpu::States states_from(std::byte* data, const cpu::ReduceKernels& kernels) const {
    return {data, group_.nest.kept.size() * kernels.traits.slot_bytes};
  }

  template <class Use>
  void each_slot(const RecipeStates& tile, std::int64_t group, const Use& use) const {
    const auto of = [&](const cpu::ReduceKernels& kernels, cpu::States whole, cpu::States own) {
      for (std::int64_t slot = 0; slot < kernels.traits.slots; ++slot) {
        use(kernels, whole, whole.data + slot * whole.pitch,
            own.data + group * group_.nest.record_bytes + slot * own.pitch);
      }
    };
    group_.recipe.pair_up(tile, states(), of);
  }

  const Group& group_;
  std::byte* data_;
};

}  // namespace tenfold::exec
