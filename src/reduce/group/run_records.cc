// Groups of single elements, or of a few, without a sort: each element is absorbed into its group's
// record, in the private table of its part.
#include <algorithm>
#include <array>
#include <cstring>

#include "engine/tasks.h"
#include "engine/transfer.h"
#include "index/run_shares.h"
#include "reduce/group/run_record_table.h"
#include "reduce/run/absorb.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kTile = plan::kLongLabelTile;
// A tile goes to the Row kernel if its runs of one label are this long on average. That shapes the
// arithmetic.
constexpr std::int64_t kLeastMeanRun = 16;

// One task's walk through a part's positions.
class Walk {
 public:
  Walk(const GroupRun& run, std::int64_t part, const Shares& shares, std::int64_t share)
      : run_(run),
        group_(run.group),
        nest_(group_.nest),
        table_(group_, run.part(part)),
        share_(shares[share]),
        alone_(shares.count() == 1) {}

  bool add(Range positions) {
    const Resolved resolved = run_.reader.resolve_chosen(positions, places_.data());
    if (resolved == Resolved::kRefused) return false;
    const bool in_runs = has_long_runs(positions.count);
    picks_ = {positions.count, 0, kEveryElement.data()};
    if (!alone_ || resolved != Resolved::kAll) {
      picks_ = share_.keep(places_.data(), picks_, own_picks_.data());
    }
    if (picks_.count == 0) return true;
    const cpu::Upcoming labels = {run_.reader.upcoming(positions.end()), 0,
                                  size_of(group_.labels.stored.dtype)};
    cpu::Tile tile;  // GCC would clear a braced one first, with a slow instruction
    tile.length = positions.count;
    tile.key = nest_.key_step * positions.first;
    tile.key_step = nest_.key_step;
    tile.first = false;
    tile.streaming = nest_.far;
    plan::Cursor kept(nest_.kept, 0);
    for (std::int64_t lane = 0; lane < nest_.kept.size(); ++lane, kept.advance()) {
      absorb_tile(
          group_.recipe, packed_.data(), tile,
          group_.recipe.from_lane(table_.states(0).only(), lane),
          [&](std::size_t k, DType dtype, std::byte* buffer) {
            return fetch(k, dtype, run_.operands[k] + kept.offset(k), positions, in_runs, buffer);
          },
          [&](const cpu::ReduceKernels& kernels, cpu::Tile& shown, cpu::States into) {
            shown.rows = picks_;
            shown.upcoming = labels;
            in_runs ? absorb_runs(kernels, shown, into)
                    : kernels.listed(shown, places_.data(), into);
          });
    }
    if (nest_.counts_members) count_members(in_runs);
    return true;
  }

 private:
  // It looks at the labels of every share, so that the number of threads has no say in the bits.
  [[nodiscard]] bool has_long_runs(std::int64_t count) const {
    const std::int64_t* const places = places_.data();
    std::int64_t changes = 0;
    for (std::int64_t i = 1; i < count && changes * kLeastMeanRun < count; ++i) {
      changes += places[i] != places[i - 1] ? 1 : 0;
    }
    return changes * kLeastMeanRun < count;
  }

  void count_members(bool in_runs) const {
    const auto grow = [sizes = table_.first_size(), places = places_.data()](std::int64_t i,
                                                                             std::int64_t members) {
      *reinterpret_cast<std::int64_t*>(sizes + places[i]) += members;
    };
    if (in_runs) return each_run(grow);
    const std::int64_t picked = picks_.count;
    // The speed of so short a loop would else depend on where its code happens to lie.
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < picked; ++i) grow(i, 1);
  }

  // Calls use(first pick, length) for neighbouring elements of one group.
  template <class Use>
  void each_run(const Use& use) const {
    const std::int64_t* const picks = picks_.listed;
    const std::int64_t* const places = places_.data();
    for (std::int64_t i = 0, end = 1; i < picks_.count; i = end++) {
      while (end < picks_.count && places[end] == places[i] && picks[end] == picks[end - 1] + 1)
        ++end;
      use(i, end - i);
    }
  }

  void absorb_runs(const cpu::ReduceKernels& kernels, const cpu::Tile& whole,
                   cpu::States into) const {
    each_run([&](std::int64_t i, std::int64_t length) {
      const std::int64_t first = picks_[i];
      cpu::Tile run = whole;
      run.data += first * size_of(kernels.traits.input);
      if (run.partner.data != nullptr) run.partner.data += first * size_of(kernels.traits.partner);
      run.rows = {1, 0};
      run.length = length;
      run.key += first * run.key_step;
      kernels.row(run, {into.data + places_[static_cast<std::size_t>(i)], into.pitch});
    });
  }

  // A Row kernel may read from before its row, so runs are always packed.
  cpu::Rows fetch(std::size_t operand, DType dtype, const std::byte* data, Range positions,
                  bool in_runs, std::byte* buffer) {
    const auto [origin, where] =
        stretch_of(nest_.members[operand], 0, positions.first, positions.count, listed_.data());
    const bool lies_well = !in_runs && where.has_stride(size_of(dtype));
    if (lies_well && group_.recipe.route.access[operand] == plan::Access::kInPlace)
      return {data + origin, {1, 0}};
    Transfer(*group_.recipe.isa, nest_.stored[operand], dtype)
        .read(data + origin, one_row(where), buffer);
    return {buffer, {1, 0}};
  }

  const GroupRun& run_;
  const Group& group_;
  const plan::GroupNest& nest_;
  RecordTable table_;
  Share share_;
  bool alone_;
  Positions picks_ = {};  // which of the tile's elements are this share's
  std::array<std::int64_t, kTile> own_picks_;
  std::array<std::int64_t, kTile> listed_;
  std::array<std::int64_t, kTile> places_;
  Buffer<plan::kPackedRecordBytes + plan::kPackPaddingBytes> packed_;
};
static_assert(sizeof(Walk) <= plan::kRecordsSlotBytes);

void finish_tile(const GroupRun& run, GroupTile tile, std::byte* scratch) {
  const Group& group = run.group;
  static_assert(plan::kGroupStateBytes <= plan::kRecordsSlotBytes);
  const TileStates total = group.states_at(scratch, group.nest.lanes());
  const TileStates later =
      group.states_at(scratch + plan::kGroupStateBytes / 2, group.nest.lanes());
  std::array<std::int64_t, plan::kMaxTileGroups> sizes = {};
  for (std::int64_t part = 0; part < group.nest.part_cut.count; ++part) {
    RecordTable(run.group, run.part(part))
        .load(tile.groups, part == 0 ? total : later, sizes.data());
    if (part > 0) total.merge(later, tile.lanes());
  }
  const RecipeStates states = total.only();
  group.recipe.settle(states, tile.lanes());
  run.sink(tile, {group.recipe, states}, sizes.data());
}

}  // namespace

bool run_with_records(const GroupRun& run) {
  const Executor& executor = run.executor;
  const plan::GroupNest& nest = run.group.nest;
  const std::int64_t parts = nest.part_cut.count;
  const bool large = nest.has_large_parts();
  const plan::Cut pieces =
      plan::cut(nest.group_cut.total, 2 * plan::kTaskBytes / nest.record_bytes);
  run_tasks(executor, large, parts * pieces.count, [&](std::int64_t task) {
    const Range groups = pieces.peel(task);
    RecordTable(run.group, run.part(task)).clear(groups, Slot(run.slots).data());
  });

  const std::int64_t wanted = nest.parallel ? ceil_div(executor.concurrency(), parts) : 1;
  const Shares shares(std::min({wanted, Shares::kMostOfNarrowRows, nest.group_cut.total}),
                      run.reader);
  const bool accepted =
      run_tasks_while_true(executor, nest.parallel, parts * shares.count(), [&](std::int64_t task) {
        const Slot slot(run.slots);
        Walk& walk = slot.make<Walk>(run, task % parts, shares, task / parts);
        Lookout lookout(executor, 64);
        for (const Range tile :
             nest.part_cut[task % parts].pieces(run.group.recipe.route.longest)) {
          if (!walk.add(tile) || lookout.sees_cancellation()) return false;
        }
        return true;
      });
  if (!accepted) return false;
  run_tasks(executor, large, nest.tiles(), [&](std::int64_t number) {
    finish_tile(run, {nest, number}, Slot(run.slots).data());
  });
  return true;
}

}  // namespace tenfold::exec
