#include "reduce/accumulator/run_store.h"

#include <algorithm>
#include <functional>

#include "engine/transfer.h"
#include "index/run_indices.h"
#include "reduce/run/output.h"
#include "reduce/run/states.h"
#include "runtime/float_mode.h"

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

// `order` counts in states.
void merge_into_store(const cpu::Kernels& isa, const cpu::ReduceKernels& kernels,
                      const Finished& from, const KeyMap& keys, const plan::OutputLoops& order,
                      Range outputs, Store& store) {
  const bool counts = !store.counts.empty() && (from.counts != nullptr || from.reduced > 0);
  const ReduceTraits& traits = kernels.traits;
  const std::int64_t width = traits.slot_bytes;
  LocalCopy local(traits);
  PlacedStates placed;
  const cpu::States copy = local.states();
  std::array<std::int64_t, kMostLanes> listed;
  for (std::int64_t done = 0; done < outputs.count; done += local.lanes()) {
    const std::int64_t count = std::min(local.lanes(), outputs.count - done);
    Stretch where = stretch_of(order.loops, 0, outputs.first + done, count, listed.data());
    where.origin += order.origin;
    for (std::int64_t i = 0; counts && i < count; ++i) {
      store.counts[static_cast<std::size_t>(where.origin + where.positions[i])] +=
          from.counts != nullptr ? integer_at(from.counts, done + i) : from.reduced;
    }
    where.positions.stride *= width;
    for (std::int64_t i = 0; where.positions.listed != nullptr && i < count; ++i) {
      listed[static_cast<std::size_t>(i)] *= width;
    }
    const cpu::Grid grid = one_row(where.positions);
    const cpu::States stored = advanced(store.states.states(), where.origin, traits);
    for (std::int64_t slot = 0; slot < traits.stored_slots(); ++slot) {
      isa.pack.gather(stored.data + slot * stored.pitch, grid, width,
                      copy.data + slot * copy.pitch);
    }
    kernels.merge(copy, placed.of(advanced(from.states, done, traits), count, traits, keys), count,
                  keys.negated ? -keys.offset : keys.offset);
    store.states.take_digits(copy, stored, where.positions);
    for (std::int64_t slot = 0; slot < traits.stored_slots(); ++slot) {
      isa.pack.scatter(copy.data + slot * copy.pitch, width, stored.data + slot * stored.pitch,
                       grid);
    }
  }
}

}  // namespace

void StoreMerger::take(const Pass& pass, std::size_t outlet, const Finished& finished,
                       Range outputs) {
  const Outlet& own = pass.outlets[outlet];
  merge_into_store(pass.isa, *own.kernels, finished, keys_, own.order, outputs, stores_[outlet]);
}

GroupMerger::GroupMerger(const Group& group, Store& store, const KeyMap& keys)
    : group_(group), store_(store), keys_(keys) {
  order_.origin = 0;
  order_.loops.push({group.nest.group_cut.total, {group.nest.group_stride}});
  for (const plan::Loop<1>& loop : group.outlet.order.loops) order_.loops.push_merging(loop);
}

void GroupMerger::take(GroupTile tile, const RecipeStates& states, const std::int64_t* sizes) {
  const std::int64_t kept = group_.nest.kept.size();
  const auto merge = [&](std::int64_t g, std::int64_t lanes, std::int64_t size) {
    const RecipeStates from = group_.recipe.from_lane(states, g * tile.kept.count);
    merge_into_store(*group_.isa, *group_.outlet.kernels, {from.own, size, from.tally.data}, keys_,
                     order_, {(tile.groups.first + g) * kept + tile.kept.first, lanes}, store_);
  };
  // Whole groups follow one another in the store, so they merge at once. If the piece has no tally,
  // each of their outputs has kept all of its group's members.
  const bool whole_groups = tile.kept.count == kept;
  const bool counts_sizes = whole_groups && !store_.counts.empty() && states.tally.data == nullptr;
  if (whole_groups) merge(0, tile.lanes(), 0);
  for (std::int64_t g = 0; g < tile.groups.count; ++g) {
    const std::int64_t number = tile.groups.first + g;
    if (tile.kept.first == 0) store_.sizes[static_cast<std::size_t>(number)] += sizes[g];
    for (std::int64_t k = 0; counts_sizes && k < kept; ++k) {
      store_.counts[static_cast<std::size_t>(number * kept + k)] += sizes[g];
    }
    if (!whole_groups && sizes[g] > 0) merge(g, tile.kept.count, sizes[g]);
  }
}

void merge_stores(const cpu::Kernels& isa, const Store& from, std::int64_t key_shift, Store& into) {
  const runtime::DefaultFloatMode mode;
  const cpu::ReduceKernels& kernels = into.states.kernels();
  const std::int64_t count = into.states.count();
  if (into.states.can_spill()) {
    plan::OutputLoops order = {0, {}};
    order.loops.push({count, {1}});
    merge_into_store(isa, kernels, {from.states.states(), 0, nullptr}, {}, order, {0, count}, into);
  } else {
    kernels.merge(into.states.states(), from.states.states(), count, key_shift);
  }
  std::ranges::transform(into.counts, from.counts, into.counts.begin(), std::plus());
  std::ranges::transform(into.sizes, from.sizes, into.sizes.begin(), std::plus());
}

bool write_stored(const cpu::Kernels& isa, const Recipe& recipe, const Outlet& outlet,
                  const Store& store, std::int64_t reduced, std::byte* out) {
  const runtime::DefaultFloatMode mode;
  const cpu::ReduceKernels& kernels = *outlet.kernels;
  const std::int64_t outputs = outlet.order.loops.size();
  LocalCopy local(kernels.traits);
  for (std::int64_t done = 0; done < outputs; done += local.lanes()) {
    const std::int64_t count = std::min(local.lanes(), outputs - done);
    Finished finished = {advanced(store.states.states(), done, kernels.traits), reduced, nullptr};
    if (!store.counts.empty())
      finished.counts = reinterpret_cast<const std::byte*>(store.counts.data() + done);
    if (recipe.has_initial) {
      kernels.start(local.states(), count, recipe.initial.data());
      kernels.merge(local.states(), finished.states, count, 0);
      finished.states = local.states();
    }
    if (!write_results(isa, outlet, finished, {done, count}, out)) return false;
  }
  return true;
}

GroupOutcome write_stored_groups(const GroupRecipe& group, const Store& store, std::byte* out,
                                 std::int64_t group_stride) {
  const runtime::DefaultFloatMode mode;
  // The writer only reads a tally, and not at all if it is keyed, as that has done its work by now.
  auto* const counts = reinterpret_cast<std::byte*>(const_cast<std::int64_t*>(store.counts.data()));
  const cpu::States own = store.states.states();
  GroupWriter writer(group, out, group_stride);
  writer.take({{0, std::ssize(store.sizes)}, {0, group.outlet.order.loops.size()}},
              {own, store.counts.empty() ? own : cpu::States{counts, 0}}, store.sizes.data());
  return writer.outcome();
}

}  // namespace tenfold::exec
