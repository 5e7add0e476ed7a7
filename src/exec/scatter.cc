// The two methods that walk the positions in order: in place, and into private tables.
#include "exec/scatter.h"

#include <algorithm>
#include <array>

#include "exec/scatter_tables.h"
#include "exec/shares.h"
#include "exec/tasks.h"
#include "plan/tuning.h"

namespace tenfold::exec {
namespace {

using plan::kDenseSide;
using plan::kTableSide;
using plan::ScatterMethod;

constexpr std::int64_t kTile = plan::kMaxListed;
// For single elements, so that indices, values and a small table all stay in L1.
constexpr std::int64_t kShortTile = 256;

bool all_indices_pass(const IndexReader& reader, const Executor& executor) {
  if (!reader.may_refuse()) return true;
  const plan::Cut pieces = plan::cut(reader.map.count, 2 * plan::kTaskBytes / 8);
  return run_tasks_while_true(executor, true, pieces.count, [&](std::int64_t task) {
    std::array<std::int64_t, plan::kMaxIndexTile> offsets;
    const Range own = pieces[task];
    for (std::int64_t first = own.first; first < own.end(); first += std::ssize(offsets)) {
      const Range tile = own.piece(first, std::ssize(offsets));
      if (reader.resolve_chosen(tile, offsets.data()) == Resolved::kRefused) return false;
    }
    return true;
  });
}

std::int64_t count_shares(const Scatter& scatter, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const std::int64_t row_bytes = nest.column_cut.size * size_of(scatter.working);
  // Passing over another's index takes about as long as combining a narrow row that is in cache.
  if (!nest.parallel || (row_bytes < 32 && !nest.far)) return 1;
  const std::int64_t wanted = executor.concurrency() * (row_bytes >= 512 ? 4 : 1);
  if (executor.concurrency() == 1 || nest.tasks() >= wanted) return 1;
  const std::int64_t work = nest.position_cut.size * nest.outer_cut.size * (row_bytes + 8);
  return std::min({ceil_div(wanted, nest.tasks()),
                   std::max(row_bytes / 2, Shares::kMostOfNarrowRows),
                   ceil_div(work, plan::kTaskBytes), nest.slots.size()});
}

// One task's walk through its positions.
class Walk {
 public:
  Walk(const Scatter& scatter, const ScatterData& data, const Shares& shares, std::int64_t task)
      : scatter_(scatter),
        nest_(scatter.nest),
        data_(data),
        reader_{*scatter.isa, scatter.indices, nest_.map, data.indices},
        share_(shares[task % shares.count()]),
        alone_(shares.count() == 1) {
    task /= shares.count();
    columns_ = nest_.column_cut.peel(task);
    part_ = task % nest_.position_cut.count;
    positions_ = nest_.position_cut.peel(task);
    outer_ = nest_.outer_cut.peel(task);
  }

  // Each of these returns false if an index was refused.
  bool into_target(Lookout& lookout) {
    const std::int64_t columns = columns_.first * nest_.columns.stride[kTableSide];
    const auto in_target = [&](cpu::CombineTile& tile, std::int64_t, const plan::Cursor<2>& slab) {
      tile.into = data_.target + slab.offset(kTableSide) + columns;
      tile.slabs.into = nest_.outer.innermost().stride[kTableSide];
    };
    if (!scatter_.include_self) {
      each_tile(lookout, [&](const cpu::CombineTile& whole) {
        each_run_of_slabs(whole, in_target, [&](cpu::CombineTile tile) {
          tile.from = {scatter_.identity.data(), {tile.from.rows.count, 0}};
          tile.slabs.from = 0;
          scatter_.resetter.run(tile, 0);
        });
      });
    }
    return each_tile(lookout, [&](const cpu::CombineTile& tile) { add_values(tile, in_target); });
  }

  bool into_table(Lookout& lookout) {
    const ScatterTable table(scatter_, data_.workspace, part_);
    const auto in_table = [&](cpu::CombineTile& tile, std::int64_t slab, const plan::Cursor<2>&) {
      tile.into = table.at(slab, columns_.first);
      tile.slabs.into = table.slab_bytes();
    };
    // With few slots all are soon marked. Other shares' marks must not be read.
    const std::int64_t slots = nest_.slots.size();
    const bool marks = scatter_.marks_slots && columns_.first == 0 && outer_.first == 0;
    std::int64_t unmarked = marks ? 0 : slots;
    return each_tile(lookout, [&](const cpu::CombineTile& tile) {
      if (unmarked < slots) {
        table.mark({tile.places, static_cast<std::size_t>(tile.from.rows.count)});
        while (alone_ && unmarked < slots && table.is_marked(unmarked)) ++unmarked;
      }
      add_values(tile, in_table);
    });
  }

 private:
  // `aim` points a tile at its destination, given the first slab's number and cursor.
  template <class Aim, class Use>
  void each_run_of_slabs(const cpu::CombineTile& whole, const Aim& aim, const Use& use) const {
    plan::Cursor<2> slab(nest_.outer, outer_.first);
    for (std::int64_t first = outer_.first; first < outer_.end();) {
      cpu::CombineTile tile = whole;
      tile.slabs.count = outer_.piece(first, slab.run()).count;
      tile.slabs.from = nest_.outer.innermost().stride[kDenseSide];
      tile.from.data += slab.offset(kDenseSide) + columns_.first * nest_.columns.stride[kDenseSide];
      aim(tile, first, slab);
      use(tile);
      slab.advance(tile.slabs.count);
      first += tile.slabs.count;
    }
  }

  template <class Aim>
  void add_values(const cpu::CombineTile& whole, const Aim& aim) const {
    each_run_of_slabs(whole, aim, [&](const cpu::CombineTile& tile) {
      scatter_.of_values.run(tile, nest_.columns.stride[kDenseSide]);
    });
  }

  // A tile's share of the slab that the next run of positions will write to.
  [[nodiscard]] cpu::CombineTile::Bytes next_into(Range tile) const {
    if (nest_.slab.bytes == 0) return {0, 0};
    const std::int64_t run = nest_.map.table.innermost().extent;
    const plan::Cursor<1> next(nest_.map.table, tile.first + run);
    return {next.offset(0) + nest_.slab.low + tile.first % run * nest_.slab.bytes / run,
            tile.count * nest_.slab.bytes / run};
  }

  template <class Use>
  bool each_tile(Lookout& lookout, const Use& use) {
    const std::int64_t most =
        columns_.count == 1 && outer_.count == 1 && alone_ ? kShortTile : kTile;
    // A tile that stays within a long run of the table's loop needs no list of its offsets.
    const std::int64_t run = nest_.map.table.innermost().extent;
    for (Range tile = {positions_.first, 0}; tile.end() < positions_.end();) {
      const std::int64_t first = tile.end();
      tile = positions_.piece(first, run >= 64 ? std::min(most, run - first % run) : most);
      const Resolved resolved = reader_.resolve(tile, places_.data());
      if (resolved == Resolved::kRefused || lookout.sees_cancellation()) return false;
      auto [origin, values] = stretch_of(nest_.map.dense, 0, first, tile.count, offsets_.data());
      if (!alone_ || resolved != Resolved::kAll)
        values = share_.keep(places_.data(), values, offsets_.data());
      if (values.count == 0) continue;
      use(cpu::CombineTile{.into = nullptr,
                           .places = places_.data(),
                           .from = {data_.values + origin, values},
                           .length = columns_.count,
                           .far_into = nest_.far,
                           .far_from = nest_.parallel,
                           .upcoming = reader_.upcoming(tile.end()),
                           .next_into = next_into(tile)});
    }
    return true;
  }

  const Scatter& scatter_;
  const plan::ScatterNest& nest_;
  const ScatterData& data_;
  IndexReader reader_;
  Share share_;
  bool alone_;
  std::int64_t part_;
  Range columns_;
  Range positions_;
  Range outer_;
  std::array<std::int64_t, kTile> places_;
  std::array<std::int64_t, kTile> offsets_;
};

}  // namespace

bool run_scatter(const Scatter& scatter, const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  if (nest.method == ScatterMethod::kSorted) {
    return run_sorted_scatter(scatter, data, nullptr, executor).has_value();
  }
  const IndexReader reader = {*scatter.isa, scatter.indices, nest.map, data.indices};
  if (nest.method == ScatterMethod::kNothing)
    return nest.map.count == 0 || all_indices_pass(reader, executor);

  const bool in_place = nest.method == ScatterMethod::kInPlace;
  if (in_place && !all_indices_pass(reader, executor)) return false;
  if (!in_place) clear_tables(scatter, data, executor);
  const Shares shares(count_shares(scatter, executor), reader);
  const Uncancellable to_the_end(executor);
  const Executor& runner = in_place ? to_the_end : executor;
  const bool passed = run_tasks_while_true(
      runner, nest.parallel, nest.tasks() * shares.count(), [&](std::int64_t task) {
        Walk walk(scatter, data, shares, task);
        Lookout lookout(runner, 64);
        return in_place ? walk.into_target(lookout) : walk.into_table(lookout);
      });
  if (passed && !in_place) merge_tables(scatter, data, executor);
  return passed;
}

}  // namespace tenfold::exec
