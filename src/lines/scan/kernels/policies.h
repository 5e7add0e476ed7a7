// What a scan keeps of its elements. Beyond the parts in lines/kernels/fold.h, each policy has
// finish(carried, own, to), which writes the result for the elements of both states.
#pragma once

#include "lines/kernels/fold.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T, class V, std::size_t kParts>
HWY_INLINE void store_parts(const std::array<V, kParts>& parts, std::byte* to) {
  if constexpr (kParts == 1)
    store_as<T>(parts[0], to);
  else
    hn::StoreInterleaved2(parts[0], parts[1], hn::DFromV<V>(), reinterpret_cast<double*>(to));
}

template <bool kMultiplies>
struct WrappingScan : TrackPolicy<std::uint64_t, std::uint64_t, 1> {
  explicit WrappingScan(const FoldOptions&) {}

  static HWY_INLINE State identity() { return {all(kMultiplies ? 1 : 0)}; }
  static HWY_INLINE void add(State& state, const std::byte* at) {
    state = merged(state, {load(D(), at)});
  }
  static HWY_INLINE State merged(const State& a, const State& b) {
    return {kMultiplies ? hn::Mul(a[0], b[0]) : hn::Add(a[0], b[0])};
  }
  static HWY_INLINE void finish(const State& carried, const State& own, std::byte* to) {
    store(merged(carried, own)[0], to);
  }
};

// Each part has a total, and what that has lost. Within a piece, float32 loses too little to keep.
template <class T>
struct ScanSum : TrackPolicy<T, double, 2 * kPartsOf<T>> {
  static constexpr std::size_t kParts = kPartsOf<T>;
  using Base = TrackPolicy<T, double, 2 * kParts>;
  using typename Base::D;
  using typename Base::State;

  explicit ScanSum(const FoldOptions&) {}

  static HWY_INLINE void add(State& state, const std::byte* at) {
    const auto x = parts_of(load_as<T>(D(), at));
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kParts; ++i) {
      const auto [sum, lost] = two_sum(state[i], x[i]);
      state[i] = sum;
      if constexpr (sizeof(T) > 4) state[kParts + i] = hn::Add(state[kParts + i], lost);
    }
  }

  // The total that this gives is the nearest to the sum, so `finish` needs nothing more of it.
  static HWY_INLINE State merged(const State& a, const State& b) {
    State both = a;
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kParts; ++i) {
      const auto [sum, lost] = two_sum(a[i], b[i]);
      const auto rest = zero_if_nan(hn::Add(hn::Add(a[kParts + i], b[kParts + i]), lost));
      both[i] = hn::Add(sum, rest);
      both[kParts + i] = hn::Sub(rest, hn::Sub(both[i], sum));
    }
    return both;
  }

  static HWY_INLINE void finish(const State& carried, const State& own, std::byte* to) {
    const auto sums = array_from<kParts>([&](std::size_t i) TENFOLD_INLINED {
      const auto sum = hn::Add(carried[i], own[i]);
      if constexpr (sizeof(T) == 4) return sum;
      return hn::Add(sum, zero_if_nan(hn::Add(carried[kParts + i], own[kParts + i])));
    });
    store_parts<T>(sums, to);
  }
};

// The parts of a mantissa, and then an exponent. Factors are scaled to a size of 1 to 4, so a
// mantissa only grows, and stays in range for the 256 rows that a tile has at most. A few of
// float32 stay in range as they are.
template <class T>
struct ScanProduct : TrackPolicy<T, double, kPartsOf<T> + 1> {
  static constexpr std::size_t kParts = kPartsOf<T>;
  using Base = TrackPolicy<T, double, kParts + 1>;
  using Base::all;
  using typename Base::D;
  using typename Base::State;
  using typename Base::V;
  using Bits = Full<std::uint64_t>;
  static constexpr std::int64_t kMostAdds = sizeof(T) == 4 ? 4 : 0;

  explicit ScanProduct(const FoldOptions&) {}

  static HWY_INLINE State identity() {
    State state = Base::identity();
    state[0] = all(1);
    return state;
  }

  static HWY_INLINE void add(State& state, const std::byte* at) {
    State factor = joined(parts_of(load_as<T>(D(), at)), std::array{all(0)});
    if constexpr (sizeof(T) == 4) {
      state[0] = hn::Mul(state[0], factor[0]);
    } else {
      const auto is_tiny = hn::Lt(power_of(factor), all(0x1p-1022));
      TENFOLD_UNROLL
      for (std::size_t i = 0; i < kParts; ++i)
        factor[i] = hn::Mul(factor[i], hn::IfThenElse(is_tiny, all(0x1p64), all(1)));
      factor[kParts] = hn::IfThenElseZero(is_tiny, all(-64));
      settle(factor);
      state = product(state, factor);
    }
  }

  // Zeros, infinities and NaN stay what they are, whatever becomes of their exponents.
  static HWY_INLINE void settle(State& state) {
    const V power = hn::Min(hn::Max(power_of(state), all(0x1p-1022)), all(0x1p1022));
    const auto bits = hn::BitCast(Bits(), power);
    const V inverse = hn::BitCast(D(), hn::Sub(hn::Set(Bits(), std::uint64_t{2046} << 52), bits));
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kParts; ++i) state[i] = hn::Mul(state[i], inverse);
    const V field = hn::Or(hn::BitCast(D(), hn::ShiftRight<52>(bits)), all(0x1p52));
    state[kParts] = hn::Add(state[kParts], hn::Sub(field, all(0x1p52 + 1023)));
  }

  static HWY_INLINE State merged(const State& a, const State& b) {
    State both = product(a, b);
    settle(both);
    return both;
  }

  static HWY_INLINE void finish(const State& carried, const State& own, std::byte* to) {
    const State both = product(carried, own);
    const V first = clamped(both[kParts]);
    const V second = clamped(hn::Sub(both[kParts], first));
    const auto parts = array_from<kParts>([&](std::size_t i) TENFOLD_INLINED {
      const V scaled = hn::Mul(both[i], two_to_the(first));
      // What float64 cannot reach in one step is far outside float32.
      if constexpr (sizeof(T) == 4) return scaled;
      return hn::Mul(scaled, two_to_the(second));
    });
    store_parts<T>(parts, to);
  }

 private:
  // The greatest power of two in any part: 0 for a subnormal one, and infinity for NaN.
  static HWY_INLINE V power_of(const State& state) {
    const V field = all(std::numeric_limits<double>::infinity());
    const V power = hn::And(state[0], field);
    if constexpr (kParts == 1) return power;
    return hn::Max(power, hn::And(state[1], field));
  }

  static HWY_INLINE V clamped(V exponent) {
    return hn::Min(hn::Max(exponent, all(-1022)), all(1023));
  }
  static HWY_INLINE V two_to_the(V exponent) {
    const auto field = hn::BitCast(Bits(), hn::Add(exponent, all(0x1p52 + 1023)));
    return hn::BitCast(D(), hn::ShiftLeft<52>(field));
  }

  static HWY_INLINE State product(const State& a, const State& b) {
    if constexpr (kParts == 1) {
      return {hn::Mul(a[0], b[0]), hn::Add(a[1], b[1])};
    } else {
      // An imaginary part of zero adds nothing, even beside an infinity.
      const auto a_is_real = hn::Eq(a[1], all(0));
      const auto b_is_real = hn::Eq(b[1], all(0));
      const V both = hn::IfThenZeroElse(hn::Or(a_is_real, b_is_real), hn::Mul(a[1], b[1]));
      return {hn::Sub(hn::Mul(a[0], b[0]), both),
              hn::Add(hn::IfThenZeroElse(b_is_real, hn::Mul(a[0], b[1])),
                      hn::IfThenZeroElse(a_is_real, hn::Mul(a[1], b[0]))),
              hn::Add(a[2], b[2])};
    }
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
