#include "reduce/accumulator/run_store.h"

#include <algorithm>
#include <functional>

#include "engine/transfer.h"
#include "index/run_indices.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kMostLanes = 256;

// Kernels write whole vectors, so they work on a copy and not among other tiles' states.
class LocalCopy {
 public:
  explicit LocalCopy(const ReduceTraits& traits)
      : lanes_(std::min(kMostLanes, round_down(kBytes / traits.state_bytes(),
                                               cpu::kSpareBytes / traits.slot_bytes))),
        pitch_(lanes_ * traits.slot_bytes) {}

  [[nodiscard]] std::int64_t lanes() const { return lanes_; }
  cpu::States states() { return {buffer_.data(), pitch_}; }

 private:
  static constexpr std::int64_t kBytes = 8 << 10;

  std::int64_t lanes_;
  std::int64_t pitch_;
  Buffer<kBytes> buffer_;
};

// Moves the keys of a piece that is not consecutive to their places in the whole. That is done on a
// copy of the states, as several results may share them.
class PlacedStates {
 public:
  cpu::States of(cpu::States from, std::int64_t count, const ReduceTraits& traits,
                 const KeyMap& map) {
    const bool consecutive =
        map.places.rank() == 0 || (map.places.rank() == 1 && map.places[0].stride[0] == 1);
    if (!traits.keyed || consecutive) return from;
    const cpu::States copy = {reinterpret_cast<std::byte*>(slots_.data()), 8 * kPitch};
    copy_states(from, copy, count, traits);
    const std::span keys(&slots_[kPitch], static_cast<std::size_t>(count));
    for (std::int64_t& key : keys) key = std::abs(key) >= kMaxKey ? cpu::kMissing : std::abs(key);
    unravel(map.places, keys);
    for (std::int64_t& key : keys) key = key == cpu::kMissing ? kNoKey : (map.negated ? -key : key);
    return copy;
  }

 private:
  static constexpr std::int64_t kPitch = kMostLanes + cpu::kSpareBytes / 8;

  std::array<std::int64_t, 2 * kPitch> slots_;
};

}  // namespace

void Store::take(const Finished& tile, std::int64_t reduced, const KeyMap& keys,
                 const plan::OutputLoops& order, Range outputs) {
  const bool counting = !counts.empty() && (tile.counts != nullptr || reduced > 0);
  const ReduceTraits& traits = tile.recipe.kernels->traits;
  const std::int64_t width = traits.slot_bytes;
  LocalCopy local(traits);
  PlacedStates placed;
  const cpu::States copy = local.states();
  std::array<std::int64_t, kMostLanes> listed;
  for (const auto [first, count] : outputs.pieces(local.lanes())) {
    const Finished added = tile.from_lane(first - outputs.first);
    Stretch where = stretch_of(order.loops, 0, first, count, listed.data());
    where.origin += order.origin;
    for (std::int64_t i = 0; counting && i < count; ++i) {
      counts[static_cast<std::size_t>(where.origin + where.positions[i])] +=
          added.counts != nullptr ? integer_at(added.counts, i) : reduced;
    }
    where.positions.stride *= width;
    for (std::int64_t i = 0; where.positions.listed != nullptr && i < count; ++i) {
      listed[static_cast<std::size_t>(i)] *= width;
    }
    const cpu::Grid grid = one_row(where.positions);
    const cpu::States stored = advanced(states.states(), where.origin, traits);
    for (std::int64_t slot = 0; slot < traits.stored_slots(); ++slot) {
      recipe.isa->pack.gather(stored.data + slot * stored.pitch, grid, width,
                              copy.data + slot * copy.pitch);
    }
    tile.recipe.kernels->merge(copy, placed.of(added.states, count, traits, keys), count,
                               keys.negated ? -keys.offset : keys.offset);
    states.take_digits(copy, stored, where.positions);
    for (std::int64_t slot = 0; slot < traits.stored_slots(); ++slot) {
      recipe.isa->pack.scatter(copy.data + slot * copy.pitch, width,
                               stored.data + slot * stored.pitch, grid);
    }
  }
}

void Store::take_groups(const Finished& tile, const std::int64_t* members, const KeyMap& keys,
                        const plan::OutputLoops& order, GroupTile outputs) {
  const std::int64_t kept = states.count() / std::ssize(sizes);
  // Whole groups follow one another in the store, so they merge at once. If the piece has no tally,
  // each of their outputs has kept all of its group's members.
  const bool whole_groups = outputs.kept.count == kept;
  const bool counts_members = whole_groups && !counts.empty() && tile.counts == nullptr;
  if (whole_groups) take(tile, 0, keys, order, {outputs.groups.first * kept, outputs.lanes()});
  for (std::int64_t g = 0; g < outputs.groups.count; ++g) {
    const std::int64_t number = outputs.groups.first + g;
    if (outputs.kept.first == 0) sizes[static_cast<std::size_t>(number)] += members[g];
    for (std::int64_t k = 0; counts_members && k < kept; ++k) {
      counts[static_cast<std::size_t>(number * kept + k)] += members[g];
    }
    if (whole_groups || members[g] == 0) continue;
    take(tile.from_lane(g * outputs.kept.count), members[g], keys, order,
         {number * kept + outputs.kept.first, outputs.kept.count});
  }
}

void Store::merge(const Store& other, std::int64_t key_shift) {
  if (states.can_spill()) {
    plan::OutputLoops order = {0, {}};
    order.loops.push({states.count(), {1}});
    take({recipe, {other.states.states(), {}}}, 0, {}, order, {0, states.count()});
  } else {
    recipe.kernels->merge(states.states(), other.states.states(), states.count(), key_shift);
  }
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
  std::ranges::transform(sizes, other.sizes, sizes.begin(), std::plus());
}

Finished Store::finished() const {
  Finished all(recipe, {states.states(), {}});
  if (recipe.counts()) all.counts = reinterpret_cast<const std::byte*>(counts.data());
  return all;
}

bool Store::write(const Outlet& into, const plan::OutputLoops& order, std::byte* out) const {
  LocalCopy local(recipe.kernels->traits);
  for (const Range outputs : Range{0, states.count()}.pieces(local.lanes())) {
    Finished own = finished().from_lane(outputs.first);
    if (recipe.has_initial) {
      recipe.kernels->start(local.states(), outputs.count, recipe.initial.data());
      recipe.kernels->merge(local.states(), own.states, outputs.count, 0);
      own.states = local.states();
    }
    if (!write_results(into, order, own, outputs, out)) return false;
  }
  return true;
}

}  // namespace tenfold::exec
