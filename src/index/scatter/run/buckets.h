// Partitions positions by the range of slots that each chooses. Those of one slot stay in order.
#pragma once

#include <cstdint>
#include <span>

#include "index/scatter/run/run.h"

namespace tenfold::exec {

class Buckets {
 public:
  struct Item {
    std::uint32_t slot;
    std::uint32_t cargo;  // the position, or the bits of its value if the route carries those
  };
  static_assert(sizeof(Item) == plan::BucketPlan::kItemBytes);

  // `workspace` is aligned.
  Buckets(const plan::BucketPlan& plan, std::byte* workspace)
      : plan_(plan),
        starts_(workspace),
        items_(reinterpret_cast<Item*>(workspace + plan.strips.count * plan.starts_bytes())) {}

  // Leaves out the positions that choose no slot. Returns false if an index was refused, or on
  // cancellation.
  [[nodiscard]] bool fill(const ScatterRun& run) const;

  // What some neighbouring buckets hold of one strip.
  [[nodiscard]] std::span<const Item> segment(std::int64_t strip, Range buckets) const {
    const std::uint32_t* const starts = starts_of(strip);
    const Item* const items = items_ + strip * plan_.strips.size;
    return {items + starts[buckets.first], items + starts[buckets.end()]};
  }

  [[nodiscard]] std::int64_t count_items(Range buckets) const {
    std::int64_t count = 0;
    for (std::int64_t strip = 0; strip < plan_.strips.count; ++strip)
      count += std::ssize(segment(strip, buckets));
    return count;
  }

 private:
  [[nodiscard]] std::uint32_t* starts_of(std::int64_t strip) const {
    return reinterpret_cast<std::uint32_t*>(starts_ + strip * plan_.starts_bytes());
  }
  [[nodiscard]] bool fill_strip(const IndexReader& reader, const std::byte* values,
                                std::int64_t strip, std::byte* scratch) const;

  const plan::BucketPlan& plan_;
  std::byte* starts_;
  Item* items_;
};

}  // namespace tenfold::exec
