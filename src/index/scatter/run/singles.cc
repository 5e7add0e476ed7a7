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
  for (std::int64_t first = positions.first; first < positions.end(); first += std::ssize(slots)) {
    const Range tile = positions.piece(first, std::ssize(slots));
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

// Moves the places to the front, lists their values, and returns how many there are.
std::int64_t keep_unmarked(const std::uint8_t* marks, const Positions values, std::int64_t* places,
                           std::int64_t* listed) {
  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < values.count; ++i) {
    places[kept] = places[i];
    listed[kept] = values[i];
    kept += marks[i] ^ 1;
  }
  return kept;
}

// In every slab of `outer`.
void combine_tile(const Scatter& scatter, const ScatterData& data, cpu::CombineTile tile,
                  Range columns, Range outer) {
  const plan::ScatterNest& nest = scatter.nest;
  const auto [in_target, in_values] = nest.columns.stride;
  const std::byte* const values = tile.from.data + columns.first * in_values;
  plan::Cursor<2> slab(nest.outer, outer.first);
  for (std::int64_t left = outer.count; left > 0; --left, slab.advance()) {
    tile.into = data.target + slab.offset(kTableSide) + columns.first * in_target;
    tile.from.data = values + slab.offset(kDenseSide);
    if (in_target != size_of(scatter.target.dtype)) {
      tile.length = 1;
      tile.slabs = {columns.count, in_target, in_values};
    }
    scatter.of_singles.run(tile, in_values);
  }
}

// Returns whether it left any position.
bool run_task(const Scatter& scatter, const ScatterData& data, const IndexReader& reader,
              const Word* words, std::uint8_t* left, ScatterBuffers& buffers, std::int64_t task) {
  const plan::ScatterNest& nest = scatter.nest;
  const Range columns = nest.column_cut.peel(task);
  const Range own = nest.position_cut.peel(task);
  const Range outer = nest.outer_cut.peel(task);
  std::int64_t* const places = buffers.places.data();
  std::int64_t* const offsets = buffers.offsets.data();
  bool left_any = false;
  for (std::int64_t first = own.first; first < own.end(); first += plan::kMaxListed) {
    const Range tile = own.piece(first, plan::kMaxListed);
    // One of the tasks that have these positions speaks for all.
    std::uint8_t* const marks =
        columns.first == 0 && outer.first == 0 ? left + first : buffers.parts.data();
    mark_repeats(nest.repeats, words, reader.resolve(tile, places),
                 {places, static_cast<std::size_t>(tile.count)}, marks);
    const auto [origin, values] = stretch_of(nest.map.dense, 0, first, tile.count, offsets);
    const std::int64_t kept = keep_unmarked(marks, values, places, offsets);
    left_any = left_any || kept < tile.count;
    if (kept == 0) continue;
    unravel(nest.slots, {places, static_cast<std::size_t>(kept)});
    combine_tile(scatter, data,
                 {.into = nullptr,
                  .places = places,
                  .from = {data.values + origin, {kept, 0, offsets}},
                  .length = columns.count,
                  .far_into = nest.far,
                  .upcoming = reader.upcoming(tile.end())},
                 columns, outer);
  }
  return left_any;
}

}  // namespace

Singles combine_singles(const Scatter& scatter, const ScatterData& data, std::byte* workspace,
                        std::uint8_t* left, const Scratch& scratch, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const IndexReader reader = scatter.reader(data);
  auto* const words = reinterpret_cast<Word*>(workspace);
  if (!count_all_cells(nest.repeats, reader, words, executor)) return Singles::kRefused;
  clear_target(scatter, data, executor);
  std::atomic<bool> left_any = false;
  run_tasks(executor, nest.parallel, nest.tasks(), [&](std::int64_t task) {
    const Slot slot(scratch);
    if (run_task(scatter, data, reader, words, left, slot.make<ScatterBuffers>(), task))
      left_any.store(true, std::memory_order_relaxed);
  });
  return left_any.load(std::memory_order_relaxed) ? Singles::kSomeLeft : Singles::kAllDone;
}

}  // namespace tenfold::exec
