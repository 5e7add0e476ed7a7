#include "exec/take.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "exec/tasks.h"
#include "exec/transfer.h"
#include "plan/tuning.h"

namespace tenfold::exec {
namespace {

using plan::TakeNest;

struct Range {
  std::int64_t first;
  std::int64_t count;
};

// Takes the lowest digit off a task's number, and returns the piece of [0, total) that it names.
Range peel(std::int64_t& task, TakeNest::Cut cut, std::int64_t total) {
  if (cut.count == 1) return {0, total};
  const std::int64_t first = task % cut.count * cut.size;
  task /= cut.count;
  return {first, std::min(cut.size, total - first)};
}

// Turns row-major positions in a strided array into offsets.
void unravel(const plan::Nest<1>& axes, std::span<std::int64_t> positions) {
  // Below 2^32, multiplying by a rounded-up 2^64 / extent gives the exact quotient.
  const bool small = axes.size() <= std::numeric_limits<std::uint32_t>::max();
  std::array<std::uint64_t, kMaxRank> reciprocals;
  for (std::size_t i = 1; i < axes.rank(); ++i) {
    reciprocals[i] = ~std::uint64_t{0} / static_cast<std::uint64_t>(axes[i].extent) + 1;
  }
  for (std::int64_t& position : positions) {
    if (position == cpu::kMissing) continue;
    std::int64_t left = position;
    std::int64_t offset = 0;
    for (std::size_t i = axes.rank() - 1; i > 0; --i) {
      const std::int64_t above =
          small ? multiply_high(left, reciprocals[i]) : left / axes[i].extent;
      offset += (left - above * axes[i].extent) * axes[i].stride[0];
      left = above;
    }
    position = offset + left * axes[0].stride[0];
  }
}

// Some consecutive indices, as offsets into the input.
class IndexTile {
 public:
  IndexTile(const Take& take, const std::byte* indices, Range range) : count_(range.count) {
    const TakeNest& nest = take.nest;
    const DType wide = take.indices.dtype == DType::kUInt64 ? DType::kUInt64 : DType::kInt64;
    const Stretch where = stretch_of(nest.index_in, 0, range.first, range.count, offsets_.data());
    values_ = indices + where.origin;
    if (!take.indices.is_native(wide) || !where.positions.has_stride(8)) {
      Transfer(*take.isa, take.indices, wide)
          .read(values_, one_row(where.positions), widened_.data());
      values_ = widened_.data();
    }

    const bool flattened = nest.axis.rank() > 1;
    const cpu::IndexRule rule = {nest.length, flattened ? 1 : nest.axis.innermost().stride[0],
                                 take.mode, wide == DType::kUInt64};
    has_missing_ = take.isa->index.resolve(values_, count_, rule, offsets_.data());
    if (flattened) unravel(nest.axis, offsets());
  }

  [[nodiscard]] bool has_missing() const { return has_missing_; }
  std::span<std::int64_t> offsets() { return {offsets_.data(), static_cast<std::size_t>(count_)}; }

  [[nodiscard]] std::int64_t value(std::int64_t i) const {
    std::int64_t value = 0;
    std::memcpy(&value, values_ + 8 * i, sizeof value);
    return value;
  }

  // Points the missing indices at the first slice, so that the kernel needs no branch, and lists
  // them. They are overwritten with the fill value afterwards.
  std::span<const std::uint16_t> set_missing_aside() {
    std::size_t found = 0;
    for (std::size_t i = 0; has_missing_ && i < offsets().size(); ++i) {
      const bool missing = offsets_[i] == cpu::kMissing;
      missing_[found] = static_cast<std::uint16_t>(i);
      found += missing ? 1 : 0;
      offsets_[i] = missing ? 0 : offsets_[i];
    }
    return {missing_.data(), found};
  }

 private:
  std::int64_t count_;
  const std::byte* values_;
  bool has_missing_;
  std::array<std::int64_t, plan::kMaxIndexTile> offsets_;
  std::array<std::uint16_t, plan::kMaxIndexTile> missing_;
  Buffer<plan::kMaxIndexTile * 8> widened_;
};

// Writes `bytes.count` bytes of endlessly repeated fill values, starting `bytes.first` into them.
void fill_bytes(const Take& take, const std::byte* given, Range bytes, std::byte* out) {
  const auto count = static_cast<std::size_t>(bytes.count);
  const auto width = static_cast<std::size_t>(take.element_bytes);
  if (given == nullptr && width > take.fill.size()) {
    std::memset(out, 0, count);
    return;
  }
  const std::byte* element = given != nullptr ? given : take.fill.data();
  const std::size_t phase = bytes.first == 0 ? 0 : static_cast<std::size_t>(bytes.first) % width;
  std::size_t done = std::min(width, count);
  for (std::size_t i = 0; i < done; ++i)
    out[i] = element[i + phase < width ? i + phase : i + phase - width];
  for (; done < count; done *= 2) std::memcpy(out + done, out, std::min(done, count - done));
}

// Returns false if it met an index that kRaise refuses.
bool run_task(const Take& take, const TakeData& data, std::int64_t task) {
  const TakeNest& nest = take.nest;
  const Range bytes = peel(task, nest.chunk_cut, nest.chunk);
  const Range range = peel(task, nest.index_cut, nest.index_count);
  const Range rows = peel(task, nest.row_cut, nest.rows.extent);
  const Range outer = peel(task, nest.outer_cut, nest.outer.size());

  IndexTile tile(take, data.indices, range);
  if (tile.has_missing() && take.mode != IndexMode::kFill) return false;
  const std::span<const std::uint16_t> missing = tile.set_missing_aside();

  const auto [in_row, out_row] = nest.rows.stride;
  const std::int64_t out_index = nest.index_out.innermost().stride[0];
  plan::Cursor<2> slab(nest.outer, outer.first);
  for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
    const std::int64_t from = slab.offset(TakeNest::kIn) + rows.first * in_row + bytes.first;
    std::byte* to = data.out + slab.offset(TakeNest::kOut) + rows.first * out_row + bytes.first;
    plan::Cursor<1> place(nest.index_out, range.first);
    auto next_missing = missing.begin();
    for (std::int64_t done = 0; done < range.count;) {
      const std::int64_t count = std::min(place.run(), range.count - done);
      std::byte* run = to + place.offset(0);
      if (nest.length > 0) {
        take.isa->index.gather({data.in + from, run, tile.offsets().data() + done, count, out_index,
                                rows.count, in_row, out_row, bytes.count, nest.index_by_index,
                                nest.reach_low, nest.reach_bytes});
      }
      for (; next_missing != missing.end() && *next_missing < done + count; ++next_missing) {
        for (std::int64_t row = 0; row < rows.count; ++row) {
          fill_bytes(take, data.fill, bytes,
                     run + (*next_missing - done) * out_index + row * out_row);
        }
      }
      place.advance(count);
      done += count;
    }
  }
  return true;
}

// Searches in order, so that the error does not depend on which thread met one first.
BadIndex first_bad_index(const Take& take, const std::byte* indices) {
  const std::int64_t total = take.nest.index_count;
  for (std::int64_t first = 0; first < total; first += plan::kMaxListed) {
    IndexTile tile(take, indices, {first, std::min(plan::kMaxListed, total - first)});
    if (!tile.has_missing()) continue;
    const std::int64_t at = tile.set_missing_aside().front();
    return {first + at, tile.value(at)};
  }
  return {0, 0};  // another thread has changed the indices meanwhile
}

}  // namespace

std::optional<BadIndex> run_take(const Take& take, const TakeData& data, const Executor& executor) {
  if (take.nest.tasks == 0) return std::nullopt;
  std::atomic<bool> refused = false;
  run_tasks(executor, take.nest.parallel, take.nest.tasks, [&](std::int64_t task) {
    if (refused.load(std::memory_order_relaxed) || run_task(take, data, task)) return;
    refused.store(true, std::memory_order_relaxed);
  });
  if (!refused.load(std::memory_order_relaxed)) return std::nullopt;
  return first_bad_index(take, data.indices);
}

}  // namespace tenfold::exec
