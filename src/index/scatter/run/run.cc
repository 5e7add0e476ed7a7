// The methods that walk the positions in order: in place, and into private tables.
#include "index/scatter/run/run.h"

#include <algorithm>
#include <limits>

#include "engine/tasks.h"
#include "engine/tuning.h"
#include "engine/zero.h"
#include "index/run_along.h"
#include "index/run_shares.h"
#include "index/scatter/run/product.h"
#include "index/scatter/run/tables.h"
#include "runtime/range_flags.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kTile = plan::kMaxListed;
// For single elements, so that indices, values and a small table all stay in L1.
constexpr std::int64_t kShortTile = 256;

std::int64_t count_shares(const ScatterRun& run) {
  const ScatterRoute& route = run.scatter.route;
  if (route.most_shares <= 1 || run.executor.concurrency() <= 1) return 1;
  const std::int64_t wanted = run.executor.concurrency() * route.tasks_per_thread;
  return std::min(ceil_div(wanted, run.nest.tasks()), route.most_shares);
}

// Whether neighbours mostly share their place, judged by a few of them.
bool come_in_runs(const std::int64_t* places, std::int64_t count) {
  constexpr std::int64_t kSamples = 16;
  std::int64_t changes = 0;
  for (std::int64_t i = 0; i < kSamples; ++i) {
    const std::int64_t at = (count - 1) * i / kSamples;
    changes += places[at] != places[at + 1] ? 1 : 0;
  }
  return changes <= kSamples / 4;
}

// One task's walk through its positions.
class Walk {
 public:
  Walk(const ScatterRun& run, const Shares& shares, ScatterBuffers& buffers, Lookout lookout,
       std::int64_t task)
      : scatter_(run.scatter),
        nest_(run.nest),
        data_(run.data),
        buffers_(buffers),
        lookout_(lookout),
        reader_(run.reader),
        share_(shares[task % shares.count()]),
        alone_(shares.count() == 1) {
    task /= shares.count();
    columns_ = nest_.column_cut.peel(task);
    part_ = task % nest_.position_cut.count;
    positions_ = nest_.position_cut.peel(task);
    outer_ = nest_.outer_cut.peel(task);
  }

  // Each of these returns false if an index was refused.
  bool into_target() {
    if (!scatter_.include_self) {
      each_tile(positions_, [&](cpu::CombineTile tile) {
        each_run_of_slabs(tile, nullptr, [&] {
          tile.from = {scatter_.identity.data(), {tile.from.rows.count, 0}};
          tile.slabs.from = 0;
          scatter_.resetter.run(tile, 0);
        });
      });
    }
    Range rest = positions_;
    if (scatter_.route.copies_along && alone_) {
      const Along along = {data_.target, const_cast<std::byte*>(data_.values),
                           size_of(scatter_.target.dtype), true};
      rest = rest.piece(rest.first + copy_along(reader_, along, rest), rest.count);
    }
    return each_tile(rest, [&](const cpu::CombineTile& tile) { add_values(tile, nullptr); });
  }

  bool into_table_of_part() { return into_table({scatter_, data_.workspace, part_}); }

  bool through_own_table(std::byte* memory) {
    const ScatterTable table(scatter_, memory, nest_.slots_of(positions_), outer_);
    return through(table, table.slots(), {0, table.elements()});
  }

  // A share reads every index, so it need not wait for the others to know that all have passed.
  bool through_share_of_table() {
    const ScatterTable table(scatter_, data_.workspace, 0);
    const Range slots = share_.rows(table.pitch(), nest_.slots.size());
    return through(table, slots, {slots.first * columns_.count, slots.count * columns_.count});
  }

 private:
  bool through(const ScatterTable& table, Range slots, Range elements) {
    table.clear(scatter_, elements);
    if (!into_table(table)) return false;
    merge_table(scatter_, table, slots, buffers_, data_.target);
    return true;
  }

  bool into_table(const ScatterTable& table) {
    origin_ = table.offset_of(0);
    // With few slots all are soon marked. Other shares' marks must not be read.
    const Range slots = table.slots();
    const bool marks =
        scatter_.marks_slots && columns_.first == 0 && outer_.first == table.slabs().first;
    std::int64_t unmarked = marks ? slots.first : slots.end();
    const auto add_resolved = [&](const cpu::CombineTile& tile) {
      const std::span places(tile.places, static_cast<std::size_t>(tile.from.rows.count));
      if (unmarked < slots.end()) {
        table.mark(places);
        while (alone_ && unmarked < slots.end() && *table.mark_of(unmarked) != std::byte{0})
          ++unmarked;
      }
      if (!scatter_.route.adds_narrow_rows) return add_values(tile, &table);
      add_narrow_rows(table, 0,
                      {.indices = std::as_bytes(places).data(),
                       .index_bytes = 8,
                       .limit = std::numeric_limits<std::int64_t>::max(),
                       .pitch = 1,
                       .from = tile.from});
    };
    if (!alone_ || !scatter_.route.adds_unresolved) return each_tile(positions_, add_resolved);

    for (const Range piece : positions_.pieces(4 * kTile)) {
      const std::int64_t rest = piece.first + add_unresolved(table, piece);
      if (!each_tile(piece.piece(rest, piece.count), add_resolved)) return false;
      if (lookout_.sees_cancellation()) return false;
    }
    return true;
  }

  // Returns how many it added before it met an index that needs resolving.
  [[nodiscard]] std::int64_t add_unresolved(const ScatterTable& table, Range positions) const {
    const plan::IndexMap& map = nest_.map;
    plan::Cursor<1> index(map.indices, positions.first);
    plan::Cursor<1> value(map.dense, positions.first);
    plan::Cursor<1> own(map.table, positions.first);
    std::int64_t done = 0;
    while (done < positions.count) {
      std::int64_t count = std::min({positions.count - done, index.run(), value.run()});
      if (map.table.rank() > 0) count = std::min(count, own.run());
      const std::int64_t added = add_narrow_rows(
          table, origin_ + own.offset(0),
          {.indices = data_.indices + index.offset(0),
           .index_bytes = size_of(scatter_.indices.stored.dtype),
           .limit = map.chosen[0].extent,
           .pitch = map.chosen[0].stride[0],
           .step = map.table.innermost().stride[0],
           .from = {data_.values + value.offset(0), {count, map.dense.innermost().stride[0]}}});
      done += added;
      if (added < count) break;
      index.advance(count);
      value.advance(count);
      own.advance(count);
    }
    return done;
  }

  // In each slab, `offset` bytes into the table. Returns how many rows it added.
  std::int64_t add_narrow_rows(const ScatterTable& table, std::int64_t offset,
                               cpu::NarrowTile tile) const {
    tile.length = scatter_.reals(columns_.count);
    tile.far = table.slab_bytes() >= plan::kLargeTableBytes;
    each_run_of_slabs(tile, &table, [&] {
      tile.into += offset;
      tile.from.rows.count = scatter_.of_value_sums->add_narrow_rows(tile);
    });
    return tile.from.rows.count;
  }

  void add_values(cpu::CombineTile tile, const ScatterTable* table) const {
    each_run_of_slabs(tile, table,
                      [&] { scatter_.of_values.run(tile, nest_.columns.stride[kDenseSide]); });
  }

  // Points `tile` at each in turn, and calls use(). With no table, it goes into the target.
  template <class Tile, class Use>
  void each_run_of_slabs(Tile& tile, const ScatterTable* table, const Use& use) const {
    const std::byte* values = tile.from.data + columns_.first * nest_.columns.stride[kDenseSide];
    std::byte* target = data_.target + columns_.first * nest_.columns.stride[kTableSide];
    const auto [in_target, in_values] = nest_.outer.innermost().stride;
    plan::Cursor<2> slab(nest_.outer, outer_.first);
    for (std::int64_t first = outer_.first; first < outer_.end(); first += tile.slabs.count) {
      tile.slabs = {outer_.piece(first, slab.run()).count,
                    table != nullptr ? table->slab_bytes() : in_target, in_values};
      tile.into =
          table != nullptr ? table->at(first, columns_.first) : target + slab.offset(kTableSide);
      tile.from.data = values + slab.offset(kDenseSide);
      use();
      slab.advance(tile.slabs.count);
    }
  }

  // A tile's share of the slab that the next run of positions will write to.
  [[nodiscard]] cpu::Bytes next_into(Range tile) const {
    if (nest_.slab.bytes == 0) return {0, 0};
    const std::int64_t run = nest_.map.table.innermost().extent;
    const plan::Cursor<1> next(nest_.map.table, tile.first + run);
    return {next.offset(0) + nest_.slab.low + tile.first % run * nest_.slab.bytes / run,
            tile.count * nest_.slab.bytes / run};
  }

  template <class Use>
  bool each_tile(Range positions, const Use& use) {
    std::int64_t* const places = buffers_.places.data();
    std::int64_t* const offsets = buffers_.offsets.data();
    const std::int64_t most =
        columns_.count == 1 && outer_.count == 1 && alone_ ? kShortTile : kTile;
    // A tile that stays within a long run of the table's loop needs no list of its offsets.
    const std::int64_t run = nest_.map.table.innermost().extent;
    for (Range tile = {positions.first, 0}; tile.end() < positions.end();) {
      const std::int64_t first = tile.end();
      tile = positions.piece(first, run >= 64 ? std::min(most, run - first % run) : most);
      const Resolved resolved = reader_.resolve(tile, places);
      if (resolved == Resolved::kRefused || lookout_.sees_cancellation()) return false;
      auto [origin, values] = stretch_of(nest_.map.dense, 0, first, tile.count, offsets);
      if (!alone_ || resolved != Resolved::kAll) values = share_.keep(places, values, offsets);
      if (values.count == 0) continue;
      if (const std::int64_t shift = origin_; shift != 0)
        std::for_each_n(places, values.count, [shift](std::int64_t& place) { place += shift; });
      use(cpu::CombineTile{
          .into = nullptr,
          .places = places,
          .from = {data_.values + origin, values},
          .length = columns_.count,
          .in_runs = columns_.count >= 16 && values.count > 1 && come_in_runs(places, values.count),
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
  ScatterBuffers& buffers_;
  Lookout lookout_;
  const IndexReader& reader_;
  Share share_;
  bool alone_;
  std::int64_t part_;
  Range columns_;
  Range positions_;
  Range outer_;
  std::int64_t origin_ = 0;  // where the map's offset 0 would lie in the table
};

// Returns false if an index was refused, or if `step` did.
template <class Step>
bool walk_all(const ScatterRun& run, const Executor& executor, const Step& step) {
  const Shares shares(count_shares(run), run.reader);
  return run_tasks_while_true(
      executor, run.nest.parallel, run.nest.tasks() * shares.count(), [&](std::int64_t task) {
        const Slot slot(run.scratch);
        Walk walk(run, shares, slot.make<ScatterBuffers>(), Lookout(executor, 64), task);
        return step(walk, slot.data() + sizeof(ScatterBuffers));
      });
}

}  // namespace

// Nothing is written until every index has passed.
bool ScatterRun::in_tables() const {
  if (scatter.route.merges_own_share && count_shares(*this) > 1) {
    // Each thread's rows of the table then stay in its own cache from first to last.
    return !executor.cancelled() &&
           walk_all(*this, writer, [](Walk& walk, auto) { return walk.through_share_of_table(); });
  }
  clear_tables(*this);
  if (!walk_all(*this, executor, [](Walk& walk, auto) { return walk.into_table_of_part(); }))
    return false;
  if (!scatter.merges_everything()) clear_target();
  merge_tables(*this);
  return true;
}

bool ScatterRun::in_place_or_lines() const {
  using enum plan::ScatterMethod;
  if (nest.map.count > 0 && !all_indices_pass(reader, executor)) return false;
  if (nest.method != kLines || !scatter.merges_everything()) clear_target();
  if (nest.method == kNothing) return true;
  if (!scatter.multiplies_floats) {
    return walk_all(*this, writer, [&](Walk& walk, std::byte* table) {
      return nest.method == kLines ? walk.through_own_table(table) : walk.into_target();
    });
  }
  save_target(*this);
  const auto stays_in_range = [](Walk& walk, auto) {
    const runtime::RangeFlags flags;
    return walk.into_target() && !flags.overflowed() && !flags.underflowed();
  };
  return walk_all(*this, writer, stays_in_range) || start_again_sorted(*this);
}

void ScatterRun::clear_target() const {
  if (data.to_clear == nullptr) return;
  set_to_zero(*scatter.isa, *data.to_clear, size_of(scatter.target.dtype), data.target, executor);
}

bool run_scatter(const Scatter& scatter, const ScatterData& data, const Executor& executor) {
  const plan::ScatterNest& nest = scatter.nest;
  const Uncancellable to_the_end(executor);
  const bool is_disposable = data.to_clear != nullptr || data.list != nullptr;
  const ScatterRun run = {.scatter = scatter,
                          .nest = nest,
                          .data = data,
                          .reader = scatter.reader(data),
                          .scratch = {nest.scratch, data.workspace + nest.shared_bytes, executor},
                          .executor = executor,
                          .writer = is_disposable ? executor : to_the_end};
  switch (nest.method) {
    case plan::ScatterMethod::kTables: return run.in_tables();
    case plan::ScatterMethod::kBatches: return run.in_batches();
    case plan::ScatterMethod::kSorted: return run.sorted();
    default: return run.in_place_or_lines();
  }
}

}  // namespace tenfold::exec
