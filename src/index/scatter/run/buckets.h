// Partitions positions by the range of slots that each chooses. Those of one slot stay in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <span>

#include "engine/tasks.h"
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
  [[nodiscard]] bool fill(const ScatterRun& run) const {
    const std::byte* const values = run.scatter.route.carries_values ? run.data.values : nullptr;
    const plan::Cut tasks = plan::cut(
        plan_.strips.count, plan::kTaskBytes / plan::BucketPlan::kItemBytes / plan_.strips.size);
    return run_tasks_while_true(
        run.executor, run.nest.parallel, tasks.count, [&](std::int64_t task) {
          const Slot slot(run.scratch);
          for (std::int64_t strip = tasks[task].first; strip < tasks[task].end(); ++strip) {
            if (!fill_strip(run.reader, values, strip, slot.data())) return false;
          }
          return true;
        });
  }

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

  // The items are put in order in scratch, which stays in cache, and then copied. A store that
  // misses L1 takes several times as long as the rest, unless it is one of a stream.
  [[nodiscard]] bool fill_strip(const IndexReader& reader, const std::byte* values,
                                std::int64_t strip, std::byte* scratch) const {
    constexpr std::int64_t kSlotsAtOnce = 256;
    const Range positions = plan_.strips[strip];
    const int bits = plan_.slot_bits;
    auto* const items = reinterpret_cast<Item*>(scratch);
    auto* const slots = reinterpret_cast<std::uint32_t*>(items + plan_.strips.size);
    // Each entry of `next` moves from its bucket's start to its end, which is the following start.
    // Positions that choose no slot go to one more bucket.
    std::uint32_t* const starts = starts_of(strip);
    std::uint32_t* const next = starts + 1;
    std::uint32_t* const counts = starts + 2;
    std::fill_n(starts, plan_.count + 3, 0);
    std::array<std::int64_t, kSlotsAtOnce> listed;
    for (const auto [done, count] : Range{0, positions.count}.pieces(kSlotsAtOnce)) {
      const std::int64_t first = positions.first + done;
      const Resolved resolved = reader.resolve({first, count}, listed.data());
      if (resolved == Resolved::kRefused) return false;
      if (resolved != Resolved::kAll)
        std::replace(listed.data(), listed.data() + count, cpu::kMissing, plan_.count << bits);
      std::copy_n(listed.data(), count, slots + done);
      const std::byte* const upcoming = reader.upcoming(first + count);
      for (std::int64_t i = 0; i < count; ++i) {
        prefetch(upcoming, 8 * i);
        ++counts[slots[done + i] >> bits];
      }
    }
    std::partial_sum(counts, counts + plan_.count, counts);

    const auto move = [=](Range tile, const auto cargo_of) {
      for (std::int64_t i = 0; i < tile.count; ++i) {
        const std::uint32_t slot = slots[tile.first - positions.first + i];
        Item* const item = items + next[slot >> bits]++;
        // No hardware prefetcher follows this many streams.
        prefetch(reinterpret_cast<const std::byte*>(item), kCacheLine);
        *item = {slot, cargo_of(i)};
      }
    };
    for (const Range tile : positions.pieces(kSlotsAtOnce)) {
      if (values == nullptr) {
        move(tile, [=](std::int64_t i) { return static_cast<std::uint32_t>(tile.first + i); });
        continue;
      }
      const Stretch where = stretch_of(reader.map.dense, 0, tile.first, tile.count, listed.data());
      move(tile, [=](std::int64_t i) {
        std::uint32_t value;
        std::memcpy(&value, values + where.origin + where.positions[i], sizeof value);
        return value;
      });
    }
    std::copy_n(items, positions.count, items_ + positions.first);
    return true;
  }

  const plan::BucketPlan& plan_;
  std::byte* starts_;
  Item* items_;
};

}  // namespace tenfold::exec
