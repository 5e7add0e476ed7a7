#include "reduce/group/run_records.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/tasks.h"
#include "engine/transfer.h"
#include "index/run_shares.h"
#include "reduce/group/run_record_table.h"
#include "reduce/run/screen.h"

namespace tenfold::exec {
namespace {

using plan::kInput;
using plan::kMask;
using plan::kOther;
using KeptCursor = plan::Cursor<plan::GroupNest::kOut + 1>;

// These shape the arithmetic. A short tile leaves room in L1 for the records, and a long one lets
// distant records be fetched well ahead.
constexpr std::int64_t kShortTile = 256;
constexpr std::int64_t kTile = 1024;
constexpr std::int64_t kLeastMeanRun = 16;

constexpr std::array<std::int64_t, kTile> kEveryElement = [] {
  std::array<std::int64_t, kTile> numbers = {};
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}();

// One task's walk through a part's positions.
class Walk {
 public:
  Walk(const Group& group, const GroupData& data, std::int64_t part, const Shares& shares,
       std::int64_t share)
      : group_(group),
        nest_(group.nest),
        data_(data),
        table_(group, data, part),
        share_(shares[share]),
        alone_(shares.count() == 1) {}

  bool add(const IndexReader& reader, Range positions) {
    const Resolved resolved = reader.resolve_chosen(positions, places_.data());
    if (resolved == Resolved::kRefused) return false;
    const bool in_runs = has_long_runs(positions.count);
    picks_ = {positions.count, 0, kEveryElement.data()};
    if (!alone_ || resolved != Resolved::kAll) {
      picks_ = share_.keep(places_.data(), picks_, own_picks_.data());
    }
    if (picks_.count == 0) return true;
    KeptCursor kept(nest_.kept, 0);
    for (std::int64_t k = 0; k < nest_.kept.size(); ++k, kept.advance()) {
      const OperandRows rows = fetch(positions, kept, in_runs);
      const RecipeStates states = table_.states().at(k, group_.recipe);
      const std::int64_t sign = group_.last ? -1 : 1;
      cpu::Tile tile = {nullptr,
                        {},
                        positions.count,
                        sign * positions.first,
                        sign,
                        false,
                        nest_.far,
                        {reader.upcoming(positions.end()), 0, size_of(group_.labels.stored.dtype)}};
      tile.partner = {rows[kOther].data, {1, 0}, false};
      const auto call = [&](const cpu::ReduceKernels& kernels, cpu::Rows from, cpu::States into) {
        tile.data = from.data;
        tile.flip = kernels.flip;
        tile.rows = picks_;
        in_runs ? absorb_runs(kernels, tile, into) : kernels.listed(tile, places_.data(), into);
      };
      call(*group_.recipe.kernels, rows[kInput], states.own);
      if (group_.recipe.tally != nullptr) call(*group_.recipe.tally, rows[kMask], states.tally);
    }
    if (nest_.counts_members) count_members(in_runs);
    return true;
  }

 private:
  // Whoever's they are, so that shares have no say.
  [[nodiscard]] bool has_long_runs(std::int64_t count) const {
    const std::int64_t* const places = places_.data();
    std::int64_t changes = 0;
    for (std::int64_t i = 1; i < count && changes * kLeastMeanRun < count; ++i) {
      changes += places[i] != places[i - 1] ? 1 : 0;
    }
    return changes * kLeastMeanRun < count;
  }

  void count_members(bool in_runs) const {
    const auto grow = [sizes = table_.data() + nest_.record_bytes - 8, places = places_.data()](
                          std::int64_t i, std::int64_t members) {
      *reinterpret_cast<std::int64_t*>(sizes + places[i]) += members;
    };
    if (in_runs) return each_run(grow);
    for (std::int64_t i = 0, picked = picks_.count; i < picked; ++i) grow(i, 1);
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

  // Row kernels look back, so runs are always packed.
  OperandRows fetch(Range positions, const KeptCursor& kept, bool packs) {
    const Recipe& recipe = group_.recipe;
    const plan::PerOperand<std::byte*> buffers = {input_.data() + cpu::kRowLookBackBytes,
                                                  keep_.data() + cpu::kRowLookBackBytes,
                                                  weights_.data() + cpu::kRowLookBackBytes};
    const auto operand = [&](std::size_t k, DType dtype, std::byte* dense) -> cpu::Rows {
      const auto [origin, where] =
          stretch_of(nest_.members[k], 0, positions.first, positions.count, listed_.data());
      const std::byte* base = data_.operands[k] + kept.offset(k) + origin;
      if (!packs && group_.stored[k].is_native(dtype) && where.has_stride(size_of(dtype))) {
        return {base, {1, 0}};
      }
      Transfer(*group_.isa, group_.stored[k], dtype).read(base, one_row(where), dense);
      return {dense, {1, 0}};
    };
    OperandRows rows = {operand(kInput, recipe.kernels->traits.input, buffers[kInput])};
    if (nest_.reads[kMask]) rows[kMask] = operand(kMask, DType::kBool, buffers[kMask]);
    if (recipe.partner == PartnerIs::kOther) {
      rows[kOther] = operand(kOther, recipe.kernels->traits.partner, buffers[kOther]);
    }
    if (recipe.screens()) {
      screen(*group_.isa, recipe, positions.count, buffers, rows);
    }
    return rows;
  }

  const Group& group_;
  const plan::GroupNest& nest_;
  const GroupData& data_;
  RecordTable table_;
  Share share_;
  bool alone_;
  Positions picks_ = {};  // which of the tile's elements are this share's
  std::array<std::int64_t, kTile> own_picks_;
  std::array<std::int64_t, kTile> listed_;
  std::array<std::int64_t, kTile> places_;
  Buffer<cpu::kRowLookBackBytes + 16 * kTile> input_;
  Buffer<cpu::kRowLookBackBytes + kTile> keep_;
  Buffer<cpu::kRowLookBackBytes + 8 * kTile> weights_;
};
static_assert(sizeof(Walk) <= plan::kRecordsSlotBytes);

void finish_tile(const Group& group, const GroupData& data, GroupTile tile, std::byte* scratch,
                 GroupSink& sink) {
  static_assert(plan::kGroupStateBytes <= plan::kRecordsSlotBytes);
  const TileStates total({&group.recipe, 1}, scratch, group.nest.lanes());
  const TileStates later({&group.recipe, 1}, scratch + plan::kGroupStateBytes / 2,
                         group.nest.lanes());
  std::array<std::int64_t, plan::kMaxTileGroups> sizes = {};
  for (std::int64_t part = 0; part < group.nest.part_cut.count; ++part) {
    RecordTable(group, data, part)
        .load(tile.groups, (part == 0 ? total : later).of(0), sizes.data());
    if (part > 0) total.merge(later, tile.lanes());
  }
  const RecipeStates states = total.of(0);
  group.recipe.settle(states.own, states.tally, tile.lanes());
  sink.take(tile, states, sizes.data());
}

}  // namespace

bool run_with_records(const Group& group, const GroupData& data, const IndexReader& reader,
                      const Scratch& slots, const Executor& executor, GroupSink& sink) {
  const plan::GroupNest& nest = group.nest;
  const std::int64_t parts = nest.part_cut.count;
  const bool large = nest.has_large_parts();
  const plan::Cut pieces =
      plan::cut(nest.group_cut.total, 2 * plan::kTaskBytes / nest.record_bytes);
  run_tasks(executor, large, parts * pieces.count, [&](std::int64_t task) {
    const Range groups = pieces.peel(task);
    RecordTable(group, data, task).clear(groups, Slot(slots).data());
  });

  const std::int64_t wanted = nest.parallel ? ceil_div(executor.concurrency(), parts) : 1;
  const Shares shares(std::min({wanted, Shares::kMostOfNarrowRows, nest.group_cut.total}), reader);
  const bool passed =
      run_tasks_while_true(executor, nest.parallel, parts * shares.count(), [&](std::int64_t task) {
        const Slot slot(slots);
        Walk& walk = slot.make<Walk>(group, data, task % parts, shares, task / parts);
        const Range own = nest.part_cut[task % parts];
        Lookout lookout(executor, 64);
        const std::int64_t tile = nest.far ? kTile : kShortTile;
        for (std::int64_t first = own.first; first < own.end(); first += tile) {
          if (!walk.add(reader, own.piece(first, tile)) || lookout.sees_cancellation())
            return false;
        }
        return true;
      });
  if (!passed) return false;
  run_tasks(executor, large, nest.tiles(), [&](std::int64_t number) {
    finish_tile(group, data, {nest, number}, Slot(slots).data(), sink);
  });
  return true;
}

}  // namespace tenfold::exec
