// Gathers from rows that fit in two 16-byte vectors, such as pixels, by shuffling bytes.
#pragma once

#include <algorithm>
#include <array>

#include "index/kernels/kernels.h"
#include "simd/memory.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// Returns how many leading rows it gathered. Vectors run on into later rows, so some are left.
HWY_INLINE std::int64_t shuffle_short_rows(const GatherTile& tile) {
  constexpr std::int64_t kVector = 16;
  constexpr std::int64_t kWindow = 2 * kVector;
  if (tile.rows < 64 || tile.in_row <= 0 || tile.in_row > kWindow || tile.out_row > kVector ||
      tile.out_row != tile.indices * tile.chunk ||
      (tile.indices > 1 && tile.out_index != tile.chunk)) {
    return 0;
  }
  const auto [low, high] = std::minmax_element(tile.offsets, tile.offsets + tile.indices);
  const std::int64_t spare = kWindow - (*high + tile.chunk - *low);
  if (spare < 0) return 0;
  const std::int64_t each = std::min(kVector / tile.out_row, spare / tile.in_row + 1);
  if (each * tile.indices < 3) return 0;

  // For each vector of the window, which of its bytes go where. The rest come out as zeros.
  std::array<std::uint8_t, kWindow> picks;
  picks.fill(0x80);
  for (std::int64_t row = 0, to = 0; row < each; ++row) {
    for (std::int64_t i = 0; i < tile.indices; ++i) {
      const std::int64_t first = row * tile.in_row + tile.offsets[i] - *low;
      for (std::int64_t from = first; from < first + tile.chunk; ++from, ++to) {
        picks[static_cast<std::size_t>(round_down(from, kVector) + to)] =
            static_cast<std::uint8_t>(from % kVector);
      }
    }
  }
  const hn::Full128<std::uint8_t> d;
  const auto of_first = hn::LoadU(d, picks.data());
  const auto of_second = hn::LoadU(d, picks.data() + kVector);
  const std::byte* const in = tile.in + *low;
  std::byte* const out = tile.out;
  const std::int64_t in_row = tile.in_row;
  const std::int64_t out_row = tile.out_row;
  const std::int64_t end =
      tile.rows - std::max(ceil_div(kVector, out_row), ceil_div(kWindow, in_row));
  std::int64_t row = 0;
  for (; row < end; row += each) {
    const std::byte* const from = in + row * in_row;
    prefetch(from, kBytesInFlight / 2);
    store(hn::Or(hn::TableLookupBytesOr0(load(d, from), of_first),
                 hn::TableLookupBytesOr0(load(d, from + kVector), of_second)),
          out + row * out_row);
  }
  return row;
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
