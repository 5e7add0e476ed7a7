// A planned quantile, and what its ways of selecting share.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "engine/plan_scratch.h"
#include "lines/select/run_keys.h"
#include "tenfold/executor.h"
#include "tenfold/quantile.h"

namespace tenfold::exec {

// Lines of up to so many members are copied into scratch, and longer ones are narrowed down.
inline constexpr std::int64_t kLongestHeldLine = 32 << 10;
// So many levels share a read of a line.
inline constexpr std::int64_t kLevelsTogether = 128;

struct Quantiles : KeyedLines {
  // Sets all that follows `has_fill`, from what precedes it.
  void schedule();
  // Lines that lie side by side may be longer, since narrowing would read them one at a time.
  [[nodiscard]] std::int64_t longest_held() const;

  [[nodiscard]] bool in_lanes(std::int64_t members) const;
  [[nodiscard]] QuantilePlace place(std::int64_t count, double level) const {
    return single_precision ? quantile_place(method, count, static_cast<float>(level))
                            : quantile_place(method, count, level);
  }

  KeyPlan of_lanes;
  KeyPlan of_rows;
  cpu::Sift sift;  // may be null
  DType element;
  DType working;  // of results, before they are converted to the output's
  Encoding out;
  QuantileMethod method;
  bool single_precision;  // of the levels
  bool skips_nan;
  bool weighted;
  std::int64_t level_count;
  bool grouped;
  std::int64_t groups;  // 1 if it is not grouped
  std::int64_t group_stride;
  Element nan;
  Element fill;  // for a line with no element; NaN unless it has one of its own
  bool has_nan;  // false for integer results
  bool has_fill;

  plan::Cut line_cut;
  plan::Cut group_cut;
  bool parallel;
  plan::ScratchSlots slots;
  plan::ScratchSlots scanners;  // for threads that share one long line
};

enum class QuantileFault : std::uint8_t { kNone, kEmptyLine, kNoWeight, kBadWeight };

struct QuantileRun {
  const Quantiles& plan;
  plan::PerOperand<const std::byte*> data;
  std::byte* out;
  std::span<const double> levels;
  const std::int64_t* level_offsets;  // in the output
  const std::int64_t* members;        // of the groups, one group after another
  const std::int64_t* group_starts;   // among those, and then where the last ends
  const Executor& executor;
  std::atomic<QuantileFault>& fault;
};

// `workspace` has the plan's slots and then its scanners.
void run_quantiles(const QuantileRun& run, std::byte* workspace);

// The ranks that some levels need of a line, and the keys that were found for them.
class Ranks {
 public:
  void want(std::span<const double> levels) {
    levels_ = levels;
    count_ = 0;
  }
  // For a line of so many elements, which is at least one.
  void place(const Quantiles& plan, std::int64_t count);

  struct Level {
    std::size_t rank;  // among the wanted ones. The next is wanted too if there is a fraction.
    double fraction;
  };

  [[nodiscard]] std::span<const Level> levels() const { return {placed_.data(), levels_.size()}; }
  // They ascend.
  [[nodiscard]] std::span<const std::int64_t> wanted() const { return {wanted_.data(), distinct_}; }

  std::array<std::int64_t, 2 * kLevelsTogether> found;

 private:
  std::span<const double> levels_;
  std::int64_t count_;
  std::size_t distinct_;
  std::array<Level, kLevelsTogether> placed_;
  std::array<std::int64_t, 2 * kLevelsTogether> wanted_;
};

// A line's tally is the number of its elements that count, or this if a NaN decides its results.
inline constexpr std::int64_t kSpoilt = -1;

inline std::int64_t tally_of(const Quantiles& plan, std::int64_t members, cpu::Gaps gaps) {
  return gaps.nans > 0 && !plan.skips_nan ? kSpoilt : members - gaps.masked - gaps.nans;
}

}  // namespace tenfold::exec
