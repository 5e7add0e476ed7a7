#include "index/scatter/run/buckets.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "engine/tasks.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kSlotsAtOnce = 256;

}  // namespace

bool Buckets::fill(const ScatterRun& run) const {
  const std::byte* const values = run.scatter.route.carries_values ? run.data.values : nullptr;
  const plan::Cut tasks = plan::cut(
      plan_.strips.count, plan::kTaskBytes / plan::BucketPlan::kItemBytes / plan_.strips.size);
  return run_tasks_while_true(run.executor, run.nest.parallel, tasks.count, [&](std::int64_t task) {
    const Slot slot(run.scratch);
    for (std::int64_t strip = tasks[task].first; strip < tasks[task].end(); ++strip) {
      if (!fill_strip(run.reader, values, strip, slot.data())) return false;
    }
    return true;
  });
}

// The items are put in order in scratch, which stays in cache, and then copied. A store that misses
// L1 takes several times as long as the rest, unless it is one of a stream.
bool Buckets::fill_strip(const IndexReader& reader, const std::byte* values, std::int64_t strip,
                         std::byte* scratch) const {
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

}  // namespace tenfold::exec
