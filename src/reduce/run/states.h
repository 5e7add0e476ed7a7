// The states of all the recipes of a pass, for some neighbouring outputs.
#pragma once

#include <cstring>
#include <span>

#include "core/arithmetic.h"
#include "engine/tuning.h"
#include "reduce/run/run.h"

namespace tenfold::exec {

inline cpu::States advanced(cpu::States states, std::int64_t lanes, const ReduceTraits& traits) {
  return {states.data + lanes * traits.slot_bytes, states.pitch};
}

// Room for whole vectors past the last lane, which also keeps a state's slots out of one cache set.
inline std::int64_t padded_pitch(std::int64_t lanes, const ReduceTraits& traits) {
  static_assert(kCacheLine + cpu::kSpareBytes <= plan::kSlotPaddingBytes);
  return round_up(lanes * traits.slot_bytes, kCacheLine) + cpu::kSpareBytes;
}

inline void copy_states(cpu::States from, cpu::States to, std::int64_t count,
                        const ReduceTraits& traits) {
  for (std::int64_t slot = 0; slot < traits.slots; ++slot) {
    std::memcpy(to.data + slot * to.pitch, from.data + slot * from.pitch,
                static_cast<std::size_t>(count * traits.slot_bytes));
  }
}

struct RecipeStates {
  cpu::States own;
  cpu::States tally;

  [[nodiscard]] RecipeStates at(std::int64_t lane, const Recipe& recipe) const {
    return {advanced(own, lane, recipe.kernels->traits),
            recipe.tally != nullptr ? advanced(tally, lane, recipe.tally->traits) : tally};
  }
};

// Each recipe's slots follow those of the one before, and its tally's follow its own.
class TileStates {
 public:
  // Padded, and so fit for kernels to write to.
  TileStates(std::span<const Recipe> recipes, std::byte* data, std::int64_t lanes)
      : recipes_(recipes), data_(data), lanes_(lanes) {}

  // Dense states of `lanes` outputs, from the `first` on.
  TileStates(std::span<const Recipe> recipes, std::byte* data, std::int64_t lanes,
             std::int64_t first)
      : recipes_(recipes), data_(data), lanes_(lanes), first_(first), padded_(false) {}

  // Calls use(recipe, its states) for each in turn.
  template <class Use>
  void for_each(const Use& use) const {
    std::byte* next = data_;
    for (const Recipe& recipe : recipes_) use(recipe, take(recipe, next));
  }

  [[nodiscard]] RecipeStates of(std::size_t index) const {
    std::byte* next = data_;
    for (std::size_t i = 0; i < index; ++i) take(recipes_[i], next);
    return take(recipes_[index], next);
  }

  // Calls use(kernels, states here, states there) for each recipe and each tally.
  template <class Use>
  void pair_with(const TileStates& other, const Use& use) const {
    std::byte* next = other.data_;
    for_each([&](const Recipe& recipe, const RecipeStates& here) {
      const RecipeStates there = other.take(recipe, next);
      use(*recipe.kernels, here.own, there.own);
      if (recipe.tally != nullptr) use(*recipe.tally, here.tally, there.tally);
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
