// Resolves indices to offsets, and copies what lies there.
#include <algorithm>
#include <array>
#include <bit>

#include "index/kernels/kernels.h"
#include "index/kernels/short_rows.h"
#include "pack/transpose.h"
#include "simd/memory.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// Measured on Zen 3.
constexpr std::int64_t kLastLevelBytes = 8 << 20;
constexpr std::int64_t kLinesInFlight = 48;

constexpr std::int64_t kMostJoined = 128;
constexpr std::int64_t kLeastCrowdedBytes = 16 << 10;  // lines that span less all fit L1
constexpr std::int64_t kLeastForLibrary = 8 << 10;

// The CPU's own string instructions spare the read of the lines that they replace. But on Zen 3
// they take twenty times as long if the copy lies just after the original, each within its page.
struct CopyByLibrary {
  std::int64_t length;
  HWY_INLINE void operator()(const std::byte* from, std::byte* to) const {
    constexpr std::uintptr_t kPage = 4096;
    const auto lead = reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
    if ((lead - 1) % kPage < 31) return CopyVectors{length}(from, to);
    std::memcpy(to, from, static_cast<std::size_t>(length));
  }
};

// Applies `position` to every index, and says whether all results were inside the axis.
template <class Position>
HWY_INLINE bool resolve_with(const std::byte* HWY_RESTRICT indices, std::int64_t count,
                             const IndexRule& rule, std::int64_t* HWY_RESTRICT offsets,
                             Position position) {
  const auto length = static_cast<std::uint64_t>(rule.length);
  const auto at = [&](std::int64_t i) HWY_ATTR {
    return static_cast<std::uint64_t>(position(read<std::int64_t>(indices + 8 * i)));
  };
  // The top bit is set if a position is negative or at least the length.
  std::uint64_t outside = 0;
  const auto scale_all = [&](auto scale) HWY_ATTR {
    const auto scale_some = [&](std::int64_t first, std::int64_t some) TENFOLD_INLINED {
      for (std::int64_t i = 0; i < some; ++i) {
        const std::uint64_t place = at(first + i);
        outside |= place | (length - 1 - place);
        offsets[first + i] = static_cast<std::int64_t>(scale(place));
      }
    };
    constexpr std::int64_t kGroup = 64;
    std::int64_t done = 0;
    for (; done + kGroup <= count; done += kGroup) {
      for (std::int64_t i = 0; i < kGroup; i += 8) prefetch(indices, 8 * (done + i + 4 * kGroup));
      scale_some(done, kGroup);
    }
    scale_some(done, count - done);
  };
  if (const auto stride = static_cast<std::uint64_t>(rule.stride); std::has_single_bit(stride)) {
    scale_all([shift = std::countr_zero(stride)](std::uint64_t place)
                  HWY_ATTR { return place << shift; });
  } else {
    scale_all([stride](std::uint64_t place) HWY_ATTR { return place * stride; });
  }
  if (outside >> 63 == 0) return true;
  // Another thread may have changed an index since, so each is scaled again as it is checked.
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint64_t place = at(i);
    offsets[i] = place < length ? static_cast<std::int64_t>(place) * rule.stride : kMissing;
  }
  return false;
}

template <class Copy>
HWY_INLINE void copy_row(const GatherTile& tile, const std::byte* in, std::byte* out,
                         std::int64_t first, std::int64_t end, Copy copy) {
#pragma GCC unroll 4
  for (std::int64_t i = first; i < end; ++i) copy(in + tile.offsets[i], out + i * tile.out_index);
}

template <class Copy>
HWY_NOINLINE void gather_index_by_index(const GatherTile tile, Copy copy) {
  constexpr std::int64_t kAhead = 4;
  const std::int64_t span = std::min(tile.rows * std::abs(tile.in_row), 8 * kCacheLine);
  const std::int64_t direction = tile.in_row < 0 ? -1 : 1;
  for (std::int64_t i = 0; i < tile.indices; ++i) {
    const std::int64_t ahead = tile.offsets[std::min(i + kAhead, tile.indices - 1)];
    for (std::int64_t at = 0; at < span; at += kCacheLine)
      prefetch(tile.in, ahead + direction * at);
    const std::byte* in = tile.in + tile.offsets[i];
    std::byte* out = tile.out + i * tile.out_index;
#pragma GCC unroll 4
    for (std::int64_t row = 0; row < tile.rows; ++row)
      copy(in + row * tile.in_row, out + row * tile.out_row);
  }
}

// The indices hit most lines of a short axis, so the next row is fetched whole, and in order.
template <class Copy>
HWY_NOINLINE void gather_streaming_rows(const GatherTile tile, Copy copy) {
  constexpr std::int64_t kGroup = 8;
  const std::int64_t per_group =
      round_up(ceil_div(tile.reach_bytes, ceil_div(tile.indices, kGroup)), kCacheLine);
  const std::int64_t rows_ahead =
      ceil_div(std::max<std::int64_t>(kBytesInFlight / 2, 2048), tile.reach_bytes);
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const std::byte* in = tile.in + row * tile.in_row;
    std::byte* out = tile.out + row * tile.out_row;
    const std::int64_t next = rows_ahead * tile.in_row + tile.reach_low;
    std::int64_t fetched = 0;
    for (std::int64_t i = 0; i < tile.indices; i += kGroup) {
      for (const std::int64_t until = std::min(fetched + per_group, tile.reach_bytes);
           fetched < until; fetched += kCacheLine) {
        prefetch(in, next + fetched);
      }
      if (i + kGroup <= tile.indices) {
        copy_row(tile, in, out, i, i + kGroup, copy);
      } else {
        copy_row(tile, in, out, i, tile.indices, copy);
      }
    }
  }
}

// Calls use(from, to, its row, the offset from there of a later chunk) on each chunk. The later one
// is `lead` chunks ahead, running on into the next row.
template <class Use>
HWY_INLINE void for_each_chunk(const GatherTile& tile, std::int64_t lead, const Use& use) {
  const std::int64_t distance = std::min(lead, tile.indices);
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const std::byte* in = tile.in + row * tile.in_row;
    std::byte* out = tile.out + row * tile.out_row;
    for (std::int64_t i = 0; i < tile.indices; ++i) {
      const std::int64_t next = i + distance;
      const std::int64_t ahead = next < tile.indices
                                     ? tile.offsets[next]
                                     : tile.in_row + tile.offsets[next - tile.indices];
      use(in + tile.offsets[i], out + i * tile.out_index, in, ahead);
    }
  }
}

template <class Copy>
HWY_NOINLINE void gather_looking_ahead(const GatherTile tile, Copy copy) {
  for_each_chunk(tile, kLinesInFlight,
                 [&](auto from, auto to, auto in, auto ahead) TENFOLD_INLINED {
                   prefetch(in, ahead);
                   if constexpr (!std::is_empty_v<Copy>) prefetch(in, ahead + tile.chunk - 1);
                   copy(from, to);
                 });
}

// Asks for a line of a later chunk with each line that it copies: of a long burst of prefetches,
// most would be dropped.
template <class CopyLine, class Copy>
HWY_NOINLINE void gather_long_chunks(const GatherTile tile, CopyLine copy_line, Copy copy_rest) {
  const std::int64_t lead = ceil_div(kLinesInFlight * kCacheLine, tile.chunk);
  const std::int64_t whole = round_down(tile.chunk - 1, kCacheLine);
  for_each_chunk(tile, lead, [&](auto from, auto to, auto in, auto ahead) TENFOLD_INLINED {
    for (std::int64_t at = 0; at < whole; at += kCacheLine) {
      prefetch(in, ahead + at);
      copy_line(from + at, to + at);
    }
    prefetch(in, ahead + whole);
    prefetch(in, ahead + tile.chunk - 1);
    copy_rest(from + tile.chunk - copy_rest.length, to + tile.chunk - copy_rest.length);
  });
}

template <class Copy>
HWY_NOINLINE void gather_cached(const GatherTile tile, Copy copy) {
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    copy_row(tile, tile.in + row * tile.in_row, tile.out + row * tile.out_row, 0, tile.indices,
             copy);
  }
}

HWY_NOINLINE void gather_tile(const GatherTile& tile) {
  const bool short_axis = tile.reach_bytes <= kCachedBytes;
  const bool hits_most_lines = tile.indices * std::max(tile.chunk, kCacheLine) >= tile.reach_bytes;
  // Loads of single elements overlap well enough by themselves while they hit the last-level cache.
  const bool near = tile.chunk <= 8 && tile.reach_bytes <= kLastLevelBytes;
  const auto gather = [&](auto copy) HWY_ATTR {
    if (tile.index_by_index) return gather_index_by_index(tile, copy);
    if ((tile.revisits || (tile.rows == 1 && !tile.rows_follow)) && (short_axis || near))
      return gather_cached(tile, copy);
    if (short_axis && hits_most_lines) return gather_streaming_rows(tile, copy);
    if constexpr (std::is_same_v<decltype(copy), CopyVectors>) {
      return gather_long_chunks(tile, CopyExactly<kCacheLine>(), CopyVectors{kCacheLine});
    } else if constexpr (std::is_same_v<decltype(copy), CopyPastCache>) {
      if (tile.chunk > kCacheLine) {
        return gather_long_chunks(
            tile, [](auto* from, auto* to) TENFOLD_INLINED { CopyPastCache{kCacheLine}(from, to); },
            CopyPastCache{(tile.chunk - 1) % kCacheLine + 1});
      }
    }
    if constexpr (!std::is_same_v<decltype(copy), CopyVectors>) gather_looking_ahead(tile, copy);
  };
  const auto grid = reinterpret_cast<std::uintptr_t>(tile.out) |
                    static_cast<std::uintptr_t>(tile.chunk | tile.out_index | tile.out_row);
  if (!tile.bypasses_cache && tile.chunk >= kLeastForLibrary)
    return gather_cached(tile, CopyByLibrary{tile.chunk});
  if (!tile.bypasses_cache || grid % 16 != 0) return with_copier(tile.chunk, gather);
  gather(CopyPastCache{tile.chunk});
  finish_streaming();
}

// With few indices, several rows count as one, so that the inner loop is long.
HWY_NOINLINE void gather_joined_rows(const GatherTile& tile) {
  const std::int64_t each = std::min(kMostJoined / tile.indices, tile.rows / 4);
  std::array<std::int64_t, kMostJoined> offsets;
  std::int64_t* next = offsets.data();
  for (std::int64_t row = 0; row < each; ++row) {
    for (std::int64_t i = 0; i < tile.indices; ++i) *next++ = row * tile.in_row + tile.offsets[i];
  }
  GatherTile joined = tile;
  joined.offsets = offsets.data();
  joined.indices *= each;
  joined.rows /= each;
  joined.in_row *= each;
  joined.out_row *= each;
  joined.reach_low += std::min<std::int64_t>((each - 1) * tile.in_row, 0);
  joined.reach_bytes += (each - 1) * std::abs(tile.in_row);
  gather_tile(joined);
  if (tile.rows % each == 0) return;
  joined.in += joined.rows * joined.in_row;
  joined.out += joined.rows * joined.out_row;
  joined.indices = tile.rows % each * tile.indices;
  joined.rows = 1;
  gather_tile(joined);
}

// The rows are neighbours in the output, where the places of the indices share a few cache sets. So
// each index's line is filled in a buffer first.
HWY_NOINLINE void gather_across(const GatherTile& tile) {
  constexpr std::int64_t kIndices = 128;
  alignas(kCacheLine) std::array<std::byte, kIndices * kCacheLine> lines;
  GatherTile piece = tile;
  piece.out = lines.data();
  piece.out_index = kCacheLine;
  for (std::int64_t row = 0; row < tile.rows; row += piece.rows) {
    piece.in = tile.in + row * tile.in_row;
    piece.rows = std::min(kCacheLine / tile.chunk, tile.rows - row);
    for (std::int64_t first = 0; first < tile.indices; first += kIndices) {
      piece.offsets = tile.offsets + first;
      piece.indices = std::min(kIndices, tile.indices - first);
      piece.revisits = first > 0 || tile.revisits;
      gather_tile(piece);
      std::byte* const out = tile.out + first * tile.out_index + row * tile.chunk;
      with_copier(piece.rows * tile.chunk, [&](auto copy) HWY_ATTR {
        for (std::int64_t i = 0; i < piece.indices; ++i)
          copy(lines.data() + i * kCacheLine, out + i * tile.out_index);
      });
    }
  }
}

// Where the rows are neighbours in the table and the indices are in the output. Returns false, with
// nothing done, if the tile does not suit.
HWY_INLINE bool gather_by_squares(const GatherTile& tile) {
  if (tile.in_row != tile.chunk || tile.out_index != tile.chunk || tile.chunk > 8 ||
      !std::has_single_bit(static_cast<std::uint64_t>(tile.chunk)))
    return false;
  const Grid grid = {{tile.rows, tile.in_row}, {tile.indices, 0, tile.offsets}};
  bool done = false;
  with_width(tile.chunk, [&]<class T>(T) HWY_ATTR {
    if constexpr (sizeof(T) <= 8) {
      done = Transposer<T>::accepts(grid);
      if (done) Transposer<T>::run(tile.in, grid, tile.out, tile.out_row);
    }
  });
  return done;
}

}  // namespace

bool truncate_indices(const std::byte* floats, std::int64_t count, std::byte* indices) {
  bool fits = true;
  for_each_vector<double>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
    // A small integer adds to the bits of this as it does to its value.
    const auto magic = hn::Set(d, 0x1.8p52);
    const hn::RebindToSigned<decltype(d)> di;
    const auto x = load(d, floats + 8 * i);
    store(hn::Sub(hn::BitCast(di, hn::Add(hn::Trunc(x), magic)), hn::BitCast(di, magic)),
          indices + 8 * i);
    if (!hn::AllTrue(d, hn::Lt(hn::Abs(x), hn::Set(d, 0x1p51)))) fits = false;
  });
  return fits;
}

bool resolve_indices(const std::byte* indices, std::int64_t count, const IndexRule& rule,
                     std::int64_t* offsets) {
  const std::int64_t n = rule.length;
  // A "negative" unsigned index is really beyond 2^63.
  const std::int64_t from_end = rule.is_unsigned ? 0 : n;
  const auto resolve = [&](auto position) HWY_ATTR {
    return resolve_with(indices, count, rule, offsets, position);
  };
  if (rule.mode == IndexMode::kClip) {
    const std::int64_t negative = rule.is_unsigned ? n - 1 : 0;
    return !resolve([=](std::int64_t i) HWY_ATTR { return i < 0 ? negative : std::min(i, n - 1); });
  }
  if (rule.mode != IndexMode::kWrap) {
    return !resolve([=](std::int64_t i) HWY_ATTR { return i < 0 ? i + from_end : i; });
  }
  // Most wrapped indices are less than one turn out, and need no division.
  if (resolve([=](std::int64_t i)
                  HWY_ATTR { return i < 0 ? i + from_end : (i >= n ? i - n : i); })) {
    return false;
  }
  return !resolve([=, is_unsigned = rule.is_unsigned](std::int64_t i) HWY_ATTR {
    if (is_unsigned) {
      return static_cast<std::int64_t>(static_cast<std::uint64_t>(i) %
                                       static_cast<std::uint64_t>(n));
    }
    return i % n < 0 ? i % n + n : i % n;
  });
}

void gather_chunks(const GatherTile& tile) {
  if (tile.out_row == tile.chunk && tile.chunk <= 16 && tile.rows >= 4 && !tile.index_by_index &&
      crowds_cache_sets(tile.out_index) &&
      tile.indices * std::abs(tile.out_index) > kLeastCrowdedBytes)
    return gather_across(tile);
  if (gather_by_squares(tile)) return;
  const std::int64_t done = shuffle_short_rows(tile);
  GatherTile rest = tile;
  rest.in += done * tile.in_row;
  rest.out += done * tile.out_row;
  rest.rows -= done;
  if (rest.rows == 0) return;
  const bool joins = tile.indices <= kMostJoined / 4 && rest.rows >= 16 && !tile.index_by_index &&
                     tile.chunk <= kCacheLine && tile.out_row == tile.indices * tile.out_index;
  joins ? gather_joined_rows(rest) : gather_tile(rest);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
