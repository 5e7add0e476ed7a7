// A policy's states in memory: one array per slot.
#pragma once

#include <array>

#include "reduce/kernels/forms/policy.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Copies the same number of bytes from each slot. It serves every policy, to keep the code small.
inline HWY_NOINLINE void copy_slots(States from, States to, std::int64_t slots,
                                    std::int64_t bytes) {
  with_copier(bytes, [=](auto copy) TENFOLD_INLINED {
    for (std::int64_t i = 0; i < slots; ++i)
      copy(from.data + i * from.pitch, to.data + i * to.pitch);
  });
}

// The states of some neighbouring outputs.
template <class P>
struct StateRef {
  std::byte* data;
  std::int64_t pitch;
  bool empty;  // nothing has been stored here yet

  [[nodiscard]] HWY_INLINE StateRef at(std::int64_t lane) const {
    return {data + lane * kBytes<typename P::Slot>, pitch, empty};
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

  // `lanes` is a constant where that matters for speed.
  template <class Count>
  HWY_INLINE void copy_from(const StateRef& from, Count lanes) const {
    if constexpr (std::is_integral_v<Count>) {
      copy_slots({from.data, from.pitch}, {data, pitch}, P::kSlots,
                 lanes * kBytes<typename P::Slot>);
    } else {
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < P::kSlots; ++i)
        std::memcpy(slot(i), from.slot(i), Count() * sizeof(typename P::Slot));
    }
    if constexpr (P::kSpillSlots > 0) {
      for (std::int64_t lane = 0; lane < lanes; ++lane) P::copy_spilled(from.at(lane), at(lane));
    }
  }
};

// Room for a few states on the stack.
template <class P, std::size_t kCount>
struct LocalStates {
  static constexpr std::size_t kPitch = kCount * sizeof(typename P::Slot);
  [[nodiscard]] HWY_INLINE StateRef<P> ref(bool empty) { return {bytes.data(), kPitch, empty}; }

  alignas(HWY_MAX_BYTES) std::array<std::byte, (P::kSlots + P::kSpillSlots) * kPitch> bytes;
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
