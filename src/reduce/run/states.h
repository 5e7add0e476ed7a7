// The states of all the recipes of a pass, for some neighbouring outputs.
#pragma once

#include <cstring>
#include <span>

#include "core/arithmetic.h"
#include "engine/tuning.h"
#include "reduce/run/recipe.h"

namespace tenfold::exec {

// The distance between the slots of `lanes` states. It leaves room for whole vectors past the last
// lane, which also keeps the slots of a state out of a single cache set.
inline std::int64_t padded_pitch(std::int64_t lanes, const ReduceTraits& traits) {
  static_assert(kCacheLine + cpu::kSpareBytes <= plan::kSlotPaddingBytes);
  return round_up(lanes * traits.slot_bytes, kCacheLine) + cpu::kSpareBytes;
}

// How many of the first slots mean something. Digits do only if some sum has spilled.
inline std::int64_t slots_in_use(cpu::States states, std::int64_t count,
                                 const ReduceTraits& traits) {
  std::int64_t flags = 0;
  for (std::int64_t sum = 0; sum < exact_sums_in(traits); ++sum) {
    for (std::int64_t i = 0; i < count; ++i)
      flags |= integer_at(states.data + flag_slot(sum) * states.pitch, i);
  }
  return flags != 0 ? traits.slots : traits.stored_slots();
}

inline void copy_states(cpu::States from, cpu::States to, std::int64_t count,
                        const ReduceTraits& traits) {
  for (std::int64_t slot = slots_in_use(from, count, traits); slot-- > 0;) {
    std::memcpy(to.data + slot * to.pitch, from.data + slot * from.pitch,
                static_cast<std::size_t>(count * traits.slot_bytes));
  }
}

// Each recipe's slots follow those of the one before, and its tally's follow its own.
class TileStates {
 public:
  // These are padded, so that kernels, which write whole vectors, may write to them.
  TileStates(std::span<const Recipe> recipes, std::byte* data, std::int64_t lanes)
      : recipes_(recipes), data_(data), lanes_(lanes) {}

  // These are not. There is room for `lanes` outputs, and this begins at the `first` of them.
  TileStates(std::span<const Recipe> recipes, std::byte* data, std::int64_t lanes,
             std::int64_t first)
      : recipes_(recipes), data_(data), lanes_(lanes), first_(first), padded_(false) {}

  // Calls use(recipe, its states) for each in turn.
  template <class Use>
  void for_each(const Use& use) const {
    std::byte* next = data_;
    for (const Recipe& recipe : recipes_) use(recipe, take(recipe, next));
  }

  // For those that have one recipe.
  [[nodiscard]] RecipeStates only() const {
    std::byte* next = data_;
    return take(recipes_[0], next);
  }

  // Calls use(kernels, states here, states there) for each recipe and each tally.
  template <class Use>
  void pair_with(const TileStates& other, const Use& use) const {
    std::byte* next = other.data_;
    for_each([&](const Recipe& recipe, const RecipeStates& here) {
      recipe.pair_up(here, other.take(recipe, next), use);
    });
  }

  void copy_from(const TileStates& from, std::int64_t count) const {
    pair_with(from, [&](const cpu::ReduceKernels& kernels, cpu::States here, cpu::States there) {
      copy_states(there, here, count, kernels.traits);
    });
  }

  void merge(const TileStates& later, std::int64_t count) const {
    pair_with(later, [&](const cpu::ReduceKernels& kernels, cpu::States here, cpu::States there) {
      kernels.merge(here, there, count, 0);
    });
  }

 private:
  cpu::States take(const ReduceTraits& traits, std::byte*& next) const {
    const cpu::States states = {
        next, padded_ ? padded_pitch(lanes_, traits) : lanes_ * traits.slot_bytes};
    next += traits.slots * states.pitch;
    return advanced(states, first_, traits);
  }

  RecipeStates take(const Recipe& recipe, std::byte*& next) const {
    const cpu::States own = take(recipe.kernels->traits, next);
    return {own, recipe.tally != nullptr ? take(recipe.tally->traits, next) : cpu::States{}};
  }

  std::span<const Recipe> recipes_;
  std::byte* data_;
  std::int64_t lanes_;
  std::int64_t first_ = 0;
  bool padded_ = true;
};

}  // namespace tenfold::exec
