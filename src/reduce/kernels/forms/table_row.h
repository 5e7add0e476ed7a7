// Makes a reduction's kernels from its policy and its finisher.
#pragma once

#include <type_traits>

#include "reduce/kernels/forms/column_form.h"
#include "reduce/kernels/forms/listed_form.h"
#include "reduce/kernels/forms/row_form.h"
#include "reduce/kernels/tables.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// The bits to invert in elements of type T. A finisher may say which.
template <class T, class P, class Finisher>
constexpr std::int64_t flip_of() {
  if constexpr (requires { Finisher::kFlip; }) return Finisher::kFlip;
  // Signed codes are read as unsigned ones. Lanes of float64 only need to be told of the sign.
  if (P::kCenters) return std::is_signed_v<T> ? 0x80 : 0;
  return std::is_same_v<T, std::int64_t> && std::is_same_v<typename P::Lane, double> ? 1 : 0;
}

// An initial value goes to the first slot, and its imaginary part to the middle one.
template <class P, std::int64_t kFlip>
void start_states(States states, std::int64_t count, const void* initial) {
  using Slot = typename P::Slot;
  const Full<Slot> d;
  auto state = P::identity(d);
  if (const auto* value = static_cast<const std::byte*>(initial); value != nullptr) {
    if constexpr (Complex<typename P::Input>)
      state[P::kSlots / 2] = hn::Set(d, read<Slot>(value + 8));
    state[0] = hn::Set(d, read<Slot>(value));
    if constexpr (requires { P::seed(state[0]); })
      state[0] = P::seed(hn::Xor(state[0], hn::Set(d, static_cast<Slot>(kFlip))));
  }
  const StateRef<P> all(states, true);
  for (std::int64_t i = 0; i < count; i += kLanes<Full<Slot>>) all.at(i).set(state);
}

template <class P>
void merge_states(States into, States from, std::int64_t count, std::int64_t key_shift) {
  const Full<typename P::Slot> d;
  const StateRef<P> earlier(into, false);
  const StateRef<P> later(from, false);
  for (std::int64_t i = 0; i < count; i += kLanes<decltype(d)>) {
    earlier.at(i).absorb(d, later.at(i), count - i, key_shift);
  }
}

// It depends on the policy only for the shape of its states, so many share one copy.
template <class Slot, std::size_t kSlots, class Finisher>
void finish_states(States states, std::int64_t count, const Finishing& given, std::byte* results) {
  Finishing how = given;
  const StateRef<Policy<Slot, Slot, Slot, kSlots>> all(states, false);
  constexpr bool kLaneByLane = requires { Finisher::finish_lane(all, how, results); };
  const Full<Slot> d;
  constexpr std::int64_t kStep = kLaneByLane ? 1 : kLanes<decltype(d)>;
  for (std::int64_t i = 0; i < count; i += kStep) {
    std::byte* out = results + i * kBytes<typename Finisher::Result>;
    if constexpr (kLaneByLane) {
      Finisher::finish_lane(all.at(i), how, out);
    } else {
      Finisher::finish(d, all.at(i).get(d), how, out);
    }
    if (how.counts != nullptr) how.counts += kStep * kBytes<std::int64_t>;
  }
}

template <class Slot, class Finisher>
bool are_settled(States states, std::int64_t count, std::int64_t seen) {
  for (std::int64_t i = 0; i < count; ++i) {
    if (!Finisher::settles(read<Slot>(states.data + i * kBytes<Slot>), seen)) return false;
  }
  return true;
}

// The loops of masked totals of wide elements are too short to spare an instruction for inverting
// the mask, so there are some for each sense.
template <class P, bool kIsInverted>
struct WithSense : P {
  static constexpr bool kInverted = kIsInverted;
};
template <class P, bool kInverted>
using ForSense =
    std::conditional_t<std::is_same_v<typename P::Partner, bool> &&
                           sizeof(typename P::Input) >= 4 && !P::kIsRare && P::kRowTerms == 1,
                       WithSense<P, kInverted>, P>;

template <class P>
void row_kernel(const Tile& tile, States states) {
  reduce_rows(tile, states,
              tile.partner.inverted ? kRowLoops<ForSense<P, true>> : kRowLoops<ForSense<P, false>>);
}

template <class P>
void column_kernel(const Tile& tile, States states) {
  reduce_columns(
      tile, states,
      tile.partner.inverted ? kColumnLoops<ForSense<P, true>> : kColumnLoops<ForSense<P, false>>);
}

// T is the policy's input, or a type that it reads alike.
template <class T, class P, class Finisher>
inline constexpr ReduceKernels kReduceKernels = [] {
  ReduceKernels kernels = {};
  kernels.traits = {.input = dtype_of<T>(),
                    .partner = dtype_of<PartnerOr<P, T>>(),
                    .slots = P::kSlots + P::kSpillSlots,
                    .slot_bytes = sizeof(typename P::Slot),
                    .spill_slots = P::kSpillSlots,
                    .row_lanes = P::kRowLanes,
                    .ordered = P::kOrdered,
                    .keyed = P::kKeyed};
  kernels.result = dtype_of<typename Finisher::Result>();
  kernels.flip = flip_of<T, P, Finisher>();
  kernels.start = start_states<P, flip_of<T, P, Finisher>()>;
  if constexpr (requires { P::row; }) {
    kernels.row = P::row;
    kernels.column = P::column;
  } else {
    kernels.row = row_kernel<P>;
    kernels.column = column_kernel<P>;
  }
  if constexpr (HasListedForm<P>) kernels.listed = reduce_listed<P>;
  kernels.merge = merge_states<P>;
  if constexpr (requires { Finisher::finish_all; }) {
    kernels.finish = Finisher::finish_all;
  } else {
    kernels.finish = finish_states<typename P::Slot, P::kSlots, Finisher>;
  }
  kernels.prefer_kept = P::prefer_kept;
  if constexpr (requires { Finisher::are_certain(States(), 0, Finishing()); })
    kernels.are_certain = Finisher::are_certain;
  if constexpr (requires { Finisher::settles(typename P::Slot(), 0); })
    kernels.are_settled = are_settled<typename P::Slot, Finisher>;
  return kernels;
}();

template <class T, class P, class Finisher = P>
inline constexpr const ReduceKernels* kOwnKernels = &kReduceKernels<T, P, Finisher>;
template <class T, Borrowed P, class Finisher>
inline constexpr const ReduceKernels* kOwnKernels<T, P, Finisher> = nullptr;

// Lists of input types, which `|` joins.
template <class... T>
struct Types {
  template <class... U>
  constexpr Types<T..., U...> operator|(Types<U...>) const {
    return {};
  }
};
template <class... T>
inline constexpr Types<T...> kOnly;

inline constexpr auto kHalves = kOnly<Float16, BFloat16>;
inline constexpr auto kWideFloats = kOnly<float, double>;
inline constexpr auto kFloats = kHalves | kWideFloats;
inline constexpr auto kWidestComplex = kOnly<std::complex<double>>;
inline constexpr auto kComplexes = kOnly<std::complex<float>> | kWidestComplex;
inline constexpr auto kCodes = kOnly<std::int8_t, std::uint8_t>;
inline constexpr auto kByteTypes = kOnly<bool> | kCodes;
inline constexpr auto kMiddleIntegers =
    kOnly<std::int16_t, std::uint16_t, std::int32_t, std::uint32_t>;
inline constexpr auto kNarrowIntegers = kByteTypes | kMiddleIntegers;
inline constexpr auto kWideIntegers = kOnly<std::int64_t, std::uint64_t>;
inline constexpr auto kIntegers = kNarrowIntegers | kWideIntegers;

template <class... T, class KernelsFor>
constexpr TableRow table_row(Reducer reducer, Gate gate, Types<T...>, KernelsFor kernels_for) {
  TableRow row = {reducer, gate, {}};
  ((row.kernels[static_cast<std::size_t>(dtype_of<T>())] = kernels_for(Types<T>())), ...);
  return row;
}

// One row of a table: TENFOLD_ROW(reducer, gate, types, policy, finisher). The last two are written
// in terms of T, which stands for each of the types. A policy may be its own finisher.
#define TENFOLD_ROW(reducer, gate, types, ...)   \
  table_row(Reducer::reducer, Gate::gate, types, \
            []<class T>(Types<T>) { return kOwnKernels<T, __VA_ARGS__>; })

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
