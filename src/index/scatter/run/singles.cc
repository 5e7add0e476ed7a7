#include "index/scatter/run/singles.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "engine/tasks.h"

namespace tenfold::exec {
namespace {

using plan::RepeatsPlan;

// The low half of a word says which cells were chosen, and the high half which were chosen again.
using Word = std::uint64_t;
constexpr int kAgain = RepeatsPlan::kCellsInWord;

// Returns false if an index was refused.
bool count_cells(const RepeatsPlan filter, const IndexReader& reader, Range positions, Word* words,
                 Lookout lookout) {
  std::fill_n(words, filter.words, 0);
  std::array<std::int64_t, 512> slots;
  for (const Range tile : positions.pieces(std::ssize(slots))) {
    if (reader.resolve(tile, slots.data()) == Resolved::kRefused || lookout.sees_cancellation())
      return false;
    for (const std::int64_t slot : std::span(slots.data(), static_cast<std::size_t>(tile.count))) {
      if (slot == cpu::kMissing) continue;
      const Word cell = filter.cell_of(slot);
      const Word bit = Word{1} << cell % kAgain;
      Word& word = words[cell / kAgain];
      word |= bit | (word & bit) << kAgain;
    }
  }
  return true;
}

// Leaves the counts of all positions in the first table.
bool count_all_cells(const RepeatsPlan& filter, const IndexReader& reader, Word* words,
                     const Executor& executor) {
  const std::int64_t count = reader.map.count;
  const std::int64_t tables =
      filter.tables > 1 ? std::min<std::int64_t>(filter.tables, executor.concurrency()) : 1;
  const plan::Cut pieces = plan::cut(count, ceil_div(count, std::max<std::int64_t>(tables, 1)));
  if (!run_tasks_while_true(executor, true, pieces.count, [&](std::int64_t i) {
        return count_cells(filter, reader, pieces[i], words + i * filter.words, {executor, 64});
      })) {
    return false;
  }
  for (std::int64_t table = 1, size = filter.words; table < pieces.count; ++table) {
    const Word* const more = words + table * size;
    for (std::int64_t i = 0; i < size; ++i) words[i] |= more[i] | (words[i] & more[i]) << kAgain;
  }
  return true;
}

// A position that chooses no slot is marked too, and the sort then drops it.
void mark_repeats(const RepeatsPlan filter, const Word* words, Resolved resolved,
                  std::span<const std::int64_t> slots, std::uint8_t* marks) {
  const auto repeats = [&](std::int64_t slot) {
    const Word cell = filter.cell_of(slot);
    return static_cast<std::uint8_t>(words[cell / kAgain] >> (cell % kAgain + kAgain) & 1);
  };
  if (resolved == Resolved::kAll) {
    for (const std::int64_t slot : slots) *marks++ = repeats(slot);
  } else {
    for (const std::int64_t slot : slots) *marks++ = slot == cpu::kMissing ? 1 : repeats(slot);
  }
}

// In every slab of `outer`.
void combine_tile(const ScatterRun& run, cpu::CombineTile tile, Range columns, Range outer) {
  const plan::ScatterNest& nest = run.nest;
  const auto [in_target, in_values] = nest.columns.stride;
  const std::byte* const values = tile.from.data + columns.first * in_values;
  plan::Cursor<2> slab(nest.outer, outer.first);
  for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
    tile.into = run.data.target + slab.offset(kTableSide) + columns.first * in_target;
    tile.from.data = values + slab.offset(kDenseSide);
    if (in_target != size_of(run.scatter.target.dtype)) {
      tile.length = 1;
      tile.slabs = {columns.count, in_target, in_values};
    }
    run.scatter.of_singles.run(tile, in_values);
  }
}

// Returns whether it left any position.
bool run_task(const ScatterRun& run, const Word* words, std::uint8_t* left, ScatterBuffers& buffers,
              std::int64_t task) {
  const plan::ScatterNest& nest = run.nest;
  const Range columns = nest.column_cut.peel(task);
  const Range own = nest.position_cut.peel(task);
  const Range outer = nest.outer_cut.peel(task);
  std::int64_t* const places = buffers.places.data();
  std::int64_t* const offsets = buffers.offsets.data();
  bool left_any = false;
  for (const Range tile : own.pieces(plan::kMaxListed)) {
    // One of the tasks that have these positions speaks for all.
    std::uint8_t* const marks =
        columns.first == 0 && outer.first == 0 ? left + tile.first : buffers.parts.data();
    mark_repeats(nest.repeats, words, run.reader.resolve(tile, places),
                 {places, static_cast<std::size_t>(tile.count)}, marks);
    const auto [origin, all] = stretch_of(nest.map.dense, 0, tile.first, tile.count, offsets);
    const Positions values =
        keep_if(places, all, offsets, [marks](std::int64_t i, auto) { return marks[i] == 0; });
    left_any = left_any || values.count < tile.count;
    if (values.count == 0) continue;
    unravel(nest.slots, {places, static_cast<std::size_t>(values.count)});
    combine_tile(run,
                 {.into = nullptr,
                  .places = places,
                  .from = {run.data.values + origin, values},
                  .length = columns.count,
                  .far_into = nest.far,
                  .upcoming = run.reader.upcoming(tile.end())},
                 columns, outer);
  }
  return left_any;
}

}  // namespace

Singles combine_singles(const ScatterRun& run, std::byte* workspace, std::uint8_t* left) {
  auto* const words = reinterpret_cast<Word*>(workspace);
  if (!count_all_cells(run.nest.repeats, run.reader, words, run.executor)) return Singles::kRefused;
  run.clear_target();
  std::atomic<bool> left_any = false;
  run_tasks(run.executor, run.nest.parallel, run.nest.tasks(), [&](std::int64_t task) {
    const Slot slot(run.scratch);
    if (run_task(run, words, left, slot.make<ScatterBuffers>(), task))
      left_any.store(true, std::memory_order_relaxed);
  });
  return left_any.load(std::memory_order_relaxed) ? Singles::kSomeLeft : Singles::kAllDone;
}

}  // namespace tenfold::exec
