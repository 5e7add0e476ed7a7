#include "reduce/accumulator/run_store.h"

#include <algorithm>
#include <cstring>

#include "engine/transfer.h"
#include "index/run_indices.h"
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

void add_counts(std::int64_t* counts, const Stretch& where, const std::byte* tally,
                std::int64_t otherwise) {
  for (std::int64_t i = 0; i < where.positions.count; ++i) {
    std::int64_t kept = otherwise;
    if (tally != nullptr) std::memcpy(&kept, tally + 8 * i, 8);
    counts[where.origin + where.positions[i]] += kept;
  }
}

// Keyed states have a rank and a key. They are copied, as several results may share them.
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

void merge_into_store(const cpu::Kernels& isa, const cpu::ReduceKernels& kernels, RecipeStates from,
                      std::int64_t reduced, const KeyMap& keys, const plan::OutputLoops& order,
                      plan::OutputRange outputs, const Store& store) {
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
    if (store.counts != nullptr) {
      add_counts(store.counts, where,
                 from.tally.data != nullptr ? from.tally.data + 8 * done : nullptr, reduced);
    }
    where.positions.stride *= width;
    for (std::int64_t i = 0; where.positions.listed != nullptr && i < count; ++i) {
      listed[static_cast<std::size_t>(i)] *= width;
    }
    const cpu::Grid grid = one_row(where.positions);
    const cpu::States stored = advanced(store.states->states(), where.origin, traits);
    for (std::int64_t slot = 0; slot < traits.stored_slots(); ++slot) {
      isa.pack.gather(stored.data + slot * stored.pitch, grid, width,
                      copy.data + slot * copy.pitch);
    }
    kernels.merge(copy, placed.of(advanced(from.own, done, traits), count, traits, keys), count,
                  keys.negated ? -keys.offset : keys.offset);
    store.states->take_digits(copy, stored, where.positions);
    for (std::int64_t slot = 0; slot < traits.stored_slots(); ++slot) {
      isa.pack.scatter(copy.data + slot * copy.pitch, width, stored.data + slot * stored.pitch,
                       grid);
    }
  }
}

void StoreMerger::take(const TileStates& states, plan::OutputRange outputs) {
  for (std::size_t i = 0; i < outlets_.size(); ++i) {
    const std::size_t recipe = outlets_[i].recipe - first_recipe_;
    if (recipe >= pass_.recipes.size()) continue;
    merge_into_store(pass_.isa, *outlets_[i].kernels, states.of(recipe), pass_.nest.reduced, keys_,
                     outlets_[i].order, outputs, stores_[i]);
  }
}

bool write_stored(const cpu::Kernels& isa, const Recipe& recipe, const Outlet& outlet,
                  const Store& store, std::int64_t reduced, std::byte* out) {
  const runtime::DefaultFloatMode mode;
  const cpu::ReduceKernels& kernels = *outlet.kernels;
  const std::int64_t outputs = outlet.order.loops.size();
  LocalCopy local(kernels.traits);
  for (std::int64_t done = 0; done < outputs; done += local.lanes()) {
    const std::int64_t count = std::min(local.lanes(), outputs - done);
    Finished finished = {advanced(store.states->states(), done, kernels.traits), reduced, nullptr};
    if (store.counts != nullptr)
      finished.counts = reinterpret_cast<std::byte*>(store.counts + done);
    if (recipe.has_initial) {
      kernels.start(local.states(), count, recipe.initial.data());
      kernels.merge(local.states(), finished.states, count, 0);
      finished.states = local.states();
    }
    if (!write_results(isa, outlet, finished, {done, count}, out)) return false;
  }
  return true;
}

}  // namespace tenfold::exec
