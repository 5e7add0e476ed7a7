// A table with a record for each group, into which the Listed kernels absorb elements.
#pragma once

#include <array>
#include <cstring>
#include <numeric>

#include "reduce/group/run.h"

namespace tenfold::exec {

// What a Listed kernel picks when it is to take a whole tile.
inline constexpr auto kEveryElement = [] {
  std::array<std::int64_t, plan::kLongLabelTile> numbers = {};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// A record holds a group's states for all the kept elements, slot by slot, and then maybe its size.
class RecordTable {
 public:
  RecordTable(const Group& group, std::byte* data)
      : group_(group),
        kept_(group_.nest.kept.size()),
        bytes_(group_.nest.record_bytes),
        data_(data) {}

  [[nodiscard]] TileStates states(std::int64_t number) const {
    return {{&group_.recipe, 1}, data_ + number * bytes_, kept_, 0};
  }
  [[nodiscard]] std::byte* first_size() const { return data_ + bytes_ - 8; }

  // `scratch` has room for a tile's states.
  void clear(Range groups, std::byte* scratch) const {
    std::byte* const first = data_ + groups.first * bytes_;
    std::memset(first, 0, static_cast<std::size_t>(bytes_));
    const TileStates empty = group_.states_at(scratch, kept_);
    group_.recipe.start(empty.only(), kept_, false);
    states(groups.first).copy_from(empty, kept_);
    group_.recipe.isa->pack.gather(first, {{groups.count - 1, 0}, {bytes_, 1}}, 1, first + bytes_);
  }

  // Copies the groups' states into a tile's, and adds their sizes to `sizes`.
  void load(Range groups, const TileStates& tile, std::int64_t* sizes) const {
    for (std::int64_t g = 0; group_.nest.counts_members && g < groups.count; ++g) {
      sizes[g] += integer_at(first_size() + (groups.first + g) * bytes_, 0);
    }
    tile.pair_with(states(groups.first), [&](const auto& kernels, auto into, auto from) {
      const std::int64_t width = kernels.traits.slot_bytes;
      for (std::int64_t slot = 0; slot < kernels.traits.slots; ++slot) {
        group_.recipe.isa->pack.gather(from.data + slot * from.pitch,
                                       {{groups.count, bytes_}, {kept_, width}}, width,
                                       into.data + slot * into.pitch);
      }
    });
  }

 private:
  const Group& group_;
  std::int64_t kept_;
  std::int64_t bytes_;  // of a record
  std::byte* data_;
};

}  // namespace tenfold::exec
