// What a reduction has to say about itself. The loops in forms.h do the rest.
//
//   Input, Lane       the element type in memory, and the lane type that it is loaded as
//   Slot, kSlots      a state is kSlots values of type Slot
//   identity(d)       the state of no elements
//   absorb(block, into)  sums up a block (see blocks.h) and merges that into a StateRef
//   merge(d, a, b)    the state of a's elements followed by b's
//   seed(d, value)    optional: the state of an `initial` value
//   shift(d, state, key)  optional: moves the keys that a state holds
//
// A finisher turns states into results, so that sum and mean can share one policy's loops:
//
//   Result            the element type that it writes
//   finish(d, state, count, out)
#pragma once

#include <array>

#include "cpu/reduce/kernels.h"
#include "cpu/simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class InputType, class LaneType, class SlotType, std::size_t kSlotCount>
struct Policy {
  using Input = InputType;
  using Lane = LaneType;
  using Slot = SlotType;
  static constexpr std::size_t kSlots = kSlotCount;
  static_assert(kSlots <= kMaxSlots && sizeof(Slot) <= 8);

  template <class D>
  using State = std::array<hn::Vec<D>, kSlots>;

  // The Row form works as if vectors were 128 bytes wide, whatever the hardware has.
  static constexpr std::int64_t kRowLanes = 128 / kBytes<Lane>;
  static constexpr std::int64_t kRowBlock = 8192 / kBytes<Input>;
  static constexpr bool kSequential = false;
  static constexpr bool kKeyed = false;
};

// The states of some neighbouring outputs.
template <class P>
struct StateRef {
  std::byte* data;
  std::int64_t pitch;
  bool empty;  // nothing has been stored here yet

  [[nodiscard]] HWY_INLINE StateRef at(std::int64_t lane) const {
    return {data + lane * kBytes<typename P::Slot>, pitch, empty};
  }

  template <class D>
  [[nodiscard]] HWY_INLINE typename P::template State<D> get(D d) const {
    return get(d, std::make_index_sequence<P::kSlots>());
  }

  template <class V>
  HWY_INLINE void set(const std::array<V, P::kSlots>& state) const {
    set(state, std::make_index_sequence<P::kSlots>());
  }

  template <class D>
  HWY_INLINE void add(D d, const typename P::template State<D>& state) const {
    if (empty) return set(state);
    set(P::merge(d, get(d), state));
  }

 private:
  template <class D, std::size_t... kSlot>
  [[nodiscard]] HWY_INLINE typename P::template State<D> get(D d,
                                                             std::index_sequence<kSlot...>) const {
    return {load(d, data + std::int64_t{kSlot} * pitch)...};
  }

  template <class State, std::size_t... kSlot>
  HWY_INLINE void set(const State& state, std::index_sequence<kSlot...>) const {
    (store(state[kSlot], data + std::int64_t{kSlot} * pitch), ...);
  }
};

// Ways for Block::reduce to combine lanes.
struct Plus {
  template <class D>
  static HWY_INLINE hn::Vec<D> identity(D d) {
    return hn::Zero(d);
  }
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Add(a, b);
  }
};

struct Times {
  template <class D>
  static HWY_INLINE hn::Vec<D> identity(D d) {
    return hn::Set(d, 1);
  }
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Mul(a, b);
  }
};

// For integer lanes only: Highway's Max treats NaN differently on each instruction set.
struct Greatest {
  template <class D>
  static HWY_INLINE hn::Vec<D> identity(D d) {
    return hn::Set(d, hwy::LimitsMin<hn::TFromD<D>>());
  }
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Max(a, b);
  }
};

// Writes the only slot as it is.
template <class T>
struct Plain {
  using Result = T;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, std::int64_t, std::byte* out) {
    store(state[0], out);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
