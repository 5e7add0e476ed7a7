// What a reduction has to say about itself. row_form.h and column_form.h do the rest.
//
// A block of elements is summed up in a draft: cheap, in registers, and good for only so many
// elements. The draft is then committed to a state, which is good for any number.
//
//   Input, Lane            the element type in memory, and the lane type that it is loaded as
//   Slot, kSlots           a state is kSlots values of type Slot
//   kRowBlock, kColumnBlock  the most elements in one draft
//   identity(d)            the state of no elements
//   merge(d, a, b)         the state of a's elements followed by b's
//   begin(x, into), step(draft, x, row)  a draft down columns, a row at a time
//   summarize(block, into)  a draft along rows
//   commit(draft, block, into)  merges it into a StateRef; it may read the block again
//   seed(d, value)         optional: the state of an `initial` value
//   shift(d, state, key)   if kKeyed: moves the key that a state holds
//
// Most policies get begin, step and summarize from Folding. A finisher turns states into results,
// so that sum and mean can share one policy's loops:
//
//   Result                 the element type that it writes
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

  using RowLane = Lane;
  // The Row form works as if vectors were 64 bytes wide, whatever the hardware has.
  static constexpr std::int64_t kRowLanes = 64 / kBytes<Lane>;
  static constexpr std::int64_t kRowBlock = 8192 / kBytes<Input>;
  static constexpr std::int64_t kColumnBlock = kMaxColumnRows;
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

  HWY_INLINE void copy_from(const StateRef& from, std::int64_t lanes) const {
    for (std::int64_t slot = 0; slot < std::int64_t{P::kSlots}; ++slot) {
      std::memcpy(data + slot * pitch, from.data + slot * from.pitch,
                  static_cast<std::size_t>(lanes) * sizeof(typename P::Slot));
    }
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

// Room for a few states on the stack.
template <class P, std::size_t kCount>
struct LocalStates {
  static constexpr std::size_t kPitch = kCount * sizeof(typename P::Slot);
  [[nodiscard]] HWY_INLINE StateRef<P> ref(bool empty) { return {bytes.data(), kPitch, empty}; }

  alignas(HWY_MAX_BYTES) std::array<std::byte, P::kSlots * kPitch> bytes;
};

template <class P, class D, class State>
HWY_INLINE State shifted([[maybe_unused]] D d, const State& state,
                         [[maybe_unused]] std::int64_t key) {
  if constexpr (P::kKeyed) {
    return P::shift(d, state, key);
  } else {
    return state;
  }
}

// Ways to combine lanes.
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

// The element itself, as a term.
struct Value {
  template <class V>
  HWY_INLINE V operator()(V x) const {
    return x;
  }
};

// Monoid::combine for an inner loop. AMD cores widen floats on their adders and leave the
// multipliers idle, so a plain sum adds there: x * 1 + total has the bits of x + total, fused or
// not.
template <class Monoid, class Term, class V>
HWY_INLINE V combine_streamed(V total, V x) {
  if constexpr (HWY_TARGET == HWY_AVX2 && std::is_same_v<Monoid, Plus> &&
                std::is_same_v<Term, Value> && std::is_floating_point_v<hn::TFromV<V>>) {
    return hn::MulAdd(x, hn::Set(hn::DFromV<V>(), 1), total);
  } else {
    return Monoid::combine(total, x);
  }
}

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

// Drafts that combine one or more terms of each element, in any grouping.
template <class Monoid, class... Terms>
struct Folding {
  template <class X, class Into>
  static HWY_INLINE auto begin(X x, Into) {
    return std::array{Terms()(x)...};
  }
  template <class Draft, class X>
  static HWY_INLINE Draft step(const Draft& draft, X x, std::int64_t /*row*/) {
    std::size_t term = 0;
    return {combine_streamed<Monoid, Terms>(draft[term++], Terms()(x))...};
  }
  template <class Block, class Into>
  static HWY_INLINE auto summarize(const Block& block, Into) {
    return std::array{block.template reduce<Monoid>(Terms())...};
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
