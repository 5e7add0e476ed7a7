#include "index/take/run.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "engine/tasks.h"
#include "engine/tuning.h"
#include "index/run_along.h"

namespace tenfold::exec {
namespace {

using plan::TakeNest;

// Points the missing indices at the first slice, so that the kernel needs no branch, and lists
// them. They are overwritten with the fill value afterwards.
std::size_t set_missing_aside(std::span<std::int64_t> offsets, std::uint16_t* missing) {
  std::size_t found = 0;
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const bool is_missing = offsets[i] == cpu::kMissing;
    missing[found] = static_cast<std::uint16_t>(i);
    found += is_missing ? 1 : 0;
    offsets[i] = is_missing ? 0 : offsets[i];
  }
  return found;
}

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

struct Task {
  Task(const TakeNest& nest, std::int64_t number)
      : bytes(nest.chunk_cut.peel(number)),
        indices(nest.index_cut.peel(number)),
        rows(nest.row_cut.peel(number)),
        outer(nest.outer_cut.peel(number)) {}

  Range bytes;
  Range indices;
  Range rows;
  Range outer;
};

void copy_slices(const Take& take, const TakeData& data, const Task& task, bool bypasses_cache,
                 const std::int64_t* offsets, std::span<const std::uint16_t> missing) {
  const TakeNest& nest = take.nest;
  const plan::IndexMap& map = nest.map;
  const auto [bytes, range, rows, outer] = task;
  const std::size_t found = missing.size();
  const auto [in_row, out_row] = nest.rows.stride;
  const std::int64_t out_index = map.dense.innermost().stride[0];
  const bool rows_follow = nest.by_runs && nest.rows.extent == 1;
  const std::int64_t next_row = rows_follow ? map.table[map.table.rank() - 2].stride[0] : in_row;
  plan::Cursor<2> slab(nest.outer, outer.first);
  for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
    const std::int64_t from = slab.offset(kTableSide) + rows.first * in_row + bytes.first;
    std::byte* to = data.out + slab.offset(kDenseSide) + rows.first * out_row + bytes.first;
    plan::Cursor<1> place(map.dense, range.first);
    plan::Cursor<1> own(map.table, nest.by_runs ? range.first : 0);
    std::size_t next = 0;
    for (std::int64_t done = 0; done < range.count;) {
      std::int64_t count = std::min(place.run(), range.count - done);
      if (nest.by_runs) count = std::min(count, own.run());
      std::byte* run = to + place.offset(0);
      if (std::cmp_less(found, range.count)) {
        take.isa->index.gather({data.in + from + own.offset(0), run, offsets + done, count,
                                out_index, rows.count, next_row, out_row, bytes.count,
                                nest.index_by_index, rows_follow, nest.revisits && range.first > 0,
                                bypasses_cache && found == 0, nest.reach.low, nest.reach.bytes});
      }
      for (; next < found && missing[next] < done + count; ++next) {
        for (std::int64_t row = 0; row < rows.count; ++row) {
          fill_bytes(take, data.fill, bytes,
                     run + (missing[next] - done) * out_index + row * out_row);
        }
      }
      place.advance(count);
      if (nest.by_runs) own.advance(count);
      done += count;
    }
  }
}

// Out of line, so that its list and the offsets do not make one large frame.
[[gnu::noinline]] void copy_or_fill(const Take& take, const TakeData& data, const Task& task,
                                    bool bypasses_cache, std::int64_t* offsets) {
  std::array<std::uint16_t, plan::kMaxIndexTile> missing;
  const std::size_t found =
      set_missing_aside({offsets, static_cast<std::size_t>(task.indices.count)}, missing.data());
  copy_slices(take, data, task, bypasses_cache, offsets, {missing.data(), found});
}

bool run_task(const Take& take, const TakeData& data, bool bypasses_cache, const Task& task) {
  const IndexReader reader = {*take.isa, take.indices, take.nest.map, data.indices};
  if (take.copies_along) {
    const Along along = {const_cast<std::byte*>(data.in), data.out, take.nest.chunk, false};
    if (copy_along(reader, along, task.indices) == task.indices.count) return true;
  }
  std::array<std::int64_t, plan::kMaxIndexTile> offsets;
  const Resolved resolved = take.nest.by_runs ? reader.resolve_chosen(task.indices, offsets.data())
                                              : reader.resolve(task.indices, offsets.data());
  if (resolved == Resolved::kRefused) return false;
  if (resolved == Resolved::kAll)
    copy_slices(take, data, task, bypasses_cache, offsets.data(), {});
  else
    copy_or_fill(take, data, task, bypasses_cache, offsets.data());
  return true;
}

}  // namespace

bool run_take(const Take& take, const TakeData& data, const Executor& executor) {
  if (take.checks_first &&
      !all_indices_pass({*take.isa, take.indices, take.nest.map, data.indices}, executor))
    return false;
  const bool bypasses_cache = should_bypass_cache(data.out, take.nest.bypass.middle);
  return run_tasks_while_true(
      executor, take.nest.parallel, take.nest.tasks, [&](std::int64_t task) {
        return run_task(take, data, bypasses_cache && take.nest.bypass.includes(task),
                        {take.nest, task});
      });
}

}  // namespace tenfold::exec
