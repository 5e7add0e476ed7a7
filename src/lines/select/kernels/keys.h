// From elements to keys, and back.
#pragma once

#include <algorithm>
#include <limits>

#include "lines/select/kernels/kernels.h"
#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

static_assert(HWY_MAX_BYTES <= kKeyVectorBytes);

template <class Key>
inline constexpr Key kLastKey = std::numeric_limits<Key>::max();

template <class Key>
HWY_INLINE hn::Vec<Full<Key>> all_of(std::int64_t value) {
  return hn::Set(Full<Key>(), static_cast<Key>(value));
}

template <class Key>
HWY_INLINE hn::Mask<Full<Key>> first_lanes(std::int64_t count) {
  return hn::FirstN(Full<Key>(), static_cast<std::size_t>(std::min(count, kLanes<Full<Key>>)));
}

template <class V>
HWY_INLINE std::int64_t sum_of(V v) {
  return static_cast<std::int64_t>(hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), v)));
}

template <class Key, bool kMasked>
class KeyMaker {
 public:
  using D = Full<Key>;
  using V = hn::Vec<D>;

  // The last two are all ones in their lanes.
  struct Made {
    V keys, masked, nans;
  };

  HWY_INLINE KeyMaker(const KeyOrder& order, bool inverts_mask)
      : flip_(all_of<Key>(order.flip)),
        magnitude_(all_of<Key>(order.magnitude)),
        least_(all_of<Key>(order.least)),
        greatest_(all_of<Key>(order.greatest)),
        minus_zero_(all_of<Key>(order.ties_zeros ? -1 : 0)),
        reverse_(all_of<Key>(order.descends ? -1 : 0)),
        lowering_(all_of<Key>(order.lowers ? -1 : 0)),
        nan_(all_of<Key>(order.nan_leads ? -kLastKey<Key> : kLastKey<Key>)),
        invert_(all_of<Key>(inverts_mask ? -1 : 0)) {}

  [[nodiscard]] HWY_INLINE V turned(V bits) const {
    return hn::Xor(hn::Xor(bits, flip_), hn::And(hn::BroadcastSignBit(bits), magnitude_));
  }

  // Element i on, of which only `count` may be read. Further lanes are neither masked nor NaN.
  [[nodiscard]] HWY_INLINE Made operator()(const std::byte* elements, const std::byte* mask,
                                           std::int64_t i, std::int64_t count) const {
    if (HWY_LIKELY(count >= kLanes<D>))
      return made(elements + i * kBytes<Key>, kMasked ? mask + i : nullptr);
    // A vector that was put together in memory would have to wait for its stores.
    V bits = hn::Zero(D());
    std::array<std::byte, HWY_MAX_BYTES> own_mask = {};
    for (std::int64_t lane = 0; lane < count; ++lane) {
      bits = hn::IfThenElse(hn::Eq(hn::Iota(D(), 0), all_of<Key>(lane)),
                            hn::Set(D(), read<Key>(elements + (i + lane) * kBytes<Key>)), bits);
      if constexpr (kMasked) own_mask[static_cast<std::size_t>(lane)] = mask[i + lane];
    }
    const Made all = made(bits, own_mask.data());
    return {all.keys, hn::IfThenElseZero(first_lanes<Key>(count), all.masked), all.nans};
  }

  [[nodiscard]] HWY_INLINE Made made(const std::byte* elements, const std::byte* mask) const {
    return made(load(D(), elements), mask);
  }

  [[nodiscard]] HWY_INLINE Made made(V bits, const std::byte* mask) const {
    const D d;
    V key = turned(bits);
    V nans = hn::VecFromMask(d, hn::Or(hn::Lt(key, least_), hn::Gt(key, greatest_)));
    key = hn::Xor(hn::IfThenZeroElse(hn::Eq(key, minus_zero_), key), reverse_);
    if constexpr (sizeof(Key) == 8) key = hn::Add(key, lowering_);
    V masked = hn::Zero(d);
    if constexpr (kMasked) masked = hn::Xor(hn::VecFromMask(d, load_zero_bytes(d, mask)), invert_);
    key = hn::IfVecThenElse(nans, nan_, key);
    if constexpr (!kMasked) return {key, masked, nans};
    return {hn::IfVecThenElse(masked, hn::Set(d, kLastKey<Key>), key), masked,
            hn::AndNot(masked, nans)};
  }

 private:
  V flip_, magnitude_, least_, greatest_, minus_zero_, reverse_, lowering_, nan_, invert_;
};

template <class Key, bool kMasked>
HWY_NOINLINE Gaps make_row_keys(const KeyOrder& order, const KeySource source, std::byte* keys) {
  const Full<Key> d;
  constexpr std::int64_t kStep = kLanes<Full<Key>>;
  const KeyMaker<Key, kMasked> maker(order, source.inverts_mask);
  auto masked = hn::Zero(d);
  auto nans = hn::Zero(d);
  const auto put = [&](const auto& made, std::int64_t i) TENFOLD_INLINED {
    store(made.keys, keys + i * kBytes<Key>);
    masked = hn::Sub(masked, made.masked);
    nans = hn::Sub(nans, made.nans);
  };
  const std::byte* const elements = source.elements.data;
  std::int64_t i = 0;
  for (; i + kStep <= source.length; i += kStep) {
    prefetch(elements, i * kBytes<Key> + source.ahead);
    put(maker.made(elements + i * kBytes<Key>, kMasked ? source.mask.data + i : nullptr), i);
  }
  if (i < source.length) put(maker(elements, source.mask.data, i, source.length - i), i);
  return {kMasked ? sum_of(masked) : 0, sum_of(nans)};
}

template <class Key>
Gaps make_keys(const KeyOrder& order, const KeySource& source, std::byte* keys) {
  return source.mask.data != nullptr ? make_row_keys<Key, true>(order, source, keys)
                                     : make_row_keys<Key, false>(order, source, keys);
}

template <class Key, bool kMasked, bool kTallies>
HWY_NOINLINE bool spread_rows(const KeyOrder& order, const KeySource source,
                              const LaneBlocks blocks, bool skips_nan, std::byte* tallies) {
  const Full<Key> d;
  constexpr std::int64_t kStep = kLanes<Full<Key>>;
  const KeyMaker<Key, kMasked> maker(order, source.inverts_mask);
  const auto spoils = all_of<Key>(skips_nan ? 0 : std::numeric_limits<Key>::min());
  auto any_gaps = hn::Zero(d);
  for (std::int64_t row = 0; row < blocks.members; ++row) {
    const std::byte* const elements = source.elements.data + source.elements.rows[row];
    const std::byte* const mask = kMasked ? source.mask.data + source.mask.rows[row] : nullptr;
    std::byte* to = blocks.keys + row * HWY_MAX_BYTES;
    for (std::int64_t i = 0; i < blocks.lines; i += kStep, to += blocks.pitch) {
      prefetch<Cache::kL2>(elements, i * kBytes<Key> + source.ahead);
      const auto made = maker(elements, mask, i, blocks.lines - i);
      store(made.keys, to);
      if constexpr (kTallies) {
        const auto gaps = hn::Or(made.masked, made.nans);
        std::byte* const tally = tallies + i * kBytes<Key>;
        any_gaps = hn::Or(any_gaps, gaps);
        store(hn::Or(hn::Add(load(d, tally), gaps), hn::And(made.nans, spoils)), tally);
      }
    }
  }
  return !hn::AllTrue(d, hn::Eq(any_gaps, hn::Zero(d)));
}

template <class Key>
bool spread(const KeyOrder& order, const KeySource& source, const LaneBlocks& given, bool skips_nan,
            std::byte* tallies) {
  const LaneBlocks blocks = given;  // stores to the keys cannot alias a copy
  std::byte* block = blocks.keys;
  for (std::int64_t i = 0; i < blocks.lines; i += kLanes<Full<Key>>, block += blocks.pitch) {
    if (tallies != nullptr) store(all_of<Key>(blocks.members), tallies + i * kBytes<Key>);
    for (std::int64_t row = blocks.members; row < blocks.padded; ++row)
      store(all_of<Key>(kLastKey<Key>), block + row * HWY_MAX_BYTES);
  }
  if (source.mask.data != nullptr)
    return spread_rows<Key, true, true>(order, source, blocks, skips_nan, tallies);
  return tallies != nullptr && order.least != std::numeric_limits<Key>::min()
             ? spread_rows<Key, false, true>(order, source, blocks, skips_nan, tallies)
             : spread_rows<Key, false, false>(order, source, blocks, skips_nan, tallies);
}

// A float keeps its sign in its key, and an integer has no magnitude to invert.
template <class Key>
void restore(const KeyOrder& order, std::byte* keys, std::int64_t count) {
  const KeyMaker<Key, false> maker(order, false);
  for (std::int64_t at = 0; at < count * kBytes<Key>; at += HWY_MAX_BYTES)
    store(maker.turned(load(Full<Key>(), keys + at)), keys + at);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
