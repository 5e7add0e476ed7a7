// Brings a scatter's positions into batches: by whole lines, or through buckets.
#include <algorithm>
#include <bit>
#include <utility>

#include "engine/tasks.h"
#include "index/scatter/run/batch_table.h"
#include "index/scatter/run/buckets.h"
#include "index/scatter/run/run.h"

namespace tenfold::exec {
namespace {

// The next range of slots, if it is likely to have most of its cache lines touched.
Range worth_fetching(const plan::ScatterNest& nest, Range slots, std::int64_t positions) {
  const std::int64_t pitch = std::abs(nest.slots.innermost().stride[0]);
  if (!nest.far || nest.outer.rank() > 0 || pitch >= kCacheLine / 2 ||
      slots.count > positions * kCacheLine / pitch)
    return {};
  return {slots.end(), slots.count};
}

// Returns false if an index was refused. A task of one batch has then written nothing.
bool run_lines(const ScatterRun& run, std::byte* memory, std::int64_t task) {
  const plan::ScatterNest& nest = run.nest;
  const Range own = nest.position_cut.peel(task);
  BatchTable table(run, memory, nest.outer_cut.peel(task));
  for (const Range batch : own.pieces(nest.batches.capacity)) {
    const Range slots = nest.slots_of(batch);
    const Resolved resolved = run.reader.resolve(batch, table.slots());
    if (resolved == Resolved::kRefused) return false;
    const auto [origin, all] =
        stretch_of(nest.map.dense, 0, batch.first, batch.count, table.offsets());
    cpu::Rows values = {run.data.values + origin, all};
    if (resolved != Resolved::kAll) {
      values.rows = keep_if(table.slots(), all, table.offsets(),
                            [](auto, std::int64_t slot) { return slot != cpu::kMissing; });
    }
    const std::int64_t count = values.rows.count;
    if (count == 0) continue;
    if (const std::int64_t least = slots.first; least > 0)
      std::for_each_n(table.slots(), count, [least](std::int64_t& slot) { slot -= least; });
    if (nest.batches.hashes_lines) {
      table.finish_hashed(slots, values);
      continue;
    }
    table.begin(slots);
    table.finish(values, worth_fetching(nest, slots, count));
  }
  return true;
}

// One task's walk through its buckets.
class BucketWalk {
 public:
  BucketWalk(const ScatterRun& run, const Buckets& buckets, std::byte* memory, Range outer)
      : scatter_(run.scatter),
        nest_(run.nest),
        data_(run.data),
        buckets_(buckets),
        table_(run, memory, outer),
        outer_(outer) {}

  void run(Range own) {
    for (std::int64_t first = own.first; first < own.end();) {
      Range some = {first, 1};
      std::int64_t count = buckets_.count_items(some);
      if (count < BatchPlan::kFewestPositions) {
        while (some.end() < own.end()) {
          const std::int64_t more = buckets_.count_items({some.end(), 1});
          if (count + more > std::min(BatchPlan::kUsualPositions, nest_.batches.capacity)) break;
          count += more;
          ++some.count;
        }
      }
      if (count > 0) run_batch(some, count);
      first = some.end();
    }
  }

 private:
  void run_batch(Range buckets, std::int64_t count) {
    const int bits = nest_.batches.buckets.slot_bits;
    const Range slots =
        Range{0, nest_.slots.size()}.piece(buckets.first << bits, buckets.count << bits);
    const bool hashes = buckets.count > 1 || count < BatchPlan::kFewestPositions;
    const bool dense =
        !hashes && scatter_.route.settles_all &&
        plan::is_dense(count, slots.count, nest_.columns.extent * size_of(scatter_.working));
    if (!hashes) table_.begin(slots);
    if (count <= nest_.batches.capacity && !dense) {
      return each_list(buckets, slots.first, nest_.batches.capacity, [&](cpu::Rows values) {
        if (hashes) return table_.finish_hashed(slots, values);
        table_.finish(values, worth_fetching(nest_, slots, count));
      });
    }
    const cpu::Slabs one = {1, 0, 0};
    const std::int64_t most = std::min(plan::kMaxListed, nest_.batches.capacity);
    plan::Cursor<2> slab(nest_.outer, outer_.first);
    for (std::int64_t left = outer_.count; left > 0; --left, slab.advance()) {
      std::byte* const target = data_.target + slab.offset(kTableSide);
      each_list(buckets, slots.first, most, [&](cpu::Rows values) {
        table_.add({values.data + slab.offset(kDenseSide), values.rows}, one, target);
      });
      if (dense) {
        table_.settle_all(target);
        continue;
      }
      each_list(buckets, slots.first, most,
                [&](cpu::Rows values) { table_.settle_listed(values.rows.count, one, target); });
    }
  }

  // Lists what the buckets hold in the table, at most so many at a time, and calls use(values).
  template <class Use>
  void each_list(Range buckets, std::int64_t first_slot, std::int64_t most, const Use& use) {
    std::int64_t listed = 0;
    for (std::int64_t strip = 0; strip < nest_.batches.buckets.strips.count; ++strip) {
      std::span<const Buckets::Item> rest = buckets_.segment(strip, buckets);
      while (!rest.empty()) {
        const auto count =
            static_cast<std::size_t>(std::min<std::int64_t>(std::ssize(rest), most - listed));
        list(rest.first(count), first_slot, listed);
        rest = rest.subspan(count);
        listed += static_cast<std::int64_t>(count);
        if (listed == most) use(values_of(std::exchange(listed, 0)));
      }
    }
    if (listed > 0) use(values_of(listed));
  }

  void list(std::span<const Buckets::Item> items, std::int64_t first_slot, std::int64_t at) const {
    // The next bucket's segment follows this one.
    const auto bytes = std::as_bytes(items);
    for (std::int64_t offset = 0; offset <= std::ssize(bytes); offset += kCacheLine)
      prefetch(bytes.data(), std::ssize(bytes) + offset);
    std::int64_t* const slots = table_.slots() + at;
    std::int64_t* const offsets = table_.offsets() + at;
    for (std::size_t i = 0; i < items.size(); ++i) {
      slots[i] = items[i].slot - first_slot;
      offsets[i] = items[i].cargo;
    }
  }

  [[nodiscard]] cpu::Rows values_of(std::int64_t count) const {
    std::int64_t* const offsets = table_.offsets();
    static_assert(std::endian::native == std::endian::little);
    if (scatter_.route.carries_values)
      return {reinterpret_cast<const std::byte*>(offsets), {count, 8}};
    unravel(nest_.map.dense, {offsets, static_cast<std::size_t>(count)});
    return {data_.values, {count, 0, offsets}};
  }

  const Scatter& scatter_;
  const plan::ScatterNest& nest_;
  const ScatterData& data_;
  const Buckets& buckets_;
  BatchTable table_;
  Range outer_;
};

}  // namespace

bool ScatterRun::in_batches() const {
  const BatchPlan& batches = nest.batches;
  if (!batches.in_buckets) {
    const bool checks_first = nest.map.count > batches.capacity || data.to_clear != nullptr;
    if (executor.cancelled() || (checks_first && !all_indices_pass(reader, executor))) return false;
    clear_target();
    return run_tasks_while_true(writer, nest.parallel, nest.tasks(), [&](std::int64_t task) {
      return run_lines(*this, Slot(scratch).data(), task);
    });
  }
  const Buckets buckets(batches.buckets, aligned(data.workspace));
  if (!buckets.fill(*this)) return false;
  clear_target();
  const std::int64_t tasks = batches.bucket_cut.count * nest.outer_cut.count;
  return run_tasks_until_cancelled(writer, nest.parallel, tasks, [&](std::int64_t task) {
    const Range own = batches.bucket_cut.peel(task);
    const Slot slot(scratch);
    BucketWalk(*this, buckets, slot.data(), nest.outer_cut.peel(task)).run(own);
  });
}

}  // namespace tenfold::exec
