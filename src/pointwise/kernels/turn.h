// Transposes from one array straight into another, a line of the output's cache at a time.
#pragma once

#include <algorithm>

#include "pack/transpose.h"
#include "pointwise/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Goes down a strip of the output that is one line wide, and fetches the next strip meanwhile.
template <class T, bool kStreams>
HWY_NOINLINE void turn_strip(const TurnedTile tile, std::int64_t column) {
  using Squares = Transposer<T>;
  using D = typename Squares::D;
  constexpr std::int64_t kSide = Squares::kSide;
  constexpr std::int64_t kWide = kCacheLine / kBytes<T>;
  constexpr std::size_t kAbreast = kWide / kLanes<D>;
  const std::byte* const in = tile.in + column * tile.in_pitch;
  std::byte* const out = tile.out + column * kBytes<T>;
  for (std::int64_t next = 0; next < tile.rows; next += kSide) {
    const std::int64_t row = std::min(next, tile.rows - kSide);
    TENFOLD_UNROLL
    for (std::int64_t j = 0; j < kSide; ++j) {
      const std::int64_t fetched = kWide + next % kWide + j;
      prefetch<Cache::kL2>(in, fetched * tile.in_pitch + round_down(next, kWide) * kBytes<T>);
      if constexpr (!kStreams)
        prefetch<Cache::kL2>(out, (row + j) * tile.out_pitch + 2 * kCacheLine);
    }
    const auto squares = array_from<kAbreast>([&](std::size_t k) TENFOLD_INLINED {
      const std::int64_t first = static_cast<std::int64_t>(k) * kLanes<D>;
      return Squares::across(in + first * tile.in_pitch + row * kBytes<T>, tile.in_pitch);
    });
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kSide; ++i) {
      std::byte* const to = out + (row + static_cast<std::int64_t>(i)) * tile.out_pitch;
      TENFOLD_UNROLL
      for (std::size_t k = 0; k < kAbreast; ++k) {
        std::byte* const piece = to + k * sizeof(squares[k][i]);
        const hn::Repartition<std::uint32_t, D> words;
        if constexpr (kStreams)
          hn::Stream(hn::BitCast(words, squares[k][i]), words,
                     reinterpret_cast<std::uint32_t*>(piece));
        else
          store(squares[k][i], piece);
      }
    }
  }
}

// Ragged edges are covered by strips and squares that overlap their neighbours.
template <class T>
void turn_tile(const TurnedTile& tile) {
  constexpr std::int64_t kWide = kCacheLine / kBytes<T>;
  const auto address = reinterpret_cast<std::uintptr_t>(tile.out);
  const bool may_align = tile.out_pitch % kCacheLine == 0 && address % sizeof(T) == 0 &&
                         (address % kCacheLine == 0 || tile.columns >= 16 * kWide);
  const bool streams = may_align && tile.bypasses_cache;
  std::int64_t column =
      may_align ? static_cast<std::int64_t>(-address % kCacheLine) / kBytes<T> : 0;
  if (column > 0) turn_strip<T, false>(tile, 0);
  for (; column + kWide <= tile.columns; column += kWide)
    (streams ? turn_strip<T, true> : turn_strip<T, false>)(tile, column);
  if (column < tile.columns) turn_strip<T, false>(tile, tile.columns - kWide);
  if (streams) finish_streaming();
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
