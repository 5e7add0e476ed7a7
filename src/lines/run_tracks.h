// The way between arrays of any layout and type, and the laid tiles that kernels work on.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "engine/plan_scratch.h"
#include "engine/strategies.h"
#include "lines/kernels/kernels.h"
#include "lines/plan_tracks.h"
#include "lines/run_reader.h"
#include "runtime/range_flags.h"
#include "tenfold/executor.h"

namespace tenfold::exec {

// What the plans of windows, scans and pairs share.
struct TrackedLines {
  // Sets `options.plane`, once all else is known.
  void settle_planes();
  [[nodiscard]] std::int64_t planes() const { return (is_paired ? 2 : 1) * (splits ? 2 : 1); }

  const cpu::Kernels* isa;
  plan::LineNest nest;
  std::int64_t lines;
  std::int64_t length;

  DType working;
  bool is_paired = false;       // the other operand is read too
  bool swaps_pair = false;      // and takes the first plane
  bool splits = false;          // each operand has a plane for the rests of 64-bit integers
  bool works_in_place = false;  // the kernels heed a tile's row_pitch
  bool masked;
  bool inverts_mask;
  bool drops_nan = false;
  Element filler;  // for what is left out, and for what lies beyond a line's ends

  DType result;  // as the kernels write it
  Encoding out;
  std::int64_t out_step;  // from one of a line's results to the next

  // Work in float64 that leaves its range is done again on scaled elements: see Rescue.
  bool may_overflow = false;
  bool may_underflow = false;
  int power = 1;  // of that scale, in a result

  cpu::FoldOptions options;
  plan::TrackTiles tiles;
  bool parallel;
  plan::ScratchSlots slots;
};

// Scaling by a power of two changes no digits. So a second run may replace all results that are
// not finite, or that are tiny, and only those that had really gone wrong will change.
enum class Rescue : std::uint8_t { kNone, kOverflow, kUnderflow };

struct TrackRun {
  // Calls `pass` once, and again for each rescue that its tasks turn out to need.
  template <class Pass>
  void with_rescues(const Pass& pass) {
    pass();
    const std::array<bool, 2> needed = {overflowed, underflowed};
    for (const Rescue each : {Rescue::kOverflow, Rescue::kUnderflow}) {
      rescue = each;
      if (needed[each == Rescue::kOverflow ? 0 : 1]) pass();
    }
  }

  // Does a task's `work`, and notes whether that left the range.
  template <class Work>
  void watch(const TrackedLines& plan, const Work& work) {
    if (!plan.may_overflow) return work();
    const runtime::RangeFlags flags;
    work();
    if (flags.overflowed()) overflowed.store(true, std::memory_order_relaxed);
    if (plan.may_underflow && flags.underflowed())
      underflowed.store(true, std::memory_order_relaxed);
  }

  // These two take `count` float64. The second puts the better of each pair into `fresh`.
  void scale(std::byte* values, std::int64_t count) const;
  void keep_better(const std::byte* old, std::byte* fresh, std::int64_t count, int power) const;

  plan::PerOperand<const std::byte*> data;
  std::byte* out;
  const Executor& executor;
  Rescue rescue = Rescue::kNone;
  std::atomic<bool> overflowed = false;
  std::atomic<bool> underflowed = false;
};

// One tile after another. With no `run` it only measures its buffers.
class Tracks {
 public:
  Tracks(const TrackedLines& plan, const TrackRun* run, Carver& carver);

  // Room for one tile of elements, in all its planes.
  [[nodiscard]] std::byte* carve_tile(Carver& carver) const {
    return carver.take(plan_.planes() * plan_.options.plane);
  }

  // Track t follows line t % lines.count of these lines, from the member that is numbered
  // first + t / lines.count * spacing. That may lie beyond either end.
  void choose(Range lines, Range tracks, std::int64_t first = 0, std::int64_t spacing = 0);

  // Some rows of a tile in `buffer`, whatever that holds.
  [[nodiscard]] cpu::Laid laid(std::byte* buffer, std::int64_t rows, DType dtype) const;
  cpu::Laid read(Range steps, std::byte* buffer);
  // The same for one of the pieces of `all`. Its kernel is told to fetch the next piece, and the
  // results at `written`, or else the next piece of the other operand.
  cpu::Laid read_on(Range steps, Range all, std::optional<Range> written, std::byte* buffer);
  // A track's results for these steps, which go to the same places in the output. Spoils the tile.
  void write(const cpu::Laid& results, Range steps) { write(results, steps, plan_.length); }
  // The same if a line has only `length` results.
  void write(const cpu::Laid& results, Range steps, std::int64_t length);

  // Like `laid`, and perhaps the output itself, which `write` then leaves as it is.
  [[nodiscard]] cpu::Laid room_for(Range steps, std::byte* buffer) const;

  // The member at which the first track starts, and that for the last.
  [[nodiscard]] std::int64_t first_start() const { return start_; }
  [[nodiscard]] std::int64_t last_start() const { return start_ + (bands_ - 1) * spacing_; }

 private:
  static constexpr std::size_t kArrays = plan::kOperands + 1;

  // Calls use(lanes, start of the first, steps that lie inside the line) on runs of lanes.
  template <class Use>
  void for_each_run(Range steps, std::int64_t length, bool joins, const Use& use) const;
  template <class Move>
  void for_each_grid(std::size_t array, Range steps, std::int64_t length, DType dtype,
                     const Move& move);
  void fetch(std::size_t array, const std::byte* base, Encoding stored, DType wanted, Range steps,
             std::int64_t length, std::byte* buffer);
  [[nodiscard]] std::optional<cpu::Laid> in_place(std::size_t array, Range steps) const;
  void leave_out(const cpu::Laid& tile, Range steps);
  void blank(const cpu::Laid& tile, Range lanes, Range rows) const;
  [[nodiscard]] cpu::NextMoved upcoming(std::size_t array, Range steps, bool of_next_tile) const;
  [[nodiscard]] std::int64_t cells(std::int64_t rows) const;
  [[nodiscard]] bool uses(std::size_t array) const;
  [[nodiscard]] bool steps_evenly(std::size_t array) const {
    return array == plan::kFirstOutput || plan_.nest.members.rank() <= 1;
  }
  [[nodiscard]] std::int64_t step_of(std::size_t array) const {
    return array == plan::kFirstOutput ? plan_.out_step
                                       : plan_.nest.members.innermost().stride[array];
  }

  const TrackedLines& plan_;
  const TrackRun* run_;
  std::array<std::int64_t*, kArrays> tables_;
  std::int64_t* member_table_;
  std::byte* staging_;
  std::byte* spare_;

  // A band is the tracks that start at the same member.
  std::array<Stretch, kArrays> places_;
  std::array<bool, kArrays> is_fetched_ = {};  // by the kernels
  std::int64_t count_ = 0;
  std::int64_t groups_ = 0;
  std::int64_t bands_ = 1;
  std::int64_t first_band_ = 0;
  std::int64_t band_ = 0;
  std::int64_t start_ = 0;
  std::int64_t spacing_ = 0;
};

// Room for the states of `lanes` tracks, and for a vector that starts at the last of them.
cpu::TrackStates carve_states(const cpu::Fold& fold, std::int64_t lanes, Carver& carver);
// Makes these the states of no elements, up to the end of a group.
void clear_states(const cpu::Fold& fold, const cpu::FoldOptions& options, cpu::TrackStates states,
                  std::int64_t lanes);

}  // namespace tenfold::exec
