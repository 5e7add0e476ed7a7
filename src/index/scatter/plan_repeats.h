// The shape of a filter that tells which slots several positions choose.
#pragma once

#include <bit>
#include <cstdint>

#include "engine/cut.h"

namespace tenfold::plan {

// Each slot belongs to a cell, which counts to two. Where slots far outnumber positions they share
// cells by a hash, so a slot that is chosen once may pass for repeated, but never the other way.
struct RepeatsPlan {
  static constexpr std::int64_t kCellsInWord = 32;

  [[nodiscard]] std::uint64_t cell_of(std::int64_t slot) const {
    return static_cast<std::uint64_t>(slot) * multiplier >> shift;
  }
  [[nodiscard]] std::int64_t workspace_bytes() const { return tables * words * 8; }

  std::uint64_t multiplier;
  int shift;
  std::int64_t words;   // of one table; whole cache lines
  std::int64_t tables;  // for as many threads at most
};

inline RepeatsPlan plan_repeats(std::int64_t positions, std::int64_t slots) {
  constexpr std::int64_t kLeastCellsEach = 16;
  constexpr std::int64_t kLeastPositionsInTable = 16384;
  const std::uint64_t hashed =
      std::bit_ceil(static_cast<std::uint64_t>(kLeastCellsEach * positions + 512));
  const bool hashes = hashed < static_cast<std::uint64_t>(slots);
  const std::int64_t cells = hashes ? static_cast<std::int64_t>(hashed) : slots;
  return {.multiplier = hashes ? 0x9E3779B97F4A7C15 : 1,
          .shift = hashes ? 64 - std::countr_zero(hashed) : 0,
          .words = round_up(ceil_div(cells, RepeatsPlan::kCellsInWord), kCacheLine / 8),
          .tables = std::clamp<std::int64_t>(positions / kLeastPositionsInTable, 1, 4)};
}

}  // namespace tenfold::plan
