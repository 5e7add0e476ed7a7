// Short windows. Each line is cut into blocks of one window, from its first member on, and a track
// follows some of them. So the bits do not depend on where tracks begin.
#include <utility>

#include "lines/window/run.h"

namespace tenfold::exec {
namespace {

struct BlockBuffers {
  BlockBuffers(const MovingWindow& plan, const TrackRun* run, std::byte* slot)
      : carver(slot),
        tracks(plan, run, carver),
        tiles{tracks.carve_tile(carver), tracks.carve_tile(carver)},
        results(carver.take(plan.options.plane)) {
    const cpu::Fold& fold = plan.kernels->fold;
    scratch =
        carver.take(plan.is_median ? plan.tiles.width * (plan.window + 2) * size_of(plan.working)
                                   : cpu::kTrackGroup * plan.window * fold.slots * fold.lane_bytes);
  }

  Carver carver;
  Tracks tracks;
  std::array<std::byte*, 2> tiles;  // one enters while the end of the other leaves
  std::byte* results;
  std::byte* scratch;
};

void follow_blocks(const MovingWindow& plan, Range chosen, BlockBuffers& buffers) {
  Tracks& tracks = buffers.tracks;
  // Steps count from the member for which a track's first window gives its result.
  tracks.choose({0, plan.lines}, chosen, -plan.shift, plan.stretches.size);
  cpu::Slide slide = {plan.window, {}, {}, {}, {}, buffers.scratch};
  if (tracks.last_start() + plan.shift > 0) {
    slide.entering = tracks.read({plan.shift - plan.window, plan.window}, buffers.tiles[1]);
    if (plan.is_median) plan.kernels->slide(plan.options, slide);
    slide.leaving = slide.entering;
  }
  const std::int64_t steps = std::min(plan.stretches.size, plan.length - tracks.first_start());
  for (const Range rows : Range{0, steps}.pieces(plan.tiles.rows)) {
    slide.entering = tracks.read_on({rows.first + plan.shift, rows.count}, {plan.shift, steps},
                                    rows, buffers.tiles[0]);
    slide.results = tracks.room_for(rows, buffers.results);
    plan.kernels->slide(plan.options, slide);
    tracks.write(slide.results, rows);
    if (rows.end() == steps) break;
    slide.leaving = slide.entering;
    slide.leaving.data += (rows.count - plan.window) * slide.leaving.row_pitch;
    std::swap(buffers.tiles[0], buffers.tiles[1]);
  }
}

void run_blocks(const MovingWindow& plan, const TrackRun& run, std::int64_t task, std::byte* slot) {
  BlockBuffers buffers(plan, &run, slot);
  for (const Range tile : plan.shares[task].pieces(plan.tiles.width))
    follow_blocks(plan, tile, buffers);
}

// A track reads one window more than it gives results for, so it should be long. But there must be
// tracks for all lanes and threads, and a task must not keep a signal waiting.
std::int64_t stretches_for(const MovingWindow& plan) {
  constexpr std::int64_t kWindowsInStretch = 8;
  constexpr std::int64_t kLeastTiles = 4;
  const std::int64_t wanted =
      std::max<std::int64_t>(plan.tiles.side_by_side ? 512 : 3000, kWindowsInStretch * plan.window);
  const std::int64_t tracks = cpu::kTrackGroup * (plan.parallel ? kLeastTiles : 1);
  std::int64_t count = std::max(ceil_div(plan.ends(), wanted), tracks / plan.lines);
  if (plan.lines < cpu::kTrackGroup)  // so that the last group of lanes is nearly full
    count = round_up(count * plan.lines, cpu::kTrackGroup) / plan.lines;
  return count;
}

}  // namespace

void schedule_blocks(MovingWindow& plan) {
  plan.strategy = plan.is_median ? &strategy::kSortedWindows : &strategy::kWindowBlocks;
  plan.run_task = run_blocks;
  plan.works_in_place = true;
  const std::int64_t element_bytes = size_of(plan.working) * plan.planes();
  plan.tiles = plan::TrackTiles(plan.nest, plan.ends(), plan.window, element_bytes);
  const std::int64_t steps = round_up(ceil_div(plan.ends(), stretches_for(plan)), plan.window);
  plan.stretches = plan::cut_every(plan.ends(), steps);
  plan.tiles = plan::TrackTiles(plan.nest, steps, plan.window, element_bytes);
  const std::int64_t tracks = plan.lines * plan.stretches.count;
  plan.tiles.fit(tracks, plan.parallel);
  plan.shares = plan.tiles.tasks(tracks, plan.is_median ? steps * ceil_div(plan.window, 8) : steps);
  plan.task_count = plan.shares.count;
  plan.settle_planes();
  reserve_slots(plan, BlockBuffers(plan, nullptr, nullptr).carver.used());
}

}  // namespace tenfold::exec
