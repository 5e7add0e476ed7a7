#include "lines/run_chain.h"

#include <cinttypes>
#include <cstring>

#include "core/errors.h"
#include "engine/scratch.h"
#include "engine/tasks.h"

namespace tenfold::exec {
namespace {

using cpu::kTrackGroup;
using cpu::TrackStates;

// Plain float64 additions keep a float32 sum's bound for 8,192 elements. This is not a power of
// two, so that the pieces of a contiguous line spread over the cache's sets.
constexpr std::int64_t kLongestPiece = 1040;
constexpr std::int64_t kShortestPiece = 80;
constexpr std::int64_t kTilesInRound = 128;
constexpr std::int64_t kMostTabledLines = 4096;
constexpr std::int64_t kMostSavedBytes = 128;

// The states of the lines so far, and those of a round's pieces and of all that is before each.
struct PieceTable {
  PieceTable(const Chain& plan, Carver carver) {
    const std::int64_t tracks = plan.lines * plan.in_round;
    lines = carve_states(*plan.fold, plan.lines, carver);
    pieces = carve_states(*plan.fold, tracks, carver);
    if (plan.scan != nullptr) before = carve_states(*plan.fold, tracks, carver);
    bytes = carver.used() + kCacheLine;
  }

  TrackStates lines;
  TrackStates pieces;
  TrackStates before;
  std::int64_t bytes;
};

// A task's buffers, and the steps that it takes with them.
class Follower {
 public:
  Follower(const Chain& plan, const TrackRun* run, std::byte* slot)
      : plan_(plan),
        fold_(*plan.fold),
        run_(run),
        carver_(slot),
        tracks_(plan, run, carver_),
        tile_(tracks_.carve_tile(carver_)),
        results_(carver_.take(plan.results * plan.tiles.width * 8)),
        offsets_(carver_.take<std::int64_t>(plan.tiles.width)),
        own_(carve_states(fold_, plan.tiles.width, carver_)),
        carried_(carve_states(fold_, plan.tiles.width, carver_)) {}

  [[nodiscard]] std::int64_t bytes() const { return carver_.used(); }

  void follow_whole(Range lines, const SavedStates& saved) {
    tracks_.choose({0, plan_.lines}, lines);
    const bool concludes = plan_.finish != nullptr || !saved.later.empty();
    const bool is_alone = plan_.pieces == 1 && saved.earlier.empty();
    if (!is_alone) resume(lines, saved, carried_);
    Lookout lookout(run_->executor, 16);
    for (const Range steps : Range{0, plan_.length}.pieces(plan_.piece)) {
      if (lookout.sees_cancellation()) return;
      if (plan_.scan != nullptr)
        scan(steps, {0, plan_.length}, is_alone ? TrackStates() : carried_);
      else
        total(steps, {0, plan_.length}, own_);
      if (!is_alone) fold_.chain(plan_.options, carried_, own_, {}, lines.count, 1);
    }
    if (concludes) conclude(lines, saved, is_alone ? own_ : carried_);
  }

  // Some tracks of a round that starts with the piece `first`. Returns the steps that they take.
  Range choose_pieces(Range tracks, std::int64_t first) {
    tracks_.choose({0, plan_.lines}, tracks, first * plan_.piece, plan_.piece);
    return {0, std::min(plan_.piece, plan_.length - tracks_.first_start())};
  }
  void choose_lines(Range lines) { tracks_.choose({0, plan_.lines}, lines); }

  // The steps are some of `all` that the tracks take.
  void total(Range steps, Range all, TrackStates into) {
    for (const Range rows : steps.pieces(plan_.tiles.rows))
      fold_.absorb(plan_.options, tracks_.read_on(rows, all, {}, tile_), rows.first == steps.first,
                   into);
  }

  void scan(Range steps, Range all, TrackStates carried) {
    for (const Range rows : steps.pieces(plan_.tiles.rows)) {
      const cpu::Laid tile = tracks_.read_on(rows, all, rows, tile_);
      plan_.scan(plan_.options, tile, rows.first == steps.first, own_, carried);
      tracks_.write(tile, rows);
    }
  }

  void resume(Range lines, const SavedStates& saved, TrackStates into) {
    clear_states(fold_, plan_.options, into, lines.count);
    const std::int64_t set_bytes = plan_.lines * plan_.saved_bytes;
    for (std::int64_t set = 0; set < std::ssize(saved.earlier); set += set_bytes) {
      clear_states(fold_, plan_.options, own_, lines.count);
      for_each_saved(lines, [&](std::int64_t lane, std::int64_t offset) {
        Buffer<kMostSavedBytes> state;
        std::memcpy(state.data(), saved.earlier.data() + set + offset, saved_size());
        if (run_->rescue != Rescue::kNone) run_->scale(state.data(), fold_.slots);
        plan_.isa->pack.scatter(state.data(), fold_.lane_bytes, own_.data, slots_of(own_, lane));
      });
      fold_.chain(plan_.options, into, own_, {}, lines.count, 1);
    }
  }

  // The tile has been chosen.
  void conclude(Range lines, const SavedStates& saved, TrackStates states) {
    if (!saved.later.empty()) {
      for_each_saved(lines, [&](std::int64_t lane, std::int64_t offset) {
        Buffer<kMostSavedBytes> state = {};
        plan_.isa->pack.gather(states.data, slots_of(states, lane), fold_.lane_bytes, state.data());
        if (run_->rescue != Rescue::kNone) {
          Buffer<kMostSavedBytes> old;
          std::memcpy(old.data(), saved.later.data() + offset, saved_size());
          run_->keep_better(old.data(), state.data(), fold_.slots, 1);
        }
        std::memcpy(saved.later.data() + offset, state.data(), saved_size());
      });
    }
    if (plan_.finish == nullptr) return;
    const cpu::Laid results = tracks_.laid(results_, plan_.results, plan_.result);
    plan_.finish(plan_.options, states, results);
    tracks_.write(results, {0, plan_.results}, plan_.results);
  }

 private:
  template <class Use>
  void for_each_saved(Range lines, const Use& use) {
    const Stretch places =
        stretch_of(plan_.nest.lines, plan::kSecondOutput, lines.first, lines.count, offsets_);
    for (std::int64_t lane = 0; lane < lines.count; ++lane)
      use(lane, places.origin + places.positions[lane]);
  }

  [[nodiscard]] cpu::Grid slots_of(TrackStates states, std::int64_t lane) {
    lane_offset_ = lane * fold_.lane_bytes;
    return {{1, 0, &lane_offset_}, {fold_.slots, states.slot_pitch}};
  }
  [[nodiscard]] std::size_t saved_size() const {
    return static_cast<std::size_t>(plan_.saved_bytes);
  }

  const Chain& plan_;
  const cpu::Fold& fold_;
  const TrackRun* run_;
  Carver carver_;
  Tracks tracks_;
  std::byte* tile_;
  std::byte* results_;
  std::int64_t* offsets_;
  TrackStates own_;
  TrackStates carried_;
  std::int64_t lane_offset_ = 0;
};

class ChainRun {
 public:
  ChainRun(const Chain& plan, TrackRun& run, const SavedStates& saved, std::byte* workspace)
      : plan_(plan),
        run_(run),
        saved_(saved),
        workspace_(workspace),
        scratch_(plan.slots, workspace + plan.table_bytes, run.executor) {}

  void by_lines() {
    for_each_tile(plan_.lines, plan_.length,
                  [&](Follower& follower, Range lines) { follower.follow_whole(lines, saved_); });
  }

  void by_pieces() {
    const cpu::Fold& fold = *plan_.fold;
    const PieceTable table(plan_, Carver(aligned(workspace_)));
    for_each_tile(plan_.lines, 1, [&](Follower& follower, Range lines) {
      follower.resume(lines, saved_, fold.from_lane(table.lines, lines.first));
    });
    for (const Range round : Range{0, plan_.pieces}.pieces(plan_.in_round)) {
      const std::int64_t count = round.count * plan_.lines;
      for_each_tile(count, plan_.piece, [&](Follower& follower, Range tracks) {
        const Range steps = follower.choose_pieces(tracks, round.first);
        follower.total(steps, steps, fold.from_lane(table.pieces, tracks.first));
      });
      if (run_.executor.cancelled()) return;
      run_tasks(run_.executor, false, 1, [&](std::int64_t) {
        // Vectors that reach past the last track find nothing there that could raise a flag.
        clear_states(fold, plan_.options, fold.from_lane(table.pieces, count), 1);
        if (plan_.scan != nullptr)
          clear_states(fold, plan_.options, fold.from_lane(table.before, count), 1);
        run_.watch(plan_, [&] {
          fold.chain(plan_.options, table.lines, table.pieces, table.before, plan_.lines,
                     round.count);
        });
      });
      if (plan_.scan == nullptr) continue;
      for_each_tile(count, plan_.piece, [&](Follower& follower, Range tracks) {
        const Range steps = follower.choose_pieces(tracks, round.first);
        follower.scan(steps, steps, fold.from_lane(table.before, tracks.first));
      });
    }
    for_each_tile(plan_.lines, 1, [&](Follower& follower, Range lines) {
      follower.choose_lines(lines);
      follower.conclude(lines, saved_, fold.from_lane(table.lines, lines.first));
    });
  }

 private:
  template <class Use>
  void for_each_tile(std::int64_t tracks, std::int64_t steps, const Use& use) {
    const plan::Cut tasks = plan_.tiles.tasks(tracks, steps);
    run_tasks_until_cancelled(run_.executor, plan_.parallel, tasks.count, [&](std::int64_t task) {
      const Slot slot(scratch_);
      Follower follower(plan_, &run_, slot.data());
      run_.watch(plan_, [&] {
        for (const Range tile : tasks[task].pieces(plan_.tiles.width)) use(follower, tile);
      });
    });
  }

  const Chain& plan_;
  TrackRun& run_;
  const SavedStates& saved_;
  std::byte* workspace_;
  Scratch scratch_;
};

}  // namespace

void Chain::schedule() {
  piece = std::clamp(ceil_div(length, kTrackGroup), kShortestPiece, kLongestPiece);
  pieces = ceil_div(length, piece);
  parallel = plan::capped_product(lines, length) >= 2 * plan::kTrackTaskElements;
  tiles = plan::TrackTiles(nest, std::min(piece, length), 1, size_of(working) * planes());
  if (fixed_rows != 0) tiles.rows = std::clamp(length, results, fixed_rows);

  // Pieces are read twice by a scan, which pays only if whole lines leave lanes or threads idle.
  const bool has_table = pieces > 1 && lines <= kMostTabledLines;
  const std::int64_t enough = !parallel ? kTrackGroup / 2 : (tiles.side_by_side ? 512 : 96);
  prefers_pieces = has_table && lines < enough;
  tiles.fit(prefers_pieces ? lines * std::min(pieces, kMostTabledLines) : lines, parallel);
  in_round = 0;
  table_bytes = 0;
  if (has_table) {
    in_round = std::clamp<std::int64_t>(kTilesInRound * tiles.width / lines, 1, pieces);
    table_bytes = PieceTable(*this, Carver()).bytes;
  }
  settle_planes();
  const std::int64_t tiles_at_once =
      ceil_div(lines * std::max<std::int64_t>(in_round, 1), tiles.width);
  slots =
      plan::scratch_slots(Follower(*this, nullptr, nullptr).bytes(), parallel ? tiles_at_once : 1);
}

Explanation Chain::explain() const {
  return {
      .strategy = prefers_pieces ? strategy::kLinePieces : strategy::kWholeLines,
      .packs = true,
      .parts = std::max<std::int64_t>(pieces, 1),
      .tasks =
          (prefers_pieces ? tiles.tasks(lines * pieces, piece) : tiles.tasks(lines, length)).count,
      .parallel = parallel};
}

Status SavedStates::show(const char* name, ops::OperandCheck& check, const Chain& plan) {
  const std::int64_t bytes = plan::capped_product(plan.lines, plan.saved_bytes);
  const bool has_sets = earlier.empty() || (bytes > 0 && std::ssize(earlier) % bytes == 0);
  if (!has_sets || (!later.empty() && std::ssize(later) != bytes)) {
    return fail(StatusCode::kInvalidArgument, name,
                "the states of these lines take %" PRId64 " bytes, but %s has %zu", bytes,
                has_sets ? "later" : "earlier", has_sets ? later.size() : earlier.size());
  }
  if (!later.empty()) {
    expected[0].remember(Layout(DType::kUInt8, {bytes}));
    check.output("later", expected[0], later.data());
  }
  if (!earlier.empty()) {
    expected[1].remember(Layout(DType::kUInt8, {std::ssize(earlier)}));
    check.input("earlier", expected[1], earlier.data());
  }
  return {};
}

std::array<std::array<std::int64_t, 2>, kMaxRank> with_saved_states(
    const plan::ReduceOperands& operands, const std::array<std::int64_t, kMaxRank>& out,
    std::int64_t saved_bytes) {
  std::array<std::array<std::int64_t, 2>, kMaxRank> strides = {};
  for (std::size_t axis = operands.rank; axis-- > 0;) {
    if (operands.reduces(axis)) continue;
    strides[axis] = {out[axis], saved_bytes};
    saved_bytes = plan::capped_product(saved_bytes, operands.shape[axis]);
  }
  return strides;
}

void run_chain(const Chain& plan, TrackRun& run, const SavedStates& saved, std::byte* workspace) {
  const bool idles_threads = plan.parallel && plan.in_round > 0 &&
                             ceil_div(plan.lines, plan.tiles.width) < run.executor.concurrency();
  ChainRun chain(plan, run, saved, workspace);
  run.with_rescues(
      [&] { plan.prefers_pieces || idles_threads ? chain.by_pieces() : chain.by_lines(); });
}

}  // namespace tenfold::exec
