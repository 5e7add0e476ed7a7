// The shape of a partition of positions into buckets, each of which has a range of the slots.
#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/cut.h"

namespace tenfold::plan {

// Each strip of the positions is partitioned on its own, so a bucket has a segment in every strip.
struct BucketPlan {
  static constexpr std::int64_t kMostBuckets = 4096;
  static constexpr std::int64_t kMostPositions = std::int64_t{1} << 31;
  static constexpr std::int64_t kItemBytes = 8;

  // Of one strip's list of where its segments begin. Strips do not share a cache line.
  [[nodiscard]] std::int64_t starts_bytes() const { return round_up(4 * (count + 3), kCacheLine); }
  [[nodiscard]] std::int64_t workspace_bytes() const {
    return strips.count * starts_bytes() + round_up(kItemBytes * strips.total, kCacheLine);
  }

  [[nodiscard]] std::int64_t scratch_bytes() const { return (kItemBytes + 4) * strips.size; }

  int slot_bits;  // a bucket has 2 to this power slots
  std::int64_t count;
  Cut strips;
};

inline BucketPlan plan_buckets(std::int64_t positions, std::int64_t slots, int slot_bits) {
  constexpr std::int64_t kShortestSegment = 128;  // on average, or stepping to the next costs more
  constexpr std::int64_t kShortestStrip = 4096;
  constexpr std::int64_t kLongestStrip = 65536;
  const std::int64_t count = ceil_div(slots, std::int64_t{1} << slot_bits);
  const std::int64_t strip =
      std::clamp(std::min(kShortestSegment * count, positions / 4), kShortestStrip, kLongestStrip);
  return {slot_bits, count, cut(positions, strip, kCacheLine / BucketPlan::kItemBytes)};
}

}  // namespace tenfold::plan
