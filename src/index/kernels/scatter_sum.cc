// Scatter sums of real floats, which add in float64 and round once.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "index/kernels/combine_loops.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// Calls use(tag, first lane) on ever smaller vectors that cover a row of kLength lanes.
template <class Lane, std::int64_t kLength, std::int64_t kFirst = 0, class Use>
HWY_INLINE void cover_row(const Use& use) {
  constexpr std::int64_t kCount =
      std::min<std::int64_t>(kLanes<Full<Lane>>, std::bit_floor(std::uint64_t{kLength - kFirst}));
  use(hn::FixedTag<Lane, kCount>(), kFirst);
  if constexpr (kFirst + kCount < kLength) cover_row<Lane, kLength, kFirst + kCount>(use);
}

template <class T, class Lane, std::int64_t kLength>
HWY_INLINE void add_row(const std::byte* from, std::byte* into) {
  cover_row<Lane, kLength>([=](auto d, std::int64_t i) TENFOLD_INLINED {
    std::byte* const total = into + i * kBytes<Lane>;
    store(hn::Add(load(d, total), load_as<T>(d, from + i * kBytes<T>)), total);
  });
}

template <class T, std::int64_t kLength>
HWY_INLINE void add_run(const std::byte* from, Positions rows, std::byte* into) {
  cover_row<double, kLength>([=](auto d, std::int64_t i) TENFOLD_INLINED {
    auto total = load(d, into + 8 * i);
    for (std::int64_t row = 0; row < rows.count; ++row)
      total = hn::Add(total, load_as<T>(d, from + rows[row] + i * kBytes<T>));
    store(total, into + 8 * i);
  });
}

// The kernel for a narrow row of that length, from a table of kernel_for(Constant<length>()).
template <class KernelFor>
HWY_INLINE auto for_length(std::int64_t length, KernelFor) {
  static constexpr auto kKernels =
      []<std::int64_t... kShorter>(std::integer_sequence<std::int64_t, kShorter...>) {
    return std::array{KernelFor()(Constant<kShorter + 1>())...};
  }
  (std::make_integer_sequence<std::int64_t, kLongestNarrowRow>());
  return kKernels[static_cast<std::size_t>(length - 1)];
}

template <class T, std::int64_t kLength, class Index>
HWY_INLINE std::int64_t add_slab(const NarrowTile& tile) {
  constexpr std::int64_t kGroup = 8;
  constexpr std::int64_t kAhead = 32;
  constexpr std::int64_t kLongestUnrolled = 2;
  constexpr std::int64_t kLongestWaiting = 8;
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
      prefetch_piece<kGroup * kLength * kBytes<T>>(from, 32 * kGroup * rows.stride);
      if (is_one_run<kGroup>([&](std::int64_t j) TENFOLD_INLINED { return index(i + j); })) {
        const std::uint64_t chosen = index(i);
        if (chosen >= limit) return;
        add_run<T, kLength>(from, {kGroup, rows.stride}, tile.into + chosen * pitch);
        from += kGroup * rows.stride;
        continue;
      }
      TENFOLD_UNROLL
      for (std::int64_t j = 0; j < kGroup; ++j, from += rows.stride) {
        const std::uint64_t chosen = index(i + j);
        if (HWY_UNLIKELY(chosen >= limit)) {
          i += j;
          return;
        }
        add_row<T, double, kLength>(from, tile.into + chosen * pitch);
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
  // Among sorted indices each row would wait for the last one's store, unless it takes longer.
  if constexpr (kLength > kLongestUnrolled && kLength <= kLongestWaiting) {
    const bool has_runs = tile.step == 0 && rows.count >= 2 * kGroup &&
                          is_one_run<kGroup>([&](std::int64_t j) TENFOLD_INLINED {
                            return index(rows.count / 2 + j);
                          });
    while (has_runs && i < rows.count) {
      const std::uint64_t chosen = index(i);
      if (chosen >= limit) return i;
      std::int64_t end = i + 1;
      while (end < std::min(i + kAhead, rows.count) && index(end) == chosen) ++end;
      const auto [origin, run] = slice(rows, i, end - i);
      add_run<T, kLength>(tile.from.data + origin, run, tile.into + place(chosen, 0));
      i = end;
    }
  }
  for (; i < rows.count; ++i) {
    if (i + kAhead < rows.count) {
      const std::int64_t next = place(index(i + kAhead), i + kAhead);
      if constexpr (!std::has_single_bit(std::uint64_t{kLength}) || kLength > 8)
        prefetch(tile.into, next);
      prefetch_piece<8 * kLength>(tile.into, next);
      if (kLength > 2 || rows.listed != nullptr) prefetch(tile.from.data, rows[i + kAhead]);
      if constexpr (kLength > 2) {
        if (rows.listed != nullptr)
          prefetch(tile.from.data, rows[i + kAhead] + kLength * kBytes<T> - 1);
      }
    }
    const std::uint64_t chosen = index(i);
    if (HWY_UNLIKELY(chosen >= limit)) break;
    add_row<T, double, kLength>(tile.from.data + rows[i], tile.into + place(chosen, i));
  }
  return i;
}

template <class T, std::int64_t kLength, class Index>
HWY_NOINLINE std::int64_t add_rows_by(NarrowTile tile) {
  for (std::int64_t left = tile.slabs.count;; --left) {
    tile.from.rows.count = add_slab<T, kLength, Index>(tile);
    if (left == 1) return tile.from.rows.count;
    tile.into += tile.slabs.into;
    tile.from.data += tile.slabs.from;
  }
}

template <class T>
std::int64_t add_narrow_rows(const NarrowTile& tile) {
  if (tile.index_bytes == 8)
    return for_length(tile.length, [](auto n) {
      return &add_rows_by<T, decltype(n)::value, std::int64_t>;
    })(tile);
  return for_length(tile.length,
                    [](auto n) { return &add_rows_by<T, decltype(n)::value, std::int32_t>; })(tile);
}

// Returns false, with nothing written, if the target holds a NaN. No sum would change that, but
// converting it might change its bits.
template <class T, bool kUsual, class D>
HWY_INLINE bool settle_lanes(D d, const SettleTile& tile, std::int64_t i) {
  std::byte* const own = tile.target + i * kBytes<T>;
  auto total = kUsual || tile.adds ? load_as<T>(d, own) : hn::Zero(d);
  if (HWY_UNLIKELY(!hn::AllTrue(d, hn::Eq(total, total)))) return false;
  total = hn::Add(total, load(d, tile.totals + 8 * i));
  for (std::int64_t part = 1; !kUsual && part < tile.parts; ++part)
    total = hn::Add(total, load(d, tile.totals + part * tile.part_stride + 8 * i));
  store_as<T>(total, own);
  if (tile.clears) store(hn::Set(d, -0.0), tile.totals + 8 * i);
  return true;
}

// The usual tile adds one part.
template <class T, bool kUsual>
HWY_NOINLINE void settle_tile(const SettleTile tile) {
  constexpr std::int64_t kCount = kLanes<Full<double>>;
  for (std::int64_t i = 0; i < tile.count;) {
    for (; i + kCount <= tile.count && settle_lanes<T, kUsual>(Full<double>(), tile, i);
         i += kCount)
      prefetch(tile.target, i * kBytes<T> + kBytesInFlight / 2);
    for (const std::int64_t end = std::min(i + kCount, tile.count); i < end; ++i) {
      if (!settle_lanes<T, kUsual>(Single<double>(), tile, i) && tile.clears)
        write(-0.0, tile.totals + 8 * i);
    }
  }
}

template <class T>
void settle(const SettleTile& tile) {
  (tile.adds && tile.parts == 1) ? settle_tile<T, true>(tile) : settle_tile<T, false>(tile);
}

template <std::int64_t kLength>
HWY_NOINLINE void settle_rows(ListedSettleTile tile) {
  constexpr std::int64_t kAhead = 32;
  const auto settle_one = [&](std::int64_t i) TENFOLD_INLINED {
    std::byte* const totals = tile.totals + tile.rows[i] * 8 * kLength;
    std::byte* const own = tile.target + tile.slots[i] * tile.pitch;
    cover_row<double, kLength>([=](auto d, std::int64_t j) TENFOLD_INLINED {
      store_as<float>(hn::Add(load_as<float>(d, own + 4 * j), load(d, totals + 8 * j)),
                      own + 4 * j);
      store(hn::Set(d, -0.0), totals + 8 * j);
    });
  };
  const auto fetch = [&](std::int64_t i) TENFOLD_INLINED {
    prefetch(tile.target, tile.slots[i] * tile.pitch);
    if constexpr (kLength > 2) prefetch(tile.target, tile.slots[i] * tile.pitch + 4 * kLength - 1);
  };
  for (std::int64_t left = tile.slabs.count;; --left) {
    std::int64_t i = 0;
    if (tile.next.count > 0) {
      const std::int64_t step = ceil_div(2 * tile.next.count, tile.count);
      for (std::int64_t at = tile.next.first; i + 2 <= tile.count; i += 2, at += step) {
        prefetch(tile.target, at);
        if (step > kCacheLine) prefetch(tile.target, at + kCacheLine);
        settle_one(i);
        settle_one(i + 1);
      }
    } else if (tile.far) {
      for (std::int64_t early = 0; early < std::min(kAhead, tile.count); ++early) fetch(early);
      for (; i + kAhead < tile.count; ++i) {
        fetch(i + kAhead);
        settle_one(i);
      }
    }
    for (; i < tile.count; ++i) settle_one(i);
    if (left == 1) return;
    tile.target += tile.slabs.into;
    tile.totals += tile.slabs.from;
  }
}

void settle_listed(const ListedSettleTile& tile) {
  for_length(tile.length, [](auto n) { return &settle_rows<decltype(n)::value>; })(tile);
}

// Each row writes its number to its cell, so the cells need no clearing. A row that then finds
// another's number spoils the cell, which tells that other row, a later one, that it is not alone.
template <std::int64_t kLength>
HWY_NOINLINE std::int64_t add_singles_of(SinglesTile tile) {
  constexpr std::uint16_t kSpoilt = 0xFFFF;
  const Positions rows = tile.from.rows;
  const auto cell_of = [&](std::int64_t slot) TENFOLD_INLINED {
    return tile.cells + (static_cast<std::uint64_t>(slot) * SinglesTile::kMultiplier >> tile.shift);
  };
  const auto fetch = [&](std::int64_t offset) TENFOLD_INLINED {
    prefetch(tile.target, offset);
    if constexpr (kLength > 2) prefetch(tile.target, offset + 4 * kLength - 1);
  };
  for (std::int64_t i = 0; i < rows.count; ++i) {
    const std::int64_t slot = tile.slots[i];
    *cell_of(slot) = static_cast<std::uint16_t>(i);
    if (tile.far) fetch(slot * tile.pitch);
  }
  for (std::int64_t left = tile.slabs.count;; --left) {
    std::int64_t shared = 0;
    for (std::int64_t i = 0; i < rows.count; ++i) {
      const std::int64_t slot = tile.slots[i];
      if (left > 1) fetch(tile.slabs.into + slot * tile.pitch);
      if (std::uint16_t* const cell = cell_of(slot); HWY_LIKELY(*cell == i)) {
        add_row<float, float, kLength>(tile.from.data + rows[i], tile.target + slot * tile.pitch);
      } else {
        *cell = kSpoilt;
        tile.rest[shared++] = static_cast<std::uint16_t>(i);
      }
    }
    if (left == 1) return shared;
    tile.target += tile.slabs.into;
    tile.from.data += tile.slabs.from;
  }
}

std::int64_t add_singles(const SinglesTile& tile) {
  return for_length(tile.length, [](auto n) { return &add_singles_of<decltype(n)::value>; })(tile);
}

void forget_listed(const ListedSettleTile& given) {
  const ListedSettleTile tile = given;  // stores to the target cannot alias a copy
  std::array<float, 2 * kLongestNarrowRow> zeros;
  zeros.fill(-0.0F);
  with_copier(4 * tile.length, [&](const auto copy) TENFOLD_INLINED {
    for (std::int64_t slab = 0; slab < tile.slabs.count; ++slab) {
      for (std::int64_t i = 0; i < tile.count; ++i) {
        copy(reinterpret_cast<const std::byte*>(zeros.data()),
             tile.target + slab * tile.slabs.into + tile.slots[i] * tile.pitch);
      }
    }
  });
}

// One piece of one slot's row, from its first value to the target.
template <class T, class Lane, std::int64_t kCount, std::size_t kVectors>
HWY_INLINE void total_piece(const SlotTile& tile, std::int64_t slot, std::int64_t lane) {
  const hn::FixedTag<Lane, kCount> d;
  constexpr std::int64_t kStep = kCount * kBytes<T>;
  const auto fetch = [&](const std::byte* base, std::int64_t offset) TENFOLD_INLINED {
    prefetch(base, offset);
    prefetch_piece<kStep * kVectors>(base, offset);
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
  for (std::size_t v = 0; v < kVectors; ++v) store_as<T>(totals[v], own + at(v));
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

template <>
constexpr ScatterSumKernels kKernelsOf<float> = {add_narrow_rows<float>, settle<float>,
                                                 total_slots<float>,     add_singles,
                                                 settle_listed,          forget_listed};

}  // namespace

const ScatterSumKernels* find_scatter_sum(DType dtype) {
  return with_type(dtype, []<class T>(T) -> const ScatterSumKernels* {
    if constexpr (Half<T> || std::is_floating_point_v<T>) return &kKernelsOf<T>;
    return nullptr;
  });
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
