// Chooses the form, the tiles and the tasks of a normaliser. None of them has a say in a line's
// bits.
#include "engine/strategies.h"
#include "lines/normalize/run_task.h"

namespace tenfold::exec {
namespace {

void choose_tiles(Normalizing& work) {
  using plan::kInput, plan::kOther;
  constexpr std::int64_t kTileBytes = 16 << 10;
  const DType in = work.nest.stored[kInput].dtype;
  const bool is_narrow = fits_float32(in) && fits_float32(work.out.dtype) &&
                         fits_float32(work.nest.stored[kOther].dtype);
  const std::int64_t run = work.nest.lines.innermost().extent;
  const bool side_by_side = work.nest.lie_side_by_side();
  work.across = work.length < cpu::kLeastAlong || (side_by_side && run >= 8);
  work.working = is_narrow ? DType::kFloat32 : DType::kFloat64;
  const bool has_own_kernels =
      is_half(in) && in == work.out.dtype && !work.across && !work.masked && !work.is_gradient();
  work.elements = has_own_kernels ? in : work.working;

  const std::int64_t bytes = work.chunk(0).count * size_of(work.elements);
  std::int64_t lines = std::max<std::int64_t>(kTileBytes / bytes, work.has_tables() ? 4 : 1);
  if (work.across) {
    // Longer stretches of a row draw more from memory.
    const std::int64_t wanted = side_by_side ? 512 / size_of(in) : 0;
    lines = std::max(lines, std::min(wanted, Normalizing::kHeldBytes / bytes));
    lines = std::max(round_down(lines, cpu::kTrackGroup), cpu::kTrackGroup);
  } else if (side_by_side) {
    lines = std::max(lines, run);
  }
  work.tile_lines =
      std::min({lines, std::int64_t{cpu::kMostNormalLines}, std::max<std::int64_t>(work.lines, 1)});
  work.lists_lines = work.nest.lines.rank() > 1 && 2 * run <= work.tile_lines;
  const auto is_direct = [&](Encoding stored, std::int64_t step) {
    return !work.across && !work.lists_lines && !work.masked && stored.is_native(work.elements) &&
           step == size_of(work.elements);
  };
  for (const std::size_t array : {kInput, kOther}) {
    work.is_direct[array] =
        is_direct(work.nest.stored[array], work.nest.members.innermost().stride[array]);
  }
  work.is_direct[plan::kFirstOutput] = is_direct(work.out, work.out_step);
}

}  // namespace

void Normalizing::schedule() {
  constexpr std::int64_t kMostParts = 128;
  constexpr std::int64_t kFewTiles = 8;
  const std::int64_t count = std::max<std::int64_t>((length - cpu::kLeastAlong) / kChunk + 1, 1);
  part_cut = plan::cut(count, std::max<std::int64_t>(ceil_div(count, kMostParts), 2));
  choose_tiles(*this);
  program = isa->normal.program(kind, elements, across);
  const auto fills_lines = [](const auto& loop) {
    return loop.stride[plan::kFirstOutput] % kCacheLine == 0;
  };
  if (!is_direct[plan::kFirstOutput] || program.keeps || elements != working ||
      length * size_of(working) % kCacheLine != 0 || !std::ranges::all_of(nest.lines, fills_lines))
    bypass = {};

  const plan::LineWork work(lines, length, is_norm() ? 1 : 2);
  parallel = work.parallel;
  by_parts = part_cut.count >= kFewTiles && lines < kFewTiles * tile_lines && !has_tables();
  keeps_lines = chunks() == 1 ||
                (!across && !by_parts && length <= kHeldBytes / tile_lines / size_of(working));
  shares_affine = is_norm() && length <= kHeldBytes / size_of(working);
  std::int64_t in_task = std::max<std::int64_t>(work.in_task / work.of_line, 1);
  if (has_tables()) {
    // Each task has tables of its own, which must be worth their joining. The tasks then have a
    // say in the bits, and so do not follow the layout.
    const std::int64_t most = std::clamp<std::int64_t>((256 << 10) / length, 1, kMostParts);
    in_task = std::max({in_task, ceil_div(lines, most), std::int64_t{16}});
  }
  task_cut = plan::cut(lines, in_task, has_tables() ? cpu::kTrackGroup : tile_lines);

  Carver shared;
  const SharedRoom room(*this, shared);
  shared_bytes = shared.used() + kCacheLine;
  Carver own;
  const NormalTask task(*this, nullptr, own);
  slots =
      plan::scratch_slots(own.used(), parallel ? (by_parts ? part_cut.count : task_cut.count) : 1,
                          plan::kMaxWorkspaceBytes / 8 * 5);
}

Explanation Normalizing::explain() const {
  const Strategy whole = across ? strategy::kSweepsAcross : strategy::kSweepsAlong;
  return {.strategy = by_parts ? strategy::kSweptParts : whole,
          .packs = !is_direct[plan::kInput] || !is_direct[plan::kFirstOutput],
          .parts = part_cut.count,
          .tasks = by_parts ? part_cut.count : task_cut.count,
          .parallel = parallel};
}

}  // namespace tenfold::exec
