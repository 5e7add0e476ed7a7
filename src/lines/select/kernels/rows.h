// The row selector: a quickselect for several ranks, whose splits are made in vectors.
//
// Keys that equal a pivot drop out, so repeats only help. Pivots come from scattered places, so
// order in the data does no harm. After a split that gains little, the next pivot halves the range
// of the keys instead, which can happen only as often as a key has bits. So time is always linear.
#pragma once

#include <numeric>
#include <span>

#include "core/hash.h"
#include "lines/select/kernels/keys.h"
#include "simd/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// For each set of lanes, the shuffle that brings them to the front: of words in a vector of 32
// bytes, and else of bytes. Highway 1.0.3 has this too, but GCC copies its table on every use.
using ShuffledUnit = std::conditional_t<HWY_MAX_BYTES == 32, std::int32_t, std::uint8_t>;
template <class Key>
alignas(kCacheLine) static constexpr auto kShuffles = [] {
  constexpr std::size_t kUnits = sizeof(Key) / sizeof(ShuffledUnit);
  std::array<std::array<ShuffledUnit, kLanes<Full<ShuffledUnit>>>, 1U << kLanes<Full<Key>>> all =
      {};
  for (std::size_t lanes = 0; lanes < all.size(); ++lanes) {
    for (std::size_t unit = 0, next = 0; unit < all[0].size(); ++unit) {
      if ((lanes >> unit / kUnits & 1) != 0) all[lanes][next++] = static_cast<ShuffledUnit>(unit);
    }
  }
  return all;
}();

// Appends the chosen lanes. It writes a whole vector.
template <class V, class M>
HWY_INLINE std::byte* append(V v, M chosen, std::byte* to) {
  using Key = hn::TFromV<V>;
  const hn::Repartition<ShuffledUnit, hn::DFromV<V>> d;
  const std::size_t lanes = lanes_where(Full<Key>(), chosen);
  const auto from = load(d, std::as_bytes(std::span(kShuffles<Key>[lanes])).data());
  if constexpr (sizeof(ShuffledUnit) > 1) {
    store(hn::TableLookupLanes(hn::BitCast(d, v), hn::IndicesFromVec(d, from)), to);
  } else {
    store(hn::TableLookupBytes(v, hn::BitCast(Full<Key>(), from)), to);
  }
  return to + hwy::PopCount(lanes) * sizeof(Key);
}

template <class Key, Sides kSides>
HWY_NOINLINE Split split_as(std::byte* keys, std::int64_t count, std::int64_t pivot,
                            std::byte* below) {
  const Full<Key> d;
  const auto pivots = all_of<Key>(pivot);
  std::byte* low = below;
  std::byte* high = keys;
  const auto deal = [&](auto v) TENFOLD_INLINED {
    const auto is_low = hn::Lt(v, pivots);
    const auto is_high = hn::Gt(v, pivots);
    low = kSides == Sides::kAbove ? low + hn::CountTrue(d, is_low) * sizeof(Key)
                                  : append(v, is_low, low);
    high = kSides == Sides::kBelow ? high + hn::CountTrue(d, is_high) * sizeof(Key)
                                   : append(v, is_high, high);
  };
  const std::int64_t whole = count / kLanes<Full<Key>>;
  const auto last = hn::IfThenElse(first_lanes<Key>(count % kLanes<Full<Key>>),
                                   load(d, keys + whole * HWY_MAX_BYTES), pivots);
  // Loads wait for earlier stores to the same lines, so several go first.
  constexpr std::size_t kTogether = 8;
  std::int64_t i = 0;
  for (; i + std::int64_t{kTogether} <= whole; i += std::int64_t{kTogether}) {
    const auto all = array_from<kTogether>([&](std::size_t v) TENFOLD_INLINED {
      return load(d, keys + i * HWY_MAX_BYTES + v * HWY_MAX_BYTES);
    });
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kTogether; ++v) deal(all[v]);
  }
  for (; i < whole; ++i) deal(load(d, keys + i * HWY_MAX_BYTES));
  deal(last);
  return {(low - below) / kBytes<Key>, (high - keys) / kBytes<Key>};
}

template <class Key>
Split split(std::byte* keys, std::int64_t count, std::int64_t pivot, std::byte* below,
            Sides sides) {
  if (sides == Sides::kBelow) return split_as<Key, Sides::kBelow>(keys, count, pivot, below);
  return sides == Sides::kAbove ? split_as<Key, Sides::kAbove>(keys, count, pivot, below)
                                : split_as<Key, Sides::kBoth>(keys, count, pivot, below);
}

inline constexpr std::size_t kFewVectors = 4;

// For each key in a few vectors at `own`, how many of `count` others are less.
template <class Key>
HWY_INLINE auto count_less(const std::byte* own, const std::byte* others, std::int64_t count) {
  const Full<Key> d;
  const auto all = array_from<kFewVectors>(
      [&](std::size_t v) TENFOLD_INLINED { return load(d, own + v * HWY_MAX_BYTES); });
  auto less = array_from<kFewVectors>([d](std::size_t) TENFOLD_INLINED { return hn::Zero(d); });
  for (std::int64_t i = 0; i < count; ++i) {
    const auto key = hn::Set(d, read<Key>(others + i * kBytes<Key>));
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kFewVectors; ++v)
      less[v] = in_one_register(hn::Sub(less[v], hn::VecFromMask(d, hn::Lt(key, all[v]))));
  }
  return less;
}

template <class Key>
class Selection {
 public:
  static void run(std::byte* keys, std::int64_t count, std::byte* spare, const std::int64_t* ranks,
                  std::int64_t rank_count, std::int64_t* found) {
    search({keys, spare, count, 0, std::numeric_limits<Key>::min(), kLastKey<Key>},
           {ranks, rank_count, found});
  }

 private:
  using D = Full<Key>;
  static constexpr std::int64_t kStep = kLanes<D>;
  static constexpr std::int64_t kFew = kFewVectors * kStep;

  struct Part {
    std::byte* keys;
    std::byte* spare;
    std::int64_t count;
    std::int64_t first;  // the rank of its least key
    Key least;           // bounds on its keys
    Key greatest;
  };

  struct Wanted {
    const std::int64_t* ranks;
    std::int64_t count;
    std::int64_t* found;
  };

  // It calls itself for the smaller side, whose spare room lies behind the other side's keys.
  // NOLINTNEXTLINE(misc-no-recursion)
  static HWY_NOINLINE void search(Part part, Wanted wanted) {
    for (bool is_stalled = false; wanted.count > 0;) {
      if (part.count <= kFew) return rank_few(part, wanted);
      const Key pivot = is_stalled ? std::midpoint(part.least, part.greatest) : guess(part, wanted);
      const auto [below, above] =
          split_as<Key, Sides::kBoth>(part.keys, part.count, pivot, part.spare);
      const std::int64_t first_above = part.first + part.count - above;
      std::int64_t low = 0;
      while (low < wanted.count && wanted.ranks[low] < part.first + below) ++low;
      std::int64_t high = low;
      while (high < wanted.count && wanted.ranks[high] < first_above) wanted.found[high++] = pivot;

      Part lower = {part.spare, part.keys, below, part.first, part.least, pivot};
      Part upper = {part.keys, part.spare, above, first_above, pivot, part.greatest};
      const Wanted of_lower = {wanted.ranks, low, wanted.found};
      const Wanted of_upper = {wanted.ranks + high, wanted.count - high, wanted.found + high};
      const bool keeps_lower = of_upper.count == 0 || (low > 0 && below >= above);
      if (low > 0 && of_upper.count > 0) {
        Part& smaller = keeps_lower ? upper : lower;
        smaller.spare += (std::max(below, above) + kStep) * kBytes<Key>;
        search(smaller, keeps_lower ? of_upper : of_lower);
      }
      is_stalled = !is_stalled && (keeps_lower ? below : above) > part.count - part.count / 16;
      part = keeps_lower ? lower : upper;
      wanted = keeps_lower ? of_lower : of_upper;
    }
  }

  // The key of a rank is the greatest that has no more than so many below it.
  static HWY_INLINE Key key_of_rank(const std::byte* keys, const Vectors<D, kFewVectors>& less,
                                    std::int64_t rank) {
    const auto lowest = all_of<Key>(std::numeric_limits<Key>::min());
    auto best = lowest;
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kFewVectors; ++v) {
      best = hn::Max(best, hn::IfThenElse(hn::Gt(less[v], all_of<Key>(rank)), lowest,
                                          load(D(), keys + v * HWY_MAX_BYTES)));
    }
    return hn::GetLane(hn::MaxOfLanes(D(), best));
  }

  // What lies beyond the keys does no harm: a value with no more than `rank` keys below it cannot
  // exceed the key of that rank.
  static HWY_INLINE void rank_few(const Part& part, const Wanted& wanted) {
    const auto less = count_less<Key>(part.keys, part.keys, part.count);
    for (std::int64_t i = 0; i < wanted.count; ++i)
      wanted.found[i] = key_of_rank(part.keys, less, wanted.ranks[i] - part.first);
  }

  // A small part gets the median of three keys. A larger one is worth a sample, and a pivot that
  // leaves the middle rank just within the smaller side.
  static HWY_INLINE Key guess(const Part& part, const Wanted& wanted) {
    const auto count = static_cast<std::uint64_t>(part.count);
    auto place = static_cast<std::uint32_t>(hash_with(count, 1) >> 32);
    const auto next = [&]() TENFOLD_INLINED {
      place += 0x9E3779B9;
      return read<Key>(part.keys + (place * count >> 32) * sizeof(Key));
    };
    if (part.count <= 8 * kFew) {
      const Key a = next();
      const Key b = next();
      return std::max(std::min(a, b), std::min(std::max(a, b), next()));
    }
    alignas(HWY_MAX_BYTES) std::array<std::byte, kFew * sizeof(Key)> sample;
    for (std::int64_t i = 0; i < kFew; ++i) write(next(), sample.data() + i * kBytes<Key>);
    const std::int64_t rank = (wanted.ranks[wanted.count / 2] - part.first) * kFew / part.count;
    const std::int64_t chosen =
        rank < kFew / 2 ? std::min(rank + kFew / 8, kFew / 2) : std::max(rank - kFew / 8, kFew / 2);
    return key_of_rank(sample.data(), count_less<Key>(sample.data(), sample.data(), kFew), chosen);
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
