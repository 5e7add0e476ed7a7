// A policy's states in memory: one array per slot.
#pragma once

#include <array>

#include "reduce/kernels/forms/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// The code that serves every policy has this much room for a few states.
inline constexpr std::int64_t kLocalStateBytes = 3072;

// The states of some neighbouring outputs.
template <class P>
struct StateRef {
  std::byte* data;
  std::int64_t pitch;
  bool empty;  // nothing has been stored here yet

  HWY_INLINE StateRef(States states, bool is_empty)
      : data(states.data), pitch(states.pitch), empty(is_empty) {}

  [[nodiscard]] HWY_INLINE StateRef at(std::int64_t lane) const {
    return {{data + lane * kBytes<typename P::Slot>, pitch}, empty};
  }

  [[nodiscard]] HWY_INLINE std::byte* slot(std::size_t index) const {
    return data + static_cast<std::int64_t>(index) * pitch;
  }

  template <class D>
  [[nodiscard]] HWY_INLINE Vectors<D, P::kSlots> get(D d) const {
    return array_from<P::kSlots>([&](std::size_t i) TENFOLD_INLINED { return load(d, slot(i)); });
  }

  template <class D>
  [[nodiscard]] HWY_INLINE Vectors<D, P::kSlots> so_far(D d) const {
    return empty ? P::identity(d) : get(d);
  }

  template <class V>
  HWY_INLINE void set(const std::array<V, P::kSlots>& state) const {
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < P::kSlots; ++i) store(state[i], slot(i));
  }

  template <class D>
  HWY_INLINE void add(D d, const Vectors<D, P::kSlots>& state) const {
    if (empty) return set(state);
    set(P::merge(d, get(d), state));
  }

  // Adds other states, with their keys moved. Only the first `lanes` of them mean anything.
  template <class D>
  HWY_INLINE void absorb(D d, const StateRef& from, [[maybe_unused]] std::int64_t lanes,
                         [[maybe_unused]] std::int64_t key) const {
    if constexpr (P::kSpillSlots > 0) {
      P::absorb(d, *this, from, lanes);
    } else if constexpr (P::kKeyed) {
      add(d, P::shift(d, from.get(d), key));
    } else {
      add(d, from.get(d));
    }
  }

  HWY_INLINE void copy_one_from(const StateRef& from) const {
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < P::kSlots; ++i)
      std::memcpy(slot(i), from.slot(i), sizeof(typename P::Slot));
    if constexpr (P::kSpillSlots > 0) P::copy_spilled({from.data, from.pitch}, {data, pitch}, 1);
  }
};

template <class P>
inline constexpr std::int64_t kStateBytes = (P::kSlots + P::kSpillSlots) * sizeof(typename P::Slot);

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
