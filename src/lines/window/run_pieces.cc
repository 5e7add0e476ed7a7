// Long windows. Each line is cut into short pieces, from its first member on, and each piece is a
// track. A task totals the pieces that its windows cover, joins those totals into the core of each
// piece, and then slides over the pieces.
#include "engine/tasks.h"
#include "lines/window/run.h"

namespace tenfold::exec {
namespace {

constexpr int kTilesBetweenLooks = 256;

// A table has an entry for each piece of each line, in the order of the tracks.
class PieceWindows {
 public:
  PieceWindows(const MovingWindow& plan, const TrackRun* run, std::byte* slot)
      : plan_(plan),
        fold_(plan.kernels->fold),
        run_(run),
        whole_(plan.window / kWindowPiece),
        carver_(slot),
        tracks_(plan, run, carver_),
        leaving_(tracks_.carve_tile(carver_)),
        entering_(tracks_.carve_tile(carver_)),
        results_(carver_.take(plan.options.plane)),
        scratch_(carver_.take(cpu::kTrackGroup * kWindowPiece * fold_.slots * fold_.lane_bytes)),
        totals_(carve_states(fold_, plan.shares.size * (plan.stretches.size + whole_), carver_)),
        cores_(carve_states(fold_, plan.shares.size * (plan.stretches.size + whole_), carver_)) {}

  [[nodiscard]] std::int64_t bytes() const { return carver_.used(); }

  void run(Range lines, Range pieces) {
    if (!total(lines, {pieces.first - whole_, pieces.count + whole_ - 1})) return;
    join(lines.count, pieces.count);
    Lookout lookout(run_->executor, kTilesBetweenLooks);
    for (const Range tile : Range{0, lines.count * pieces.count}.pieces(plan_.tiles.width)) {
      if (lookout.sees_cancellation()) return;
      tracks_.choose(lines, tile, pieces.first * kWindowPiece - plan_.shift, kWindowPiece);
      if (tracks_.last_start() + kWindowPiece <= 0) continue;
      const Range entering = {plan_.shift, kWindowPiece};
      cpu::Slide slide = {kWindowPiece,
                          {},
                          tracks_.read_on(entering, entering, Range{0, kWindowPiece}, entering_),
                          fold_.from_lane(cores_, tile.first),
                          tracks_.laid(results_, kWindowPiece, plan_.result),
                          scratch_};
      const Range leaving = {plan_.shift - plan_.window, kWindowPiece};
      if (tracks_.last_start() + leaving.end() > 0) slide.leaving = tracks_.read(leaving, leaving_);
      plan_.kernels->slide(plan_.options, slide);
      tracks_.write(slide.results, {0, kWindowPiece});
    }
  }

 private:
  // A core starts with the end of a piece, which goes in `cores_`. False if it is cancelled.
  bool total(Range lines, Range pieces) {
    const std::int64_t ragged = plan_.window % kWindowPiece;
    const std::int64_t count = lines.count * pieces.count;
    Lookout lookout(run_->executor, kTilesBetweenLooks);
    for (const Range tile : Range{0, count}.pieces(plan_.tiles.width)) {
      if (lookout.sees_cancellation()) return false;
      tracks_.choose(lines, tile, pieces.first * kWindowPiece, kWindowPiece);
      const bool is_outside = tracks_.last_start() < 0 || tracks_.first_start() >= plan_.length;
      const auto absorb = [&](Range steps, cpu::TrackStates table) {
        const cpu::TrackStates own = fold_.from_lane(table, tile.first);
        if (is_outside || steps.count == 0)
          return clear_states(fold_, plan_.options, own, tile.count);
        fold_.absorb(plan_.options, tracks_.read(steps, entering_), true, own);
      };
      absorb({0, kWindowPiece - ragged}, totals_);
      absorb({kWindowPiece - ragged, ragged}, cores_);
    }
    for (const cpu::TrackStates table : {totals_, cores_})
      clear_states(fold_, plan_.options, fold_.from_lane(table, count), 1);
    fold_.chain(plan_.options, totals_, cores_, {}, count, 1);
    return true;
  }

  // The rest of a core is whole_ - 1 pieces. Each round doubles what a total spans, and the cores
  // take those that the binary digits of that number name. So rounding errors grow by a logarithm.
  void join(std::int64_t lines, std::int64_t pieces) {
    std::int64_t next = 1;
    std::int64_t valid = pieces + whole_ - 1;
    for (std::int64_t span = 1, left = whole_ - 1; left > 0; span *= 2, left /= 2) {
      if (left % 2 == 1) {
        fold_.chain(plan_.options, cores_, fold_.from_lane(totals_, next * lines), {},
                    pieces * lines, 1);
        next += span;
      }
      if (left == 1) break;
      valid -= span;
      fold_.chain(plan_.options, totals_, fold_.from_lane(totals_, span * lines), {}, valid * lines,
                  1);
    }
  }

  const MovingWindow& plan_;
  const cpu::Fold& fold_;
  const TrackRun* run_;
  std::int64_t whole_;  // pieces in a window
  Carver carver_;
  Tracks tracks_;
  std::byte* leaving_;
  std::byte* entering_;
  std::byte* results_;
  std::byte* scratch_;
  cpu::TrackStates totals_;
  cpu::TrackStates cores_;
};

void run_pieces(const MovingWindow& plan, const TrackRun& run, std::int64_t task, std::byte* slot) {
  const Range pieces = plan.stretches.peel(task);
  PieceWindows(plan, &run, slot).run(plan.shares[task], pieces);
}

}  // namespace

void schedule_pieces(MovingWindow& plan) {
  plan.strategy = &strategy::kWindowPieces;
  plan.run_task = run_pieces;
  plan.tiles = plan::TrackTiles(plan.nest, kWindowPiece, kWindowPiece,
                                size_of(plan.working) * plan.planes());
  const std::int64_t pieces = ceil_div(plan.ends(), kWindowPiece);
  const std::int64_t whole = plan.window / kWindowPiece;
  // Neighbouring lines go together, while their tables stay small.
  constexpr std::int64_t kMostEntries = 16 << 10;
  const std::int64_t together =
      plan.nest.lie_side_by_side()
          ? std::clamp<std::int64_t>(kMostEntries / std::min(pieces, 4 * whole), 1,
                                     plan.tiles.width)
          : 1;
  plan.shares = plan::cut_every(plan.lines, together);

  // A task totals one window more than it gives results for. It is shorter than a few windows only
  // if the threads would else have nothing to share.
  constexpr std::int64_t kLeastTasks = 8;
  const std::int64_t wanted =
      std::max(4 * whole, 2 * plan::kTrackTaskElements / (plan.shares.size * kWindowPiece));
  const std::int64_t shared =
      plan.parallel ? ceil_div(pieces, ceil_div(kLeastTasks, plan.shares.count)) : pieces;
  plan.stretches = plan::cut(pieces, std::min(wanted, std::max(shared, whole / 4)),
                             ceil_div(cpu::kTrackGroup, plan.shares.size));
  plan.task_count = plan.shares.count * plan.stretches.count;
  plan.settle_planes();
  reserve_slots(plan, PieceWindows(plan, nullptr, nullptr).bytes());
}

}  // namespace tenfold::exec
