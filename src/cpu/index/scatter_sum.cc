// Scatter sums of real floats, which add in float64 and round once.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "cpu/entry_points.h"
#include "cpu/index/combine_loops.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using Widened = Terms<T, double>;

// To float32, such that rounding on to T gives what rounding `totals` itself would.
template <class T, class V>
HWY_INLINE auto narrowed(V totals) {
  const hn::DFromV<V> d;
  if constexpr (Half<T>) {
    // Keeps 13 bits, and sets the last of them if any others were set. float32 holds that exactly
    // unless it is far below the least 16-bit float.
    const hn::RebindToUnsigned<decltype(d)> du;
    const auto dropped = hn::Set(du, (std::uint64_t{1} << 40) - 1);
    const auto bits = hn::BitCast(du, totals);
    totals =
        hn::BitCast(d, hn::AndNot(dropped, hn::Or(bits, hn::Add(hn::And(bits, dropped), dropped))));
  }
  return hn::DemoteTo(hn::Rebind<float, decltype(d)>(), totals);
}

// The lanes are float64, or float32.
template <class T, class V>
HWY_INLINE void store_rounded(V totals, std::byte* to) {
  if constexpr (sizeof(hn::TFromV<V>) == sizeof(T))
    store(totals, to);
  else if constexpr (sizeof(hn::TFromV<V>) == 8)
    store_rounded<T>(narrowed<T>(totals), to);
  else
    store_half<T>(totals, to);
}

template <class T, std::int64_t kLength>
HWY_INLINE void add_row(const std::byte* from, std::byte* into) {
  constexpr std::int64_t kCount =
      std::min<std::int64_t>(kLanes<Full<double>>, std::bit_floor(std::uint64_t{kLength}));
  const hn::FixedTag<double, kCount> d;
  store(hn::Add(load(d, into), load_as<T>(d, from)), into);
  if constexpr (kLength > kCount)
    add_row<T, kLength - kCount>(from + kCount * kBytes<T>, into + kCount * 8);
}

template <class T, std::int64_t kLength, class Index>
HWY_NOINLINE std::int64_t add_rows_by(const NarrowTile tile) {
  constexpr std::int64_t kGroup = 8;
  constexpr std::int64_t kAhead = 32;
  constexpr std::int64_t kLongestUnrolled = 2;
  using Ahead = Lookahead<Widened<T>>;
  const auto index = [&](std::int64_t i) TENFOLD_INLINED {
    return static_cast<std::uint64_t>(std::int64_t{read<Index>(tile.indices + i * kBytes<Index>)});
  };
  const auto place = [&](std::uint64_t chosen, std::int64_t i) TENFOLD_INLINED {
    return static_cast<std::int64_t>(chosen * static_cast<std::uint64_t>(tile.pitch) +
                                     static_cast<std::uint64_t>(i * tile.step));
  };
  const auto limit = static_cast<std::uint64_t>(tile.limit);
  const Positions rows = tile.from.rows;
  std::int64_t i = 0;
  // Short rows are bound by the loop's own instructions, so it is unrolled for the usual pitches.
  const auto add_groups = [&](auto pitch) TENFOLD_INLINED {
    for (const std::byte* from = tile.from.data; i + kGroup <= rows.count; i += kGroup) {
      prefetch(tile.indices, (i + 32 * kGroup) * kBytes<Index>);
      Ahead::template fetch_piece<kGroup * kLength * kBytes<T>>(from, 32 * kGroup * rows.stride);
      TENFOLD_UNROLL
      for (std::int64_t j = 0; j < kGroup; ++j, from += rows.stride) {
        const std::uint64_t chosen = index(i + j);
        if (HWY_UNLIKELY(chosen >= limit)) {
          i += j;
          return;
        }
        add_row<T, kLength>(from, tile.into + chosen * pitch);
      }
    }
  };
  if constexpr (kLength <= kLongestUnrolled) {
    if (!tile.far && tile.step == 0 && rows.listed == nullptr) {
      if (tile.pitch == 8 * kLength)
        add_groups(std::integral_constant<std::uint64_t, 8 * kLength>());
      if (tile.pitch == 1) add_groups(std::integral_constant<std::uint64_t, 1>());
    }
  }
  for (; i < rows.count; ++i) {
    if (i + kAhead < rows.count) {
      const std::int64_t next = place(index(i + kAhead), i + kAhead);
      if constexpr (!std::has_single_bit(std::uint64_t{kLength}) || kLength > 8)
        prefetch(tile.into, next);
      Ahead::template fetch_piece<8 * kLength>(tile.into, next);
      if constexpr (kLength > 2) prefetch(tile.from.data, rows[i + kAhead]);
    }
    const std::uint64_t chosen = index(i);
    if (HWY_UNLIKELY(chosen >= limit)) break;
    add_row<T, kLength>(tile.from.data + rows[i], tile.into + place(chosen, i));
  }
  return i;
}

template <class T, std::size_t... kShorter>
constexpr auto adders_of(std::index_sequence<kShorter...>) {
  return std::array{std::array{&add_rows_by<T, kShorter + 1, std::int32_t>,
                               &add_rows_by<T, kShorter + 1, std::int64_t>}...};
}

template <class T>
std::int64_t add_narrow_rows(const NarrowTile& tile) {
  static constexpr auto kAdders = adders_of<T>(std::make_index_sequence<kLongestNarrowRow>());
  return kAdders[static_cast<std::size_t>(tile.length - 1)][tile.index_bytes == 8 ? 1 : 0](tile);
}

// Returns false, with nothing written, if the target holds a NaN. No sum would change that, but
// converting it might change its bits.
template <class T, class D>
HWY_INLINE bool settle_lanes(D d, const SettleTile& tile, std::int64_t i) {
  std::byte* const own = tile.target + i * kBytes<T>;
  auto total = tile.adds ? load_as<T>(d, own) : hn::Zero(d);
  if (HWY_UNLIKELY(!hn::AllTrue(d, hn::Eq(total, total)))) return false;
  total = hn::Add(total, load(d, tile.totals + 8 * i));
  for (std::int64_t part = 1; part < tile.parts; ++part)
    total = hn::Add(total, load(d, tile.totals + part * tile.part_stride + 8 * i));
  store_rounded<T>(total, own);
  return true;
}

template <class T>
void settle(const SettleTile& given) {
  const SettleTile tile = given;  // stores to the target cannot alias a copy
  constexpr std::int64_t kCount = kLanes<Full<double>>;
  for (std::int64_t i = 0; i < tile.count;) {
    for (; i + kCount <= tile.count && settle_lanes<T>(Full<double>(), tile, i); i += kCount)
      prefetch(tile.target, i * kBytes<T> + kBytesInFlight / 2);
    for (const std::int64_t end = std::min(i + kCount, tile.count); i < end; ++i)
      settle_lanes<T>(Single<double>(), tile, i);
  }
}

// One piece of one slot's row, from its first value to the target.
template <class T, class Lane, std::int64_t kCount, std::size_t kVectors>
HWY_INLINE void total_piece(const SlotTile& tile, std::int64_t slot, std::int64_t lane) {
  const hn::FixedTag<Lane, kCount> d;
  constexpr std::int64_t kStep = kCount * kBytes<T>;
  const auto fetch = [&](const std::byte* base, std::int64_t offset) TENFOLD_INLINED {
    prefetch(base, offset);
    Lookahead<Widened<T>>::template fetch_piece<kStep * kVectors>(base, offset);
  };
  const auto at = [](std::size_t v)
                      TENFOLD_INLINED { return static_cast<std::int64_t>(v) * kStep; };
  const std::byte* const values = tile.values + lane * kBytes<T>;
  const auto terms = [&](std::int64_t i) TENFOLD_INLINED {
    fetch(values, tile.rows[i + tile.ahead]);
    return array_from<kVectors>([&](std::size_t v) TENFOLD_INLINED {
      return load_as<T>(d, values + tile.rows[i] + at(v));
    });
  };
  const auto add = [](auto& totals, const auto& more) TENFOLD_INLINED {
    TENFOLD_UNROLL
    for (std::size_t v = 0; v < kVectors; ++v) totals[v] = hn::Add(totals[v], more[v]);
  };

  std::byte* const target = tile.target + lane * kBytes<T>;
  std::byte* const own = target + tile.places[slot];
  fetch(target, tile.places[slot + tile.ahead]);
  auto totals = array_from<kVectors>([&](std::size_t v) TENFOLD_INLINED {
    return tile.adds ? load_as<T>(d, own + at(v)) : hn::Set(d, static_cast<Lane>(tile.zero));
  });
  for (std::int64_t i = tile.starts[slot], end = tile.starts[slot + 1]; i < end;) {
    auto of_part = terms(i);
    for (++i; i < end && tile.parts[i] == tile.parts[i - 1]; ++i) add(of_part, terms(i));
    add(totals, of_part);
  }
  TENFOLD_UNROLL
  for (std::size_t v = 0; v < kVectors; ++v) store_rounded<T>(totals[v], own + at(v));
}

template <class T, class Lane>
HWY_INLINE void total_slot(const SlotTile& tile, std::int64_t slot) {
  constexpr std::size_t kMostVectors = std::is_same_v<Lane, float> ? 4 : 8;
  cover<Terms<T, Lane>, kMostVectors>(
      tile.length, [&]<std::int64_t kCount, std::size_t kVectors>(auto lane) TENFOLD_INLINED {
        total_piece<T, Lane, kCount, kVectors>(tile, slot, lane);
      });
}

template <class T>
void total_slots(const SlotTile& given) {
  const SlotTile tile = given;  // stores to the target cannot alias a copy
  // Two terms add in float32 to what they would in float64, once that is rounded.
  const std::int64_t most_in_float32 = tile.length < 16 ? 0 : (tile.adds ? 1 : 2);
  for (std::int64_t slot = 0; slot < tile.slots; ++slot) {
    if constexpr (sizeof(T) < 8) {
      if (tile.starts[slot + 1] - tile.starts[slot] <= most_in_float32) {
        total_slot<T, float>(tile, slot);
        continue;
      }
    }
    total_slot<T, double>(tile, slot);
  }
}

template <class T>
constexpr ScatterSumKernels kKernelsOf = {add_narrow_rows<T>, settle<T>, total_slots<T>};

}  // namespace

const ScatterSumKernels* find_scatter_sum(DType dtype) {
  switch (dtype) {
    case DType::kFloat16: return &kKernelsOf<Float16>;
    case DType::kBFloat16: return &kKernelsOf<BFloat16>;
    case DType::kFloat32: return &kKernelsOf<float>;
    case DType::kFloat64: return &kKernelsOf<double>;
    default: return nullptr;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
