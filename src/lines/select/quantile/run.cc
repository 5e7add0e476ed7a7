// A task takes some lines of some groups, and orders each in the way that suits its length.
#include "lines/select/quantile/run.h"

#include <utility>

#include "engine/tasks.h"
#include "lines/select/quantile/run_narrowing.h"
#include "lines/select/quantile/run_results.h"
#include "lines/select/quantile/run_weighted.h"

namespace tenfold::exec {
namespace {

// From this length on, threads share a line unless each can have several.
std::int64_t shortest_shared_line(const Quantiles& plan) {
  return std::max<std::int64_t>(plan.level_count > 1 ? 64 << 10 : 128 << 10,
                                plan.longest_held() + 1);
}

// Where the row selector overtakes the network, by the width of the network's keys. Measured on
// Zen 3.
std::int64_t longest_in_lanes(const Quantiles& plan) {
  const std::int64_t width = plan.of_lanes.bytes();
  return width == 2 ? 1024 : (width == 4 ? 320 : 128);
}

// What a task keeps in its slot. It has only what the plan's lines may need.
struct QuantileBuffers {
  QuantileBuffers(const Quantiles& plan, Carver& carver)
      : scanner(carver.take<Scanner>(1)),
        picks(carver.take<Picks>(1)),
        ranks(carver.take<Ranks>(1)) {
    const std::int64_t longest = plan.nest.members.size();
    const std::int64_t held = std::min(longest, plan.longest_held());
    if (plan.weighted) {
      weighted = carver.take<WeightedSelector>(1);
      items = carver.take<WeightedSelector::Item>(held);
      return;
    }
    std::int64_t key_bytes = 0;
    const auto make_room_for_lanes = [&](std::int64_t members) {
      const std::int64_t bytes = LaneTile(plan.of_lanes, members, plan.nest.lines.size()).bytes;
      key_bytes = std::max(key_bytes, bytes);
    };
    if (plan.in_lanes(longest)) make_room_for_lanes(longest);
    // A group may have any length, and a tile's size goes by the next power of two.
    for (std::int64_t members = 1; plan.grouped && plan.in_lanes(members); members *= 2)
      make_room_for_lanes(std::min(2 * members, longest_in_lanes(plan)));
    std::int64_t packed_bytes = key_bytes;
    std::int64_t spare_bytes = 0;
    if (plan.grouped || !plan.in_lanes(longest)) {
      const std::int64_t width = plan.of_rows.bytes();
      spare_bytes = longest > held ? Narrowing::pool_bytes(plan) : held * width;
      key_bytes = std::max(key_bytes, spare_bytes);
      const std::int64_t together = lines_packed_together(plan.nest, held, width, false);
      packed_bytes =
          std::max(packed_bytes, plan.grouped ? packed_lines_bytes(held) : together * held * width);
      if (longest > held) narrowing = carver.take<Narrowing>(1);
    }
    keys = carver.take(key_bytes + cpu::kSelectionSlackBytes);
    spare = carver.take(spare_bytes + cpu::kSelectionSlackBytes);
    const std::int64_t mask_bytes =
        std::max(packed_bytes / 2, longest > held ? Narrowing::largest_sample(plan) : 0);
    packed = {carver.take(packed_bytes), carver.take(plan.masked ? mask_bytes : 0)};
  }

  Scanner* scanner;
  Picks* picks;
  Ranks* ranks;
  WeightedSelector* weighted = nullptr;
  WeightedSelector::Item* items = nullptr;
  Narrowing* narrowing = nullptr;
  std::byte* keys = nullptr;
  std::byte* spare = nullptr;
  KeyRoom packed = {};
};

class QuantileTask {
 public:
  QuantileTask(const QuantileRun& run, Carver carver, const Scratch* scanners)
      : run_(run),
        plan_(run.plan),
        room_(plan_, carver),
        reader_((new (room_.scanner) Scanner(run))->reader),
        picks_(*new (room_.picks) Picks),
        ranks_(*new (room_.ranks) Ranks) {
    if (room_.weighted != nullptr) new (room_.weighted) WeightedSelector(run, reader_, room_.items);
    if (room_.narrowing != nullptr)
      new (room_.narrowing)
          Narrowing(run, *room_.scanner, scanners, {room_.keys, room_.spare, room_.packed.mask});
  }

  void run(Range groups, Range lines) {
    Lookout lookout(run_.executor, 16);
    for (std::int64_t group = groups.first; group < groups.end(); ++group) {
      members_ = {{0, plan_.nest.members.size()}};
      if (plan_.grouped) {
        const std::int64_t* const starts = run_.group_starts + group;
        members_ = {{starts[0], starts[1] - starts[0]}, run_.members};
      }
      picks_.have_members = members_.count() > 0;
      out_ = run_.out + group * plan_.group_stride;
      plan_.in_lanes(members_.count()) ? in_lanes(lines) : in_rows(lines);
      if (lookout.sees_cancellation()) return;
    }
  }

 private:
  void write(const KeyPlan& keys, Range levels, Range lines) {
    const Stretch where = reader_.locate(plan::kFirstOutput, lines);
    picks_.write(run_, keys, out_ + where.origin,
                 {{levels.count, 0, run_.level_offsets + levels.first}, where.positions});
  }

  void in_lanes(Range lines) {
    const KeyPlan& keys = plan_.of_lanes;
    const cpu::KeyKernels& kernels = *keys.kernels;
    const LaneTile shape(keys, members_.count(), plan_.nest.lines.size());
    for (Range tile = {lines.first, 0}; tile.end() < lines.end();) {
      tile = reader_.tile(lines.piece(tile.end(), lines.count), shape.lines);
      const cpu::LaneBlocks blocks = shape.blocks(room_.keys, tile.count);
      picks_.are_alike =
          !kernels.spread(keys.order, reader_.source_across(keys, tile, members_, room_.packed),
                          blocks, plan_.skips_nan, picks_.upper.data());
      if (!picks_.are_alike) {
        plan_.isa->pack.convert(keys.dtype, picks_.upper.data(), DType::kInt64,
                                reinterpret_cast<std::byte*>(picks_.tallies.data()), tile.count);
      }
      kernels.sort_lanes(blocks);
      for (std::int64_t level = 0; level < plan_.level_count; ++level) {
        pick(blocks, run_.levels[static_cast<std::size_t>(level)]);
        write(keys, {level, 1}, tile);
        if (level % 64 == 63 && run_.executor.cancelled()) return;
      }
    }
  }

  void pick(const cpu::LaneBlocks& blocks, double level) {
    const cpu::KeyKernels& kernels = *plan_.of_lanes.kernels;
    if (picks_.are_alike) {
      const auto [rank, fraction] = plan_.place(blocks.members, level);
      picks_.fractions[0] = fraction;
      picks_.has_fractions = fraction != 0;
      kernels.pick(blocks, rank, picks_.lower.data());
      if (fraction != 0) kernels.pick(blocks, rank + 1, picks_.upper.data());
      return;
    }
    // Where the lines outnumber the possible tallies, each of those is placed only once.
    const bool has_table =
        blocks.members < std::min<std::int64_t>(blocks.lines, std::ssize(picks_.places));
    for (std::int64_t count = 1; has_table && count <= blocks.members; ++count)
      picks_.places[static_cast<std::size_t>(count)] = plan_.place(count, level);
    const auto lines = static_cast<std::size_t>(blocks.lines);
    for (std::size_t i = 0; i < lines; ++i) {
      const std::int64_t count = std::max<std::int64_t>(picks_.tallies[i], 1);
      const QuantilePlace place =
          has_table ? picks_.places[static_cast<std::size_t>(count)] : plan_.place(count, level);
      picks_.ranks[i] = place.rank;
      picks_.fractions[i] = place.fraction;
    }
    picks_.has_fractions = plan_.method < QuantileMethod::kInvertedCdf && blocks.members > 1;
    kernels.pick_each(blocks, picks_.ranks.data(), picks_.lower.data());
    if (!picks_.has_fractions) return;
    for (std::size_t i = 0; i < lines; ++i) picks_.ranks[i] += picks_.fractions[i] != 0 ? 1 : 0;
    kernels.pick_each(blocks, picks_.ranks.data(), picks_.upper.data());
  }

  void in_rows(Range lines) {
    const KeyPlan& keys = plan_.of_rows;
    const std::int64_t count = members_.count();
    const bool is_held = count > 0 && count <= plan_.longest_held() && !plan_.weighted;
    const std::int64_t together =
        is_held ? lines_packed_together(plan_.nest, count, keys.bytes(), plan_.grouped) : 1;
    picks_.are_alike = false;
    picks_.has_fractions = plan_.method < QuantileMethod::kInvertedCdf;
    for (const Range levels : Range{0, plan_.level_count}.pieces(kLevelsTogether)) {
      const auto own = run_.levels.subspan(static_cast<std::size_t>(levels.first),
                                           static_cast<std::size_t>(levels.count));
      ranks_.want(own);
      for (const Range tile : lines.pieces(Picks::kMost / levels.count)) {
        for (const Range some : tile.pieces(together)) {
          const cpu::KeySource source =
              is_held ? reader_.source_along(keys, some, members_, room_.packed) : cpu::KeySource();
          for (std::int64_t line = some.first; line < some.end(); ++line) {
            const std::int64_t tally =
                is_held ? select_held(source, line - some.first) : select_unheld(line, own);
            note(tally, levels.count, {line - tile.first, tile.count});
          }
        }
        write(keys, levels, tile);
      }
      if (levels.end() < plan_.level_count && run_.executor.cancelled()) return;
    }
  }

  // These two return a line's tally.
  std::int64_t select_held(const cpu::KeySource& source, std::int64_t row) {
    const KeyPlan& keys = plan_.of_rows;
    const std::int64_t tally =
        tally_of(plan_, source.length, KeyReader::read_row(keys, source, row, room_.keys));
    if (tally <= 0) return tally;
    ranks_.place(plan_, tally);
    keys.kernels->select(room_.keys, source.length, room_.spare, ranks_.wanted().data(),
                         std::ssize(ranks_.wanted()), ranks_.found.data());
    return tally;
  }

  std::int64_t select_unheld(std::int64_t line, std::span<const double> levels) {
    if (members_.count() == 0) return 0;
    if (plan_.weighted) return room_.weighted->find(line, members_, levels, ranks_.found.data());
    return room_.narrowing->find(line, members_, ranks_);
  }

  // The picks of one line lie `column.count` apart.
  void note(std::int64_t tally, std::int64_t levels, Range column) {
    for (std::size_t level = 0; std::cmp_less(level, levels); ++level) {
      const std::int64_t i = column.first + static_cast<std::int64_t>(level) * column.count;
      const auto [rank, fraction] =
          tally <= 0 || plan_.weighted ? Ranks::Level{level, 0} : ranks_.levels()[level];
      picks_.tallies[static_cast<std::size_t>(i)] = tally;
      picks_.fractions[static_cast<std::size_t>(i)] = fraction;
      tally > 0 ? picks_.set(plan_.of_rows, i, ranks_.found[rank],
                             ranks_.found[rank + (fraction != 0 ? 1 : 0)])
                : picks_.set(plan_.of_rows, i, 0, 0);
    }
  }

  const QuantileRun& run_;
  const Quantiles& plan_;
  QuantileBuffers room_;
  KeyReader& reader_;
  Picks& picks_;
  Ranks& ranks_;
  Members members_ = {};
  std::byte* out_ = nullptr;
};

}  // namespace

void Ranks::place(const Quantiles& plan, std::int64_t count) {
  if (count == count_) return;
  count_ = count;
  std::int64_t* const first = wanted_.data();
  std::int64_t* end = first;
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const auto [rank, fraction] = plan.place(count, levels_[i]);
    placed_[i] = {static_cast<std::size_t>(rank), fraction};
    *end++ = rank;
    if (fraction != 0) *end++ = rank + 1;
  }
  if (!std::is_sorted(first, end)) std::sort(first, end);
  end = std::unique(first, end);
  distinct_ = static_cast<std::size_t>(end - first);
  for (Level& level : std::span(placed_.data(), levels_.size())) {
    level.rank = static_cast<std::size_t>(
        std::lower_bound(first, end, static_cast<std::int64_t>(level.rank)) - first);
  }
}

bool Quantiles::in_lanes(std::int64_t members) const {
  constexpr std::int64_t kFewestLines = 4;
  return !weighted && members > 0 && members <= longest_in_lanes(*this) &&
         nest.lines.size() >= kFewestLines;
}

std::int64_t Quantiles::longest_held() const {
  const bool packs_several = !weighted && !grouped && nest.members.rank() == 1 &&
                             nest.lie_side_by_side() && nest.lines.size() >= 16;
  return packs_several ? kMostPackedLinesBytes / 4 / of_rows.bytes() : kLongestHeldLine;
}

void Quantiles::schedule() {
  constexpr std::int64_t kWorkForGroup = 64;
  const std::int64_t lines = nest.lines.size();
  const std::int64_t longest = nest.members.size();
  const std::int64_t usual = std::max<std::int64_t>(longest / groups, 1);
  const plan::LineWork work(lines * groups,
                            usual + 4 * std::min(level_count, plan::LineWork::kMostInTask),
                            of_lanes.bytes());
  parallel = work.parallel;
  const std::int64_t fitting = work.in_task / work.of_line;
  const std::int64_t grain =
      in_lanes(usual)
          ? std::min<std::int64_t>(LaneTile(of_lanes, usual, lines).lines, fitting < 16 ? 16 : 64)
      : usual > longest_held() ? 1
                               : lines_packed_together(nest, usual, of_rows.bytes(), grouped);
  line_cut = plan::cut(lines, fitting, grain);
  group_cut = plan::cut(groups, work.in_task / (line_cut.size * work.of_line + kWorkForGroup));

  const bool may_share = parallel && !weighted && longest >= shortest_shared_line(*this);
  constexpr std::int64_t kScannersBytes = plan::kMaxWorkspaceBytes * 3 / 8;
  scanners = may_share
                 ? plan::scratch_slots(sizeof(Scanner), longest / kLongestHeldLine, kScannersBytes)
                 : plan::ScratchSlots();
  Carver carver;
  const QuantileBuffers measured(*this, carver);
  slots = plan::scratch_slots(carver.used(), parallel ? line_cut.count * group_cut.count : 1,
                              plan::kMaxWorkspaceBytes / 16 * 15 - scanners.bytes());
}

void run_quantiles(const QuantileRun& run, std::byte* workspace) {
  const Quantiles& plan = run.plan;
  const std::int64_t tasks = plan.line_cut.count * plan.group_cut.count;
  const std::int64_t threads = plan.parallel ? run.executor.concurrency() : 1;
  const bool shares_lines = threads > 1 && plan.scanners.count > 0 &&
                            plan.nest.members.size() / plan.groups >= shortest_shared_line(plan) &&
                            (tasks < 4 * threads || plan.slots.count < threads);
  const Scratch slots(plan.slots, workspace, run.executor);
  const Scratch scanners(plan.scanners, workspace + plan.slots.bytes(), run.executor);
  run_tasks_while_true(run.executor, plan.parallel && !shares_lines, tasks, [&](std::int64_t task) {
    const Range lines = plan.line_cut.peel(task);
    const Slot slot(slots);
    QuantileTask(run, Carver(slot.data()), shares_lines ? &scanners : nullptr)
        .run(plan.group_cut.peel(task), lines);
    return true;
  });
}

}  // namespace tenfold::exec
