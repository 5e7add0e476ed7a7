// Turns a reduction's layouts into loops and a schedule.
//
// Axes that lie next to each other in memory merge into loops, each of which is kept or reduced.
// One reduced loop, the run, is handed to the kernels a segment at a time. A step is one segment at
// one place of the other reduced loops. Steps are grouped into parts, each of which is reduced from
// scratch, and the parts merge in order.
//
// All this fixes the order of arithmetic, so it is chosen only from the stored type, the reduced
// loops and the kept loops inside them. The outputs are then cut into tiles, which cannot change
// any bit (reduce/plan/tiling.h). Last, each recipe gets its route (reduce/plan/route.h).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/cut.h"
#include "engine/nest.h"
#include "engine/plan_scratch.h"
#include "reduce/plan/operands.h"
#include "tenfold/explain.h"

namespace tenfold::plan {

enum class Form : std::uint8_t {
  kRow,     // a vector holds neighbouring elements of the run, all for one output
  kColumn,  // a vector holds one element for each of some neighbouring outputs
  kNarrow,  // as kColumn, on a dense N x C block that is seen as N / ways rows of ways x C
};

// Cuts each group of outputs into tiles of `width`; a group's last tile takes what is left.
struct Tiling {
  std::int64_t group;
  std::int64_t width;
  std::int64_t per_group;
  std::int64_t tiles;

  Range operator[](std::int64_t tile) const {
    const std::int64_t outer = tile < per_group ? 0 : tile / per_group;
    const std::int64_t inner = tile - outer * per_group;
    return {outer * group + inner * width, inner + 1 == per_group ? group - inner * width : width};
  }
};

// After its stride in each operand, a reduced loop has one in keys, which are the indices that the
// arg forms report. A loop of steps also has one in elements of the run.
inline constexpr std::size_t kKey = kOperands;
inline constexpr std::size_t kAlongRun = kKey + 1;
using ReducedLoop = Loop<kKey + 1>;

// Short reduced loops inside kept ones would make every step tiny. So they count as kept: an output
// has a lane, which holds one state, for each of their iterations. At the end of a part its lanes
// are folded into one.
struct FoldedLoops {
  static constexpr std::int64_t kMostInBlock = 128;
  static constexpr std::int64_t kMostInTile = 2048;

  struct Loop {
    std::int64_t extent;
    std::int64_t outputs_inside;
    std::int64_t key;
  };

  [[nodiscard]] std::span<const Loop> innermost_first() const { return {loops.data(), count}; }

  std::int64_t lanes;  // for each output
  std::int64_t block;  // lanes in one turn of all these loops, which a tile must not cut
  std::size_t count;
  std::array<Loop, 7> loops;
};

// With this many tiles, tasks never need to take single parts.
inline constexpr std::int64_t kPlentyOfTiles = 1024;

// How a task divides its slot. The states come first, and an area that it has no use for is empty.
struct ScratchPlan {
  std::int64_t lanes;   // the most states that fit
  std::int64_t listed;  // the most offsets that are listed for each operand
  std::int64_t states_bytes;
  bool merges_parts;  // so it needs a second set of states
  std::int64_t listed_at;
  std::int64_t packed_at;
  std::int64_t columns_at;  // see cpu::Tile::scratch
  ScratchSlots slots;
};

// All of a nest that has a fixed size.
struct ReduceSchedule {
  std::int64_t outputs;
  std::int64_t reduced;                       // elements behind each output
  std::array<std::int64_t, kKey + 1> origin;  // where the loops start, in each operand and in keys
  PerOperand<bool> reads;
  PerOperand<Encoding> stored;
  FoldedLoops folded;
  // The kept axes in the order of the kept loops, each plus one, and negated if walked backwards.
  std::array<std::int8_t, kMaxRank> kept_axes;
  std::size_t kept_axis_count;

  Form form;
  bool direct;           // the input's strides let the kernels read it where it lies
  bool streaming;        // see cpu::Tile
  bool takes_slabs;      // neighbouring blocks of columns share the cost of setting up a call
  std::int64_t columns;  // outputs inside the run
  ReducedLoop run;
  ReducedLoop piece;  // a short reduced loop inside the run, which is packed into the same rows
  std::int64_t segment;
  std::int64_t ways;  // states for each output in the Narrow form, and else 1
  std::int64_t parts;

  bool parallel;
  bool parts_outermost;  // parts lie further apart in memory than tiles do
  Tiling tiling;
  std::int64_t widest_tile;     // if there are few threads; 0 if tiles may not grow
  std::int64_t narrowest_tile;  // if there are many; 0 if they may not shrink
  ScratchPlan scratch;
  // The states of all the parts follow the slots. This is 0 unless tasks may take single parts.
  std::int64_t parts_bytes;
};

// The plan of one pass. If it has no outputs, it says only that and that it needs no workspace.
struct ReduceNest : ReduceSchedule {
  Nest<kOperands> kept;  // the folded loops are among these
  Nest<kAlongRun + 1> steps;

  [[nodiscard]] std::int64_t workspace_bytes() const { return scratch.slots.bytes() + parts_bytes; }
  [[nodiscard]] std::int64_t lanes() const { return outputs * folded.lanes; }
  [[nodiscard]] bool reads_columns_in_place() const { return form == Form::kColumn && direct; }
  [[nodiscard]] Strategy strategy() const;

  [[nodiscard]] std::int64_t first_step_of(std::int64_t part) const {
    const std::int64_t total = steps.size();
    return parts == 1 ? part * total : part * (total / parts) + std::min(part, total % parts);
  }
};

void plan_reduce_nest(const ReduceOperands& operands, const ReduceNeeds& needs, ReduceNest& nest);

// The one choice that is left to a run, since it follows the threads. It returns the nest's tiles,
// or wider ones if each thread still has `tiles_each`, or narrower ones if a thread would have
// none.
Tiling tiling_for(const ReduceNest& nest, std::int64_t threads, std::int64_t tiles_each);

// Whether a tile may stop at a step that settles its results. It must have one state for each
// output, and meet keys in their order.
bool may_stop_early(const ReduceNest& nest, bool keyed);

// Whether one set of kernels would give the same bits in both.
bool same_arithmetic(const ReduceNest& a, const ReduceNest& b);

// An output's offsets, in the order in which a nest lists its outputs.
struct OutputLoops {
  std::int64_t origin;
  Nest<1> loops;
};

// `out` may have or lack the reduced axes.
void plan_output(const ReduceOperands& operands, const ReduceNest& nest, const Layout& out,
                 OutputLoops& output);

}  // namespace tenfold::plan
