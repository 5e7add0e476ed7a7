// Extremes, for scans and windows. They compare integer keys, as instruction sets disagree on zeros
// and NaN.
#pragma once

#include "lines/kernels/fold.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Turns the bits of floats into integers that order as they do, with -0 below +0, and back.
template <class V>
HWY_INLINE V ordered_bits(V bits) {
  const auto magnitude = hn::Set(hn::DFromV<V>(), std::numeric_limits<hn::TFromV<V>>::max());
  return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), magnitude));
}

// The least key. The keys of a maximum are inverted. Both ends of their range read back as NaN.
template <class T>
struct LeastKey : TrackPolicy<T, hwy::MakeSigned<T>, 1> {
  using Key = hwy::MakeSigned<T>;
  using Limits = std::numeric_limits<Key>;
  using Base = TrackPolicy<T, Key, 1>;
  using Base::all;
  using typename Base::D;
  using typename Base::State;
  using typename Base::V;

  HWY_INLINE explicit LeastKey(const FoldOptions& options)
      : flip(all((options.greatest ? Key{-1} : 0) ^ (options.is_unsigned ? Limits::min() : 0))),
        of_nan(all(options.skips_nan ? Limits::max() : Limits::min())) {}

  static HWY_INLINE State identity() { return {all(Limits::max())}; }

  [[nodiscard]] HWY_INLINE V key_at(const std::byte* at) const {
    const V key = hn::Xor(turned(load(D(), at)), flip);
    if constexpr (std::is_floating_point_v<T>) {
      const auto x = load(Full<T>(), at);
      return hn::IfThenElse(hn::RebindMask(D(), hn::Eq(x, x)), key, of_nan);
    }
    return key;
  }

  HWY_INLINE void add(State& state, const std::byte* at) const {
    state[0] = hn::Min(state[0], key_at(at));
  }
  HWY_INLINE void add_missing(State& state) const { state[0] = hn::Min(state[0], of_nan); }

  static HWY_INLINE State merged(const State& a, const State& b) { return {hn::Min(a[0], b[0])}; }

  HWY_INLINE void finish(const State& a, const State& b, std::byte* to) const {
    store(turned(hn::Xor(hn::Min(a[0], b[0]), flip)), to);
  }

  static HWY_INLINE V turned(V bits) {
    if constexpr (std::is_floating_point_v<T>) return ordered_bits(bits);
    return bits;
  }

  V flip;
  V of_nan;
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
