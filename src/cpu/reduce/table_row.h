// Makes a reduction's kernels from its policy and its finisher.
#pragma once

#include <type_traits>

#include "cpu/reduce/column_form.h"
#include "cpu/reduce/row_form.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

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
    earlier.at(i).add(d, shifted<P>(d, later.at(i).get(d), key_shift));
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
