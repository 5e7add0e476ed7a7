// Long moving medians. A stretch of a few windows is sorted once. A window is then a set of ranks,
// and its middle moves by at most one of those at each step.
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/tasks.h"
#include "lines/window/run.h"
#include "lines/window/run_rank_set.h"
#include "lines/window/run_sort.h"

namespace tenfold::exec {
namespace {

constexpr std::uint32_t kNoRank = ~0U;
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

// Keys order as the numbers do, and the two zeros have the same one.
std::uint64_t key_of(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return bits ^ (-(bits >> 63) | kSignBit);
}
double value_of(std::uint64_t key) {
  return std::bit_cast<double>(key ^ (((key >> 63) - 1) | kSignBit));
}

double midpoint(double lower, double upper) {
  const double sum = lower + upper;
  return std::isfinite(sum) ? sum * 0.5 : lower * 0.5 + upper * 0.5;
}

class RankedWindows {
 public:
  RankedWindows(const MovingWindow& plan, std::byte* slot)
      : plan_(plan),
        most_(std::min(plan.stretches.size + plan.window, plan.length)),
        carver_(slot),
        keys_(carver_.take<std::uint64_t>(most_)),
        entries_(carver_.take<Entry>(most_)),
        spare_(carver_.take<Entry>(most_)),
        ranks_(carver_.take<std::uint32_t>(most_)),
        words_(carver_.take<std::uint64_t>(RankSet::words_for(most_))),
        counters_(carver_.take<std::uint32_t>(EntrySort::kCounters)) {}

  [[nodiscard]] std::int64_t bytes() const { return carver_.used(); }

  // `results` are numbered as the members are.
  void run(const TrackRun& run, std::int64_t line, Range results) {
    const plan::Cursor place(plan_.nest.lines, line);
    const std::int64_t first =
        std::max<std::int64_t>(results.first + plan_.shift - plan_.window + 1, 0);
    const Range members = {first, std::min(results.end() + plan_.shift, plan_.length) - first};
    const std::int64_t ranked = rank(run, place, members);
    slide(ranked, members.count, {results.first + plan_.shift - first, results.count});
    Transfer(*plan_.isa, plan_.out, DType::kFloat64)
        .write(reinterpret_cast<std::byte*>(spare_),
               run.out + place.offset(plan::kFirstOutput) + results.first * plan_.out_step,
               one_row({results.count, plan_.out_step}));
  }

 private:
  using Place = plan::Cursor<plan::kOperands + 2>;

  // Sets the members' ranks, and leaves the keys in `entries_`, in order. Returns their number.
  std::int64_t rank(const TrackRun& run, const Place& place, Range members) {
    const auto read = [&](std::size_t operand, DType dtype, void* into) {
      const std::int64_t step = plan_.nest.members.innermost().stride[operand];
      Transfer(*plan_.isa, plan_.nest.stored[operand], dtype)
          .read(run.data[operand] + place.offset(operand) + members.first * step,
                one_row({members.count, step}), static_cast<std::byte*>(into));
    };
    read(plan::kInput, DType::kFloat64, keys_);
    const auto* const mask = plan_.masked ? reinterpret_cast<std::uint8_t*>(spare_) : nullptr;
    if (plan_.masked) read(plan::kMask, DType::kBool, spare_);
    const bool inverts_mask = plan_.inverts_mask;
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < members.count; ++i) {
      const auto value = std::bit_cast<double>(keys_[i]);
      keys_[i] = key_of(value);
      entries_[count] = i;
      count += !std::isnan(value) && (mask == nullptr || (mask[i] == 0) == inverts_mask) ? 1U : 0U;
    }
    EntrySort(keys_, spare_, counters_)({entries_, count});
    std::fill_n(ranks_, members.count, kNoRank);
    for (std::uint32_t rank = 0; rank < count; ++rank) {
      const std::uint32_t number = number_of(entries_[rank]);
      ranks_[number] = rank;
      entries_[rank] = keys_[number];
    }
    return static_cast<std::int64_t>(count);
  }

  // Writes the medians of the windows that end at `ends` to `spare_`, as float64.
  void slide(std::int64_t ranked, std::int64_t members, Range ends) {
    RankSet held(words_, ranked);
    const std::int64_t window = plan_.window;
    const auto min_count = static_cast<std::int64_t>(plan_.options.min_count);
    std::uint32_t middle = 0;
    std::int64_t count = 0;
    std::int64_t below = 0;  // held ranks under `middle`
    const auto change = [&](std::uint32_t rank, std::int64_t by) {
      if (rank == kNoRank) return;
      held.toggle(rank);
      count += by;
      below += rank < middle ? by : 0;
    };
    for (std::int64_t i = 0; i < std::min(ends.first, members); ++i) change(ranks_[i], 1);
    for (std::int64_t end = ends.first; end < ends.end(); ++end) {
      if (end < members) change(ranks_[end], 1);
      if (end >= window) change(ranks_[end - window], -1);
      double median = std::numeric_limits<double>::quiet_NaN();
      if (count >= min_count) {
        const std::int64_t wanted = (count - 1) / 2;
        for (; below > wanted; --below) middle = held.up_to(middle - 1);
        middle = held.from(middle);
        for (; below < wanted; ++below) middle = held.from(middle + 1);
        median = value_of(entries_[middle]);
        if (count % 2 == 0) median = midpoint(median, value_of(entries_[held.from(middle + 1)]));
      }
      spare_[end - ends.first] = std::bit_cast<Entry>(median);
    }
  }

  const MovingWindow& plan_;
  std::int64_t most_;
  Carver carver_;
  std::uint64_t* keys_;
  Entry* entries_;
  Entry* spare_;
  std::uint32_t* ranks_;
  std::uint64_t* words_;
  std::uint32_t* counters_;
};

void run_ranks(const MovingWindow& plan, const TrackRun& run, std::int64_t task, std::byte* slot) {
  const Range results = plan.stretches.peel(task);
  RankedWindows windows(plan, slot);
  for (std::int64_t line = plan.shares[task].first; line < plan.shares[task].end(); ++line) {
    if (run.executor.cancelled()) return;
    windows.run(run, line, results);
  }
}

}  // namespace

void schedule_ranks(MovingWindow& plan) {
  plan.strategy = &strategy::kRankedWindows;
  plan.run_task = run_ranks;
  // Each stretch is sorted with the window before it. Long ones would thin the set out, and leave
  // the cache.
  constexpr std::int64_t kShortestStretch = 2048;
  constexpr std::int64_t kCachedStretch = 32 << 10;
  const std::int64_t shared =
      plan.parallel && plan.lines == 1 ? ceil_div(plan.length, 2) : plan.length;
  const std::int64_t wanted = std::clamp(4 * plan.window, kShortestStretch, kCachedStretch);
  plan.stretches = plan::cut(plan.length, std::min(std::max(wanted, plan.window), shared));
  // Lines that share cache lines follow one another on one thread.
  const std::int64_t together = std::max(plan.nest.lie_side_by_side() ? cpu::kTrackGroup : 1,
                                         kShortestStretch / plan.stretches.size);
  plan.shares = plan::cut_every(plan.lines, plan.stretches.count > 2
                                                ? together
                                                : std::min(together, ceil_div(plan.lines, 4)));
  plan.task_count = plan.shares.count * plan.stretches.count;
  reserve_slots(plan, RankedWindows(plan, nullptr).bytes());
}

}  // namespace tenfold::exec
