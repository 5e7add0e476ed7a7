#include "lines/histogram/run.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <new>

#include "core/errors.h"
#include "engine/scratch.h"
#include "engine/tasks.h"

namespace tenfold::exec {
namespace {

using Searches = std::array<cpu::BinSearch, 2>;

constexpr std::int64_t kElementsAtOnce = 2048;
constexpr std::int64_t kShortestPart = 32 << 10;

// In bytes. After the bins come a counter for what is in none, and one for what is negative.
std::int64_t copy_bytes(const Histogram& plan) { return size_of(plan.counter) * (plan.bins + 2); }
std::int64_t table_bytes(const Histogram& plan) {
  return round_up(plan.together * plan.copies * copy_bytes(plan), kCacheLine);
}

// A task's buffers, and the steps that it takes with them.
class Counter {
 public:
  Counter(const Histogram& plan, std::byte* slot)
      : plan_(plan),
        carver_(slot),
        readers_(carver_.take<LineReader>(plan.dimensions == 2 ? 2 : 1)),
        packed_(carver_.take(8 * kElementsAtOnce)),
        found_{carver_.take<std::int32_t>(kElementsAtOnce + cpu::kBinPadding),
               carver_.take<std::int32_t>(kElementsAtOnce + cpu::kBinPadding)},
        tables_{
            carver_.take(plan.spreads_parts ? 0 : table_bytes(plan)),
            carver_.take(plan.spreads_parts || plan.part_cut.count == 1 ? 0 : table_bytes(plan))} {}

  [[nodiscard]] std::int64_t bytes() const { return carver_.used(); }

  void start(const HistogramRun& run, const Searches& searches) {
    run_ = &run;
    searches_ = &searches;
    new (readers_) LineReader(*plan_.isa, plan_.nests[0], run.data);
    if (plan_.dimensions == 2)
      new (readers_ + 1) LineReader(*plan_.isa, plan_.nests[1], {run.other});
  }

  // These two return false if they meet a negative integer, or are cancelled.
  bool count_whole(Range lines) {
    for (std::int64_t part = 0; part < plan_.part_cut.count; ++part) {
      if (!count(lines, plan_.part_cut[part], tables_[part > 0 ? 1 : 0])) return false;
      if (part > 0) add(tables_[1], tables_[0], lines.count * plan_.bins);
    }
    write(lines, tables_[0]);
    return true;
  }

  // Leaves the lines' bins at the start of the table, end to end.
  bool count(Range lines, Range members, std::byte* table) {
    const std::int64_t copy = copy_bytes(plan_);
    std::memset(table, 0, static_cast<std::size_t>(lines.count * plan_.copies * copy));
    const bool is_plain = lines.count == 1 && plan_.counter == DType::kUInt32 && !plan_.masked &&
                          plan_.dimensions < 2;
    const std::int64_t dense_bytes = size_of(plan_.counter) * plan_.bins;
    Lookout lookout(run_->executor, 256);
    for (const Range piece : members.pieces(plan_.piece)) {
      cpu::Tally tally = {found_[0],     nullptr, piece.count,         lines.count,
                          plan_.counter, table,   plan_.copies * copy, plan_.copies > 1 ? copy : 0};
      if (lookout.sees_cancellation() || !find(lines, piece, is_plain ? &tally : nullptr))
        return false;
      if (plan_.weighted) tally.weights = dense(0, plan::kOther, plan_.counter, lines, piece);
      if (!is_plain) plan_.isa->bins.tally(tally);
    }
    for (std::int64_t line = 0; line < lines.count; ++line) {
      std::byte* const own = table + line * plan_.copies * copy;
      for (std::int64_t k = 1; k < plan_.copies; ++k) add(own + k * copy, own, plan_.bins);
      if (line > 0)
        std::memmove(table + line * dense_bytes, own, static_cast<std::size_t>(dense_bytes));
    }
    return true;
  }

  void add(const std::byte* more, std::byte* to, std::int64_t count) const {
    plan_.isa->bins.add(plan_.counter, more, to, count);
  }

  void write(Range lines, const std::byte* table) {
    if (plan_.bins == 0) return;
    const std::int64_t width = plan_.dimensions == 2 ? plan_.axes[1].bins : plan_.bins;
    const Stretch rows = plan_.dimensions == 2
                             ? Stretch{0, {plan_.axes[0].bins, plan_.out_steps[0]}}
                             : readers_->locate(plan::kFirstOutput, lines);
    Transfer(*plan_.isa, plan_.out, plan_.counter)
        .write(table, run_->out + rows.origin, {rows.positions, {width, plan_.out_steps[1]}});
  }

 private:
  // One line after another, with no gaps.
  const std::byte* dense(std::size_t nest, std::size_t operand, DType wanted, Range lines,
                         Range members) {
    const Reading reading = {operand, plan_.nests[nest].stored[operand].dtype, wanted};
    const cpu::Rows rows = readers_[nest].along(reading, lines, {members}, packed_);
    const std::int64_t width = size_of(wanted);
    if (rows.rows.has_stride(members.count * width)) return rows.data;
    plan_.isa->pack.gather(rows.data, {rows.rows, {members.count, width}}, width, packed_);
    return packed_;
  }

  bool find(Range lines, Range members, const cpu::Tally* tally) {
    const cpu::Kernels& isa = *plan_.isa;
    const std::int64_t count = lines.count * members.count;
    bool has_negative = false;
    if (plan_.dimensions == 0) {
      const DType stored = plan_.axes[0].elements;
      const DType dtype =
          size_of(stored) < 4 ? DType::kInt32 : (stored == DType::kUInt32 ? DType::kInt64 : stored);
      has_negative = isa.bins.clip(dtype, plan_.bins, dense(0, plan::kInput, dtype, lines, members),
                                   count, found_[0], tally);
    }
    for (std::size_t k = 0; k < plan_.dimensions; ++k) {
      const cpu::BinSearch& search = (*searches_)[k];
      isa.bins.find(search, dense(k, plan::kInput, search.working, lines, members), count,
                    found_[k], tally);
    }
    if (plan_.dimensions == 2)
      isa.bins.combine(found_[0], plan_.axes[0].bins, found_[1], plan_.axes[1].bins, count);
    if (plan_.masked) {
      auto* const found = reinterpret_cast<std::byte*>(found_[0]);
      cpu::Rows keep = {dense(0, plan::kMask, DType::kBool, lines, members), {1, 0}};
      if (plan_.inverts_mask) {
        isa.pack.invert(keep, count, packed_);
        keep.data = packed_;
      }
      const auto none = static_cast<std::int32_t>(plan_.bins);
      isa.pack.select({{found, {1, 0}}, keep, count}, 4, reinterpret_cast<const std::byte*>(&none),
                      found);
    }
    return !has_negative || std::count(found_[0], found_[0] + count, plan_.bins + 1) == 0;
  }

  const Histogram& plan_;
  const HistogramRun* run_ = nullptr;
  const Searches* searches_ = nullptr;
  Carver carver_;
  LineReader* readers_;
  std::byte* packed_;
  std::array<std::int32_t*, 2> found_;
  std::array<std::byte*, 2> tables_;
};

}  // namespace

void Histogram::schedule() {
  const plan::LineNest& nest = nests[0];
  const std::int64_t lines = nest.lines.size();
  const std::int64_t length = nest.members.size();
  if (!weighted && length <= std::numeric_limits<std::uint32_t>::max()) counter = DType::kUInt32;
  const std::int64_t most_copied =
      (4 << 10) / size_of(counter);  // so that all copies take half of L1
  copies = bins <= most_copied && length >= 16 * bins + 64 ? cpu::kTableCopies : 1;

  // A part is long beside its table, which must be cleared and added.
  constexpr std::int64_t kMostParts = 256;
  constexpr std::int64_t kRoomForTables = 12 << 20;
  const std::int64_t one_table = copies * copy_bytes(*this);
  const std::int64_t most_parts =
      std::clamp<std::int64_t>(kRoomForTables / one_table, 1, kMostParts);
  std::int64_t parts =
      std::clamp<std::int64_t>(length / std::max(kShortestPart, 16 * bins), 1, most_parts);
  if (most_parts > 1 && length >= std::max(2 * kShortestPart, 2 * bins)) parts = round_up(parts, 2);
  part_cut = plan::cut(length, ceil_div(length, std::min(parts, most_parts)), kElementsAtOnce);

  // Neighbouring lines are read together, and so are short ones.
  piece = std::clamp<std::int64_t>(
      length, 1, nest.lie_side_by_side() ? kElementsAtOnce / 32 : kElementsAtOnce);
  together = std::min({kElementsAtOnce / piece, lines, plan::kMostLinesAtOnce,
                       std::max<std::int64_t>((512 << 10) / one_table, 1)});
  if (length > piece) piece = round_down(kElementsAtOnce / together, 8);
  const std::int64_t work = std::min(length + bins + 1, kShortestPart);
  parallel =
      std::min(lines, kShortestPart) * std::min(length + bins, 2 * kShortestPart) >= kShortestPart;
  constexpr std::int64_t kEnoughTasks = 128;
  const std::int64_t groups = ceil_div(lines, together);
  spreads_parts = part_cut.count > 1 && groups < kEnoughTasks &&
                  groups * part_cut.count * table_bytes(*this) <= kRoomForTables + (1 << 20);
  line_cut = plan::cut_every(
      lines,
      together *
          (spreads_parts ? 1 : std::max<std::int64_t>(kShortestPart / 2 / (together * work), 1)));

  shared_bytes = kCacheLine + (spreads_parts ? task_count() * table_bytes(*this) : 0);
  for (std::size_t k = 0; k < dimensions; ++k) shared_bytes += axes[k].workspace_bytes();
  slots = plan::scratch_slots(Counter(*this, nullptr).bytes(), parallel ? task_count() : 1,
                              plan::kMaxWorkspaceBytes - shared_bytes);
}

Status run_histogram(const HistogramRun& run, std::byte* workspace) {
  const Histogram& plan = run.plan;
  std::byte* tables = aligned(workspace);
  Searches searches = {};
  for (std::size_t k = 0; k < plan.dimensions; ++k) {
    const char* const role =
        plan.dimensions == 1 ? "bins" : (k == 0 ? "the bins of x" : "the bins of y");
    TENFOLD_RETURN_IF_ERROR(prepare_search(plan.name, role, *plan.isa, plan.axes[k], run.edges[k],
                                           tables, searches[k]));
    tables += plan.axes[k].workspace_bytes();
  }
  const Scratch scratch(plan.slots, workspace + plan.shared_bytes, run.executor);
  const auto share = [&](std::int64_t tasks, const auto& use) {
    return run_tasks_while_true(run.executor, plan.parallel, tasks, [&](std::int64_t task) {
      const Slot slot(scratch);
      Counter counter(plan, slot.data());
      counter.start(run, searches);
      return use(counter, task);
    });
  };
  const std::int64_t parts = plan.part_cut.count;
  const std::int64_t apart = table_bytes(plan);
  const bool is_counted = share(plan.task_count(), [&](Counter& counter, std::int64_t task) {
    if (plan.spreads_parts)
      return counter.count(plan.line_cut[task / parts], plan.part_cut[task % parts],
                           tables + task * apart);
    for (const Range lines : plan.line_cut[task].pieces(plan.together)) {
      if (!counter.count_whole(lines)) return false;
    }
    return true;
  });
  if (!is_counted && !run.executor.cancelled())
    return fail(StatusCode::kInvalidArgument, plan.name, "%s",
                "the input must have no negative elements");
  if (!is_counted || !plan.spreads_parts) return {};

  const plan::Cut columns = plan::cut(plan.together * plan.bins, kShortestPart / parts, 16);
  share(plan.line_cut.count * columns.count, [&](const Counter& counter, std::int64_t task) {
    const Range own = columns.peel(task);
    const std::int64_t count =
        std::min(own.end(), plan.line_cut[task].count * plan.bins) - own.first;
    std::byte* const first = tables + task * parts * apart + size_of(plan.counter) * own.first;
    for (std::int64_t part = 1; part < parts; ++part)
      counter.add(first + part * apart, first, count);
    return true;
  });
  share(plan.line_cut.count, [&](Counter& counter, std::int64_t task) {
    counter.write(plan.line_cut[task], tables + task * parts * apart);
    return true;
  });
  return {};
}

}  // namespace tenfold::exec
