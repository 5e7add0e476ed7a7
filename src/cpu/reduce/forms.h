// The loops around a policy, and the table entry that they make.
#pragma once

#include <algorithm>
#include <type_traits>

#include "cpu/reduce/blocks.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class P>
void reduce_rows(const Tile& shared_tile, States states) {
  const Tile tile = shared_tile;  // a copy that stores cannot alias
  for (std::int64_t row = 0; row < tile.rows.count; ++row) {
    const std::byte* data = tile.data + tile.rows[row];
    StateRef<P> into = StateRef<P>{states.data, states.pitch, tile.first}.at(row);
    for (std::int64_t at = 0; at < tile.length; at += P::kRowBlock) {
      P::absorb(RowBlock<P>{data + at * kBytes<typename P::Input>,
                            std::min(P::kRowBlock, tile.length - at), tile.key + at * tile.key_step,
                            tile.key_step},
                into);
      into.empty = false;
    }
  }
}

// One block of rows, across `length` columns, a whole number of vectors. `ahead` is how far on the
// next block lies.
template <class P, class Count>
HWY_NOINLINE void sweep_columns(ColumnBlock<P, Count> block, std::int64_t length,
                                std::int64_t ahead, StateRef<P> into) {
  constexpr std::int64_t kStep = kLanes<Full<typename P::Lane>>;
  constexpr std::int64_t kStepBytes = kStep * kBytes<typename P::Input>;
  for (std::int64_t column = 0; column < length; column += kStep) {
    if (std::is_empty_v<Count> && column * kBytes<typename P::Input> % kCacheLine == 0) {
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < kColumnBlockRows; ++i)
        prefetch(block.data, ahead + i * block.stride);
    }
    P::absorb(block, into.at(column));
    block.data += kStepBytes;
  }
}

template <class P>
HWY_INLINE void absorb_rows(const Tile& tile, std::int64_t row, const std::byte* data,
                            std::int64_t stride, std::int64_t length, States states) {
  using FullHeight = std::integral_constant<std::int64_t, kColumnBlockRows>;
  const StateRef<P> into = {states.data, states.pitch, tile.first && row == 0};
  const std::int64_t key = tile.key + row * tile.key_step;
  const std::int64_t left = tile.rows.count - row;
  if (left >= kColumnBlockRows) {
    sweep_columns<P, FullHeight>({data, stride, {}, key, tile.key_step}, length,
                                 kColumnBlockRows * stride, into);
  } else {
    sweep_columns<P, std::int64_t>({data, stride, left, key, tile.key_step}, length, 0, into);
  }
}

// A vector's worth of states outside the tile, for columns that do not fill a vector of their own.
template <class P>
class SpareStates {
 public:
  [[nodiscard]] States states() { return {bytes_.data(), kPitch}; }

  HWY_INLINE void fetch(States from, std::int64_t first, std::int64_t count) {
    copy({from.data + first * kSlotBytes, from.pitch}, states(), count);
  }
  HWY_INLINE void put_back(States to, std::int64_t first, std::int64_t count) {
    copy(states(), {to.data + first * kSlotBytes, to.pitch}, count);
  }

 private:
  static constexpr std::int64_t kSlotBytes = kBytes<typename P::Slot>;
  static constexpr std::int64_t kPitch = kLanes<Full<typename P::Lane>> * kSlotBytes;

  static HWY_INLINE void copy(States from, States to, std::int64_t count) {
    for (std::int64_t slot = 0; slot < std::int64_t{P::kSlots}; ++slot) {
      std::memcpy(to.data + slot * to.pitch, from.data + slot * from.pitch,
                  static_cast<std::size_t>(count * kSlotBytes));
    }
  }

  alignas(HWY_MAX_BYTES) std::array<std::byte, P::kSlots* kPitch> bytes_ = {};
};

// Fewer columns than lanes: each block is copied into rows that are a vector wide.
template <class P>
HWY_NOINLINE void reduce_few_columns(const Tile& tile, States states) {
  constexpr std::int64_t kStep = kLanes<Full<typename P::Lane>>;
  constexpr std::int64_t kPitch = kStep * kBytes<typename P::Input>;
  std::array<std::byte, kColumnBlockRows* kPitch> padded = {};
  SpareStates<P> spare;
  if (!tile.first) spare.fetch(states, 0, tile.length);
  for (std::int64_t row = 0; row < tile.rows.count; row += kColumnBlockRows) {
    for (std::int64_t i = 0; i < std::min(kColumnBlockRows, tile.rows.count - row); ++i) {
      std::memcpy(padded.data() + i * kPitch, tile.data + (row + i) * tile.rows.stride,
                  static_cast<std::size_t>(tile.length) * sizeof(typename P::Input));
    }
    absorb_rows<P>(tile, row, padded.data(), kPitch, kStep, spare.states());
  }
  spare.put_back(states, 0, tile.length);
}

// A ragged end is covered by one more vector, which overlaps its neighbour. That vector works on a
// copy of its states, so the shared columns come out the same both times.
template <class P>
void reduce_columns(const Tile& tile, States states) {
  constexpr std::int64_t kStep = kLanes<Full<typename P::Lane>>;
  if (tile.length < kStep) return reduce_few_columns<P>(tile, states);
  const std::int64_t whole = round_down(tile.length, kStep);
  const std::int64_t stride = tile.rows.stride;
  if (whole == tile.length) {
    for (std::int64_t row = 0; row < tile.rows.count; row += kColumnBlockRows) {
      absorb_rows<P>(tile, row, tile.data + row * stride, stride, whole, states);
    }
    return;
  }
  const std::int64_t last = tile.length - kStep;
  SpareStates<P> spare;
  if (!tile.first) spare.fetch(states, last, kStep);
  for (std::int64_t row = 0; row < tile.rows.count; row += kColumnBlockRows) {
    const std::byte* data = tile.data + row * stride;
    absorb_rows<P>(tile, row, data, stride, whole, states);
    absorb_rows<P>(tile, row, data + last * kBytes<typename P::Input>, stride, kStep,
                   spare.states());
  }
  spare.put_back(states, last, kStep);
}

template <class P>
void start_states(States states, std::int64_t count, const void* initial) {
  const Full<typename P::Slot> d;
  auto state = P::identity(d);
  const auto* value = static_cast<const std::byte*>(initial);
  if constexpr (requires { P::seed(d, value); }) {
    if (value != nullptr) state = P::seed(d, value);
  }
  const StateRef<P> all = {states.data, states.pitch, true};
  for (std::int64_t i = 0; i < count; i += kLanes<decltype(d)>) all.at(i).set(state);
}

template <class P>
void merge_states(States into, States from, std::int64_t count, std::int64_t key_shift) {
  const Full<typename P::Slot> d;
  const StateRef<P> earlier = {into.data, into.pitch, false};
  const StateRef<P> later = {from.data, from.pitch, false};
  for (std::int64_t i = 0; i < count; i += kLanes<decltype(d)>) {
    auto state = later.at(i).get(d);
    if constexpr (P::kKeyed) state = P::shift(d, state, key_shift);
    earlier.at(i).add(d, state);
  }
}

// A finisher that works lane by lane says so, and is spared the lanes past the end.
template <class P, class Finisher>
void finish_states(States states, std::int64_t count, std::int64_t reduced, std::byte* results) {
  using Slot = typename P::Slot;
  using D = std::conditional_t < requires { Finisher::kLaneByLane; }
  , Single<Slot>, Full < Slot >> ;
  const StateRef<P> all = {states.data, states.pitch, false};
  for (std::int64_t i = 0; i < count; i += kLanes<D>) {
    Finisher::finish(D(), all.at(i).get(D()), reduced,
                     results + i * kBytes<typename Finisher::Result>);
  }
}

template <class P, class Finisher>
inline constexpr ReduceKernels kReduceKernels = {
    .traits = {.input = dtype_of<typename P::Input>(),
               .slots = P::kSlots,
               .slot_bytes = sizeof(typename P::Slot),
               .row_lanes = P::kRowLanes,
               .row_block = P::kRowBlock,
               .vector_lanes = kLanes<Full<typename P::Lane>>,
               .sequential = P::kSequential,
               .keyed = P::kKeyed},
    .result = dtype_of<typename Finisher::Result>(),
    .start = start_states<P>,
    .row = reduce_rows<P>,
    .column = reduce_columns<P>,
    .merge = merge_states<P>,
    .finish = finish_states<P, Finisher>,
};

template <class... T>
struct Types {};

using WideFloats = Types<float, double>;
using Floats = Types<Float16, BFloat16, float, double>;
using Complexes = Types<std::complex<float>, std::complex<double>>;
using NarrowIntegers = Types<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                             std::int32_t, std::uint32_t>;
using WideIntegers = Types<std::int64_t, std::uint64_t>;

// One row of a table of reductions: a policy and a finisher for each of some lists of types.
template <template <class> class P, template <class> class Finisher, class... T, class... More>
const ReduceKernels* kernels_for(DType dtype, Types<T...> /*types*/, More... more) {
  const ReduceKernels* found = nullptr;
  ((found = dtype == dtype_of<T>() ? &kReduceKernels<P<T>, Finisher<T>> : found), ...);
  if constexpr (sizeof...(More) > 0) {
    if (found == nullptr) return kernels_for<P, Finisher>(dtype, more...);
  }
  return found;
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
