// The states of all the members of a pass, for some neighbouring outputs.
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

struct MemberStates {
  cpu::States own;
  cpu::States tally;

  [[nodiscard]] MemberStates at(std::int64_t lane, const Member& member) const {
    return {advanced(own, lane, member.kernels->traits),
            member.tally != nullptr ? advanced(tally, lane, member.tally->traits) : tally};
  }
};

// Each member's slots follow those of the one before, and its tally's follow its own.
class TileStates {
 public:
  // Padded, and so fit for kernels to write to.
  TileStates(std::span<const Member> members, std::byte* data, std::int64_t lanes)
      : members_(members), data_(data), lanes_(lanes) {}

  // Dense states of `lanes` outputs, from the `first` on.
  TileStates(std::span<const Member> members, std::byte* data, std::int64_t lanes,
             std::int64_t first)
      : members_(members), data_(data), lanes_(lanes), first_(first), padded_(false) {}

  // Calls use(member, its states) for each in turn.
  template <class Use>
  void for_each(const Use& use) const {
    std::byte* next = data_;
    for (const Member& member : members_) use(member, take(member, next));
  }

  [[nodiscard]] MemberStates of(std::size_t index) const {
    std::byte* next = data_;
    for (std::size_t i = 0; i < index; ++i) take(members_[i], next);
    return take(members_[index], next);
  }

  // Calls use(kernels, states here, states there) for each member and each tally.
  template <class Use>
  void pair_with(const TileStates& other, const Use& use) const {
    std::byte* next = other.data_;
    for_each([&](const Member& member, const MemberStates& here) {
      const MemberStates there = other.take(member, next);
      use(*member.kernels, here.own, there.own);
      if (member.tally != nullptr) use(*member.tally, here.tally, there.tally);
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

  MemberStates take(const Member& member, std::byte*& next) const {
    const cpu::States own = take(member.kernels->traits, next);
    return {own, member.tally != nullptr ? take(member.tally->traits, next) : cpu::States{}};
  }

  std::span<const Member> members_;
  std::byte* data_;
  std::int64_t lanes_;
  std::int64_t first_ = 0;
  bool padded_ = true;
};

}  // namespace tenfold::exec
