// Makes a reduction's kernels from its policy and its finisher.
#pragma once

#include <type_traits>

#include "reduce/kernels/forms/column_form.h"
#include "reduce/kernels/forms/listed_form.h"
#include "reduce/kernels/forms/row_form.h"
#include "reduce/kernels/tables.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// A finisher may say how the elements that it is to finish must be flipped.
template <class Finisher>
constexpr std::int64_t flip_of() {
  if constexpr (requires { Finisher::kFlip; }) {
    return Finisher::kFlip;
  } else {
    return 0;
  }
}

template <class P, std::int64_t kFlip>
void start_states(States states, std::int64_t count, const void* initial) {
  const Full<typename P::Slot> d;
  auto state = P::identity(d);
  const auto* value = static_cast<const std::byte*>(initial);
  if constexpr (requires { P::seed(d, value); }) {
    if (value != nullptr) {
      std::array<std::int64_t, 2> flipped = read<std::array<std::int64_t, 2>>(value);
      flipped[0] ^= kFlip;
      state = P::seed(d, reinterpret_cast<const std::byte*>(flipped.data()));
    }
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
    earlier.at(i).absorb(d, later.at(i), count - i, key_shift);
  }
}

template <class P, class Finisher>
void finish_states(States states, std::int64_t count, const Finishing& given, std::byte* results) {
  Finishing how = given;
  const StateRef<P> all = {states.data, states.pitch, false};
  constexpr bool kLaneByLane = requires { Finisher::finish_lane(all, how, results); };
  const Full<typename P::Slot> d;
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

template <class P, class Finisher>
constexpr auto finish_kernel() {
  if constexpr (requires { Finisher::finish_all; }) {
    return Finisher::finish_all;
  } else {
    return finish_states<P, Finisher>;
  }
}

template <class P>
void prefer_kept_states(States states, States kept, std::int64_t count) {
  if constexpr (P::kKeyed) {
    const Full<typename P::Slot> d;
    const StateRef<P> all = {states.data, states.pitch, false};
    const StateRef<P> firsts = {kept.data, kept.pitch, false};
    for (std::int64_t i = 0; i < count; i += kLanes<decltype(d)>) {
      all.at(i).set(P::prefer_kept(d, all.at(i).get(d), firsts.at(i).get(d)));
    }
  }
}

template <class P>
concept MaskedFloatTotal = std::is_same_v<typename P::Partner, bool> &&
                           std::is_same_v<typename P::Lane, double> && P::kRowTerms == 1;

template <auto kPlain, auto kInverted>
void by_sense(const Tile& tile, States states) {
  (tile.partner.inverted ? kInverted : kPlain)(tile, states);
}

template <class P>
inline constexpr auto kRowKernel = reduce_rows<P>;
template <MaskedFloatTotal P>
inline constexpr auto kRowKernel<P> =
    by_sense<reduce_rows<WithSense<P, false>>, reduce_rows<WithSense<P, true>>>;

template <class P>
inline constexpr auto kColumnKernel = reduce_columns<P>;
template <MaskedFloatTotal P>
inline constexpr auto kColumnKernel<P> =
    by_sense<reduce_columns<WithSense<P, false>>, reduce_columns<WithSense<P, true>>>;

// T is the policy's input, or a type that it reads alike.
template <class T, class P, class Finisher>
inline constexpr ReduceKernels kReduceKernels = {
    .traits = {.input = dtype_of<T>(),
               .partner = dtype_of<PartnerOr<P, T>>(),
               .slots = P::kSlots + P::kSpillSlots,
               .slot_bytes = sizeof(typename P::Slot),
               .spill_slots = P::kSpillSlots,
               .row_lanes = P::kRowLanes,
               .ordered = P::kOrdered,
               .keyed = P::kKeyed},
    .result = dtype_of<typename Finisher::Result>(),
    .flip = flip_of<Finisher>(),
    .start = start_states<P, flip_of<Finisher>()>,
    .row = kRowKernel<P>,
    .column = kColumnKernel<P>,
    .listed = kListedKernel<P>,
    .merge = merge_states<P>,
    .finish = finish_kernel<P, Finisher>(),
    .prefer_kept = prefer_kept_states<P>,
};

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
