// Integer sums, which wrap in 64 bits, and integer means, which come from the exact sum.
#pragma once

#include "cpu/reduce/blocks.h"
#include "cpu/reduce/float_sum.h"
#include "numerics/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T, std::size_t kWidth>
using IntegerLike = std::conditional_t<std::is_signed_v<T>, hwy::SignedFromSize<kWidth>,
                                       hwy::UnsignedFromSize<kWidth>>;

// A state of one 64-bit integer. Blocks are combined in Lane, which must be able to hold them.
template <class T, class Lane, class Monoid, class Term>
struct Wrapping : Policy<T, Lane, std::int64_t, 1> {
  template <class D>
  using State = std::array<hn::Vec<D>, 1>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {Monoid::identity(d)};
  }
  template <class D>
  static HWY_INLINE State<D> seed(D d, const std::byte* value) {
    return {hn::Set(d, read<std::int64_t>(value))};
  }
  template <class Block, class Into>
  static HWY_INLINE void absorb(const Block& block, Into into) {
    for_each_widened<std::int64_t>(block.template reduce<Monoid>(Term()),
                                   [&](auto d, std::int64_t lane, auto total)
                                       HWY_ATTR { into.at(lane).add(d, {total}); });
  }
  template <class D>
  static HWY_INLINE State<D> merge(D, const State<D>& a, const State<D>& b) {
    return {Monoid::combine(a[0], b[0])};
  }
};

// Sums bytes straight into 64-bit lanes. Like a RowBlock, it reads back from the end.
template <class T>
HWY_INLINE std::int64_t sum_bytes(const std::byte* data, std::int64_t count) {
  using D = Full<std::uint8_t>;
  const auto bias = hn::Set(D(), std::is_signed_v<T> ? 0x80 : 0);
  const auto biased = [&](std::int64_t at)
                          HWY_ATTR { return hn::Xor(load_as<T>(D(), data + at), bias); };
  auto total = hn::Zero(Full<std::uint64_t>());
  std::int64_t at = 0;
  for (; at + kCacheLine <= count; at += kCacheLine) {
    prefetch(data, at + kRowPrefetchBytes);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kCacheLine; i += kLanes<D>) {
      total = hn::Add(total, hn::SumsOf8(biased(at + i)));
    }
  }
  for (; at < count; at += kLanes<D>) {
    const std::int64_t counted = std::max<std::int64_t>(at + kLanes<D> - count, 0);
    const auto skip = hn::FirstN(D(), static_cast<std::size_t>(counted));
    total = hn::Add(total, hn::SumsOf8(hn::IfThenZeroElse(skip, biased(at - counted))));
  }
  const auto sum = static_cast<std::int64_t>(hn::GetLane(fold_lanes<Plus>(total)));
  return std::is_signed_v<T> ? sum - 0x80 * count : sum;
}

template <class T>
struct IntegerSum
    : Wrapping<T, IntegerLike<T, std::min<std::size_t>(2 * sizeof(T), 8)>, Plus, Value> {
  template <class Block, class Into>
  static HWY_INLINE void absorb(const Block& block, Into into) {
    if constexpr (Block::kAlongRow && sizeof(T) == 1) {  // a row would overflow 16-bit lanes
      const Single<std::int64_t> d;
      into.add(d, {hn::Set(d, sum_bytes<T>(block.data, block.count))});
    } else {
      IntegerSum::Wrapping::absorb(block, into);
    }
  }
};

template <class T>
using IntegerSumSquares =
    Wrapping<T, std::conditional_t<sizeof(T) == 1, std::int32_t, std::int64_t>, Plus, Square>;

template <class T>
using IntegerProduct = Wrapping<T, std::int64_t, Times, Value>;

// The sum of 64-bit integers in 128 bits. Signed ones are first moved up by 2^63.
template <class T>
struct ExactIntegerSum : Policy<T, std::uint64_t, std::uint64_t, 2> {
  static constexpr std::uint64_t kBias = std::is_signed_v<T> ? std::uint64_t{1} << 63 : 0;
  template <class D>
  using State = std::array<hn::Vec<D>, 2>;

  template <class D>
  static HWY_INLINE State<D> identity(D d) {
    return {hn::Zero(d), hn::Zero(d)};
  }
  template <class Block, class Into>
  static HWY_INLINE void absorb(const Block& block, Into into) {
    const typename Block::Tag d;
    const auto low = block.template reduce<Plus>(
        [](auto x) HWY_ATTR { return hn::And(x, hn::Set(hn::DFromV<decltype(x)>(), 0xFFFFFFFF)); });
    const auto high = block.template reduce<Plus>([](auto x) HWY_ATTR {
      return hn::ShiftRight<32>(hn::Xor(x, hn::Set(hn::DFromV<decltype(x)>(), kBias)));
    });
    into.add(d, merge(d, {low, hn::Zero(d)}, {hn::ShiftLeft<32>(high), hn::ShiftRight<32>(high)}));
  }
  template <class D>
  static HWY_INLINE State<D> merge(D d, const State<D>& a, const State<D>& b) {
    const auto low = hn::Add(a[0], b[0]);
    const auto minus_carry = hn::VecFromMask(d, hn::Lt(low, a[0]));
    return {low, hn::Sub(hn::Add(a[1], b[1]), minus_carry)};
  }
};

template <class T>
using IntegerTotal = Plain<IntegerLike<T, 8>>;

// The caller sees to it that the sum of narrow integers stays below 2^51.
struct NarrowIntegerMean {
  using Result = double;
  template <class D, class State>
  static HWY_INLINE void finish(D d, const State& state, std::int64_t count, std::byte* out) {
    // Within that range, adding to the bits of 1.5 * 2^52 adds to its value.
    const hn::Rebind<double, D> df;
    const auto magic = hn::Set(df, 0x1.8p52);
    const auto sum = hn::Sub(hn::BitCast(df, hn::Add(state[0], hn::BitCast(d, magic))), magic);
    store(DividedByCount::apply(sum, count), out);
  }
};

template <class T, class V>
HWY_INLINE numerics::Int128 exact_sum(const std::array<V, 2>& state, std::int64_t count) {
  using numerics::UInt128;
  const UInt128 biased = UInt128{hn::GetLane(state[1])} << 64 | hn::GetLane(state[0]);
  return static_cast<numerics::Int128>(biased - UInt128{ExactIntegerSum<T>::kBias} *
                                                    static_cast<std::uint64_t>(count));
}

template <class T>
struct WideIntegerMean {
  using Result = double;
  static constexpr bool kLaneByLane = true;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, std::int64_t count, std::byte* out) {
    write(numerics::rounded_quotient(exact_sum<T>(state, count), count), out);
  }
};

// An empty mean is 0, as its NaN would convert.
template <class T>
struct TruncatedMean {
  using Result = IntegerLike<T, 8>;
  static constexpr bool kLaneByLane = true;
  template <class D, class State>
  static HWY_INLINE void finish(D, const State& state, std::int64_t count, std::byte* out) {
    const std::int64_t divisor = std::max<std::int64_t>(count, 1);
    if constexpr (sizeof(T) == 8) {
      write(static_cast<Result>(exact_sum<T>(state, count) / divisor), out);
    } else {
      write(hn::GetLane(state[0]) / divisor, out);
    }
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
