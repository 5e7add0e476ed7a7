// The shape of a stable radix sort of positions by the slot that each chooses.
#pragma once

#include <bit>
#include <cstdint>

#include "engine/cut.h"

namespace tenfold::plan {

// An item is a slot's number above a position. Tasks take strips of the items.
struct SortPlan {
  static constexpr std::int64_t kMaxStrips = 64;
  static constexpr int kMaxDigitBits = 11;  // its buckets' open lines stay in L2

  std::int64_t lowest;  // the offset that stands for slot 0
  int position_bits;
  int digit_bits;
  std::int64_t item_bytes;
  std::int64_t capacity;  // items in each of the two arrays
  std::int64_t strip;
  std::int64_t workspace_bytes;  // a whole number of cache lines
};

// Sorts at most `count` at a time of `positions`.
inline SortPlan plan_sort(std::int64_t count, std::int64_t positions, std::int64_t slots,
                          bool parallel, std::int64_t shortest_strip = 16384) {
  const auto bits_for = [](std::int64_t values) {
    const auto highest = static_cast<std::uint64_t>(std::max<std::int64_t>(values, 2) - 1);
    return static_cast<int>(std::bit_width(highest));
  };
  const int slot_bits = bits_for(slots);
  const int most_bits = std::clamp(bits_for(count) - 2, 4, SortPlan::kMaxDigitBits);
  const Cut strips =
      cut(count, parallel
                     ? std::max<std::int64_t>(ceil_div(count, SortPlan::kMaxStrips), shortest_strip)
                     : count);
  SortPlan sort;
  sort.lowest = 0;
  sort.position_bits = bits_for(positions);
  sort.digit_bits = static_cast<int>(ceil_div(slot_bits, ceil_div(slot_bits, most_bits)));
  sort.item_bytes = slot_bits + sort.position_bits <= 64 ? 8 : 16;
  sort.capacity = count;
  sort.strip = std::max<std::int64_t>(strips.size, 1);
  sort.workspace_bytes =
      round_up(2 * count * sort.item_bytes + (8 * strips.count << sort.digit_bits), kCacheLine);
  return sort;
}

}  // namespace tenfold::plan
