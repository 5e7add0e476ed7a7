// Lanes of float64 one by one, for the rare ones that vector code cannot get right.
#pragma once

#include <array>
#include <bit>
#include <limits>

#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// A set of lanes, a bit for each. Unlike masks, these are safe to combine at any width.
using LaneSet = unsigned;

template <class D>
HWY_INLINE LaneSet lanes_where(D d, hn::Mask<D> mask) {
  std::array<std::uint8_t, 8> bits;
  hn::StoreMaskBits(d, mask, bits.data());
  return bits[0];
}

template <class D>
inline constexpr LaneSet kAllLanes = (1U << kLanes<D>)-1;

template <class V>
HWY_INLINE LaneSet nan_lanes(V v) {
  return lanes_where(hn::DFromV<V>(), hn::IsNaN(v));
}

template <class V>
HWY_INLINE LaneSet zero_lanes(V v) {
  const hn::DFromV<V> d;
  return lanes_where(d, hn::Eq(v, hn::Zero(d)));
}

template <class V>
HWY_INLINE LaneSet lanes_below(V v, double limit) {
  const hn::DFromV<V> d;
  return lanes_where(d, hn::Lt(v, hn::Set(d, limit)));
}

template <class V>
HWY_INLINE LaneSet lanes_from(V v, double limit) {
  const hn::DFromV<V> d;
  return lanes_where(d, hn::Ge(v, hn::Set(d, limit)));
}

// Zero where a lane is finite, and else NaN.
template <class V>
HWY_INLINE V nan_unless_finite(V v) {
  return hn::Sub(v, v);
}

// Some vectors, in memory.
template <std::size_t kCount>
class LaneTable {
 public:
  using Lane = std::array<double, kCount>;

  template <class V>
  HWY_INLINE explicit LaneTable(const std::array<V, kCount>& vectors) {
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kCount; ++i)
      hn::StoreU(vectors[i], hn::DFromV<V>(), rows_[i].data());
  }

  template <class D>
  [[nodiscard]] HWY_INLINE std::array<hn::Vec<D>, kCount> vectors(D d) const {
    return array_from<kCount>([&](std::size_t i)
                                  TENFOLD_INLINED { return hn::LoadU(d, rows_[i].data()); });
  }

  [[nodiscard]] HWY_INLINE Lane get(std::size_t lane) const {
    return array_from<kCount>([&](std::size_t i) TENFOLD_INLINED { return rows_[i][lane]; });
  }

  HWY_INLINE void set(std::size_t lane, const Lane& values) {
    for (std::size_t i = 0; i < kCount; ++i) rows_[i][lane] = values[i];
  }

 private:
  std::array<std::array<double, HWY_MAX_BYTES / 8>, kCount> rows_;
};

template <class Use>
HWY_INLINE void for_each_lane(LaneSet lanes, const Use& use) {
  for (; lanes != 0; lanes &= lanes - 1) use(static_cast<std::size_t>(std::countr_zero(lanes)));
}

template <class Table, class Compute, class... Tables>
HWY_NOINLINE void recompute(Table& results, LaneSet lanes, Compute compute,
                            const Tables&... inputs) {
  for_each_lane(lanes,
                [&](auto lane) HWY_ATTR { results.set(lane, compute(inputs.get(lane)...)); });
}

// `results`, with each of `lanes` replaced by compute(that lane of each array of inputs).
template <class V, std::size_t kCount, class Compute, class... Inputs>
HWY_INLINE std::array<V, kCount> recomputed(const std::array<V, kCount>& results, LaneSet lanes,
                                            Compute compute, const Inputs&... inputs) {
  LaneTable table(results);
  recompute(table, lanes, compute, LaneTable(inputs)...);
  return table.vectors(hn::DFromV<V>());
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
