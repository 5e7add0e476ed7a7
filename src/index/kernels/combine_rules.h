// How an element is combined into its place. A rule applies to any number of lanes.
//
//   From, Lane       the type in memory and that of the totals; of a complex number, its parts'
//   kPlanes          a total is this many vectors, CombineTile::plane bytes apart
//   step(d, t, x)    the total t with x combined into it
#pragma once

#include <array>

#include "simd/formulas.h"
#include "simd/tiers.h"
#include "simd/two_sum.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class Source, class Total, bool kHasWeights = false>
struct Terms {
  using From = Stored<RealOf<Source>>;
  using Lane = Stored<RealOf<Total>>;
  static constexpr std::int64_t kUnit = kPartsOf<Total>;  // lanes to an element
  static constexpr bool kWeighted = kHasWeights;
  static constexpr bool kIsRare = kUnit > 1;  // see simd/tiers.h

  template <class D>
  static HWY_INLINE hn::Vec<D> term(D d, const std::byte* from, [[maybe_unused]] double weight) {
    if constexpr (kWeighted) {
      return hn::Mul(load_as<From>(d, from), hn::Set(d, weight));
    } else {
      return load_as<From>(d, from);
    }
  }
};

template <Formula kFormula, class Source, class Total = Source, bool kHasWeights = false>
struct Plainly : Terms<Source, Total, kHasWeights> {
  // Of integers, only sums and assignments are common.
  static constexpr bool kIsRare =
      Complex<Total> || std::is_same_v<Total, bool> ||
      (std::is_integral_v<Total> && kFormula != Formula::kAdd && kFormula != Formula::kSecond);
  static constexpr std::size_t kPlanes = 1;
  template <class D, class V>
  static HWY_INLINE std::array<V, 1> step(D d, const std::array<V, 1>& total, V x) {
    return {compute<kFormula, Total>(d, total[0], x)};
  }
};

template <class T, bool kHasWeights>
struct Compensating : Terms<T, T, kHasWeights> {
  static constexpr std::size_t kPlanes = 2;
  template <class D, class V>
  static HWY_INLINE std::array<V, 2> step(D, const std::array<V, 2>& total, V x) {
    const auto [high, lost] = two_sum(total[0], x);
    return {high, hn::Add(total[1], zero_if_nan(lost))};
  }
};

// The low and the high word of a 128-bit sum.
template <bool kSigned>
struct Carrying : Terms<std::uint64_t, std::uint64_t> {
  static constexpr bool kIsRare = true;
  static constexpr std::size_t kPlanes = 2;
  template <class D, class V>
  static HWY_INLINE std::array<V, 2> step(D d, const std::array<V, 2>& total, V x) {
    const V low = hn::Add(total[0], x);
    const V high = hn::Sub(total[1], hn::VecFromMask(d, hn::Lt(low, x)));
    return {low, kSigned ? hn::Sub(high, hn::ShiftRight<63>(x)) : high};
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
