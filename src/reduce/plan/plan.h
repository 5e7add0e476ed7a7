// Turns a reduction's layouts into loops and a schedule.
//
// One reduced loop, the run, is handed to the kernels a segment at a time. The other reduced loops
// and the segments make up the steps. Steps are grouped into parts, each reduced from scratch and
// merged in order. All this fixes the order of arithmetic, so it is chosen only from the stored
// type, the reduced loops and the kept loops inside them. Tiles of outputs are then mere
// scheduling. Steps that must be packed are cut further, by the same rule, in reduce/run/route.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/cut.h"
#include "engine/nest.h"
#include "engine/plan_scratch.h"
#include "reduce/plan/operands.h"

namespace tenfold::plan {

enum class Form : std::uint8_t {
  kRow,     // vectors lie along the run
  kColumn,  // vectors lie across outputs
  kNarrow,  // Column on a dense N x C block, seen as rows of `ways` x C
};

using OutputRange = Range;

// Cuts each group of outputs into tiles of `width`; a group's last tile takes what is left.
struct Tiling {
  std::int64_t group;
  std::int64_t width;
  std::int64_t per_group;
  std::int64_t tiles;

  OutputRange operator[](std::int64_t tile) const {
    const std::int64_t outer = tile < per_group ? 0 : tile / per_group;
    const std::int64_t inner = tile - outer * per_group;
    return {outer * group + inner * width, inner + 1 == per_group ? group - inner * width : width};
  }
};

// What a reduced loop's strides measure, after the bytes of each operand.
inline constexpr std::size_t kKey = kOperands;
inline constexpr std::size_t kAlongRun = kKey + 1;
using ReducedLoop = Loop<kKey + 1>;

// Short reduced loops inside kept ones would make every step tiny. So they count as kept, with a
// lane of states for each of their iterations, and those lanes are folded at the end of a part.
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

// How a task divides its slot. The states come first, and an area that it has no use for is empty.
struct ScratchPlan {
  std::int64_t lanes;   // states in a tile
  std::int64_t listed;  // offsets for each operand
  std::int64_t states_bytes;
  bool merges_parts;  // so it needs a second set of states
  std::int64_t listed_at;
  std::int64_t packed_at;
  std::int64_t columns_at;  // see cpu::Tile::scratch
  ScratchSlots slots;
};

struct ReduceNest {
  std::int64_t outputs;
  std::int64_t reduced;                       // elements behind each output
  std::array<std::int64_t, kKey + 1> origin;  // of each operand, and of the keys
  PerOperand<bool> reads;
  FoldedLoops folded;
  Nest<kOperands> kept;  // and folded
  // The kept axes in the order of `kept`, each plus one, and negated if it is walked backwards.
  std::array<std::int8_t, kMaxRank> kept_axes;
  std::size_t kept_axis_count;

  Form form;
  bool direct;           // the input lies as the kernels want it
  bool streaming;        // see cpu::Tile
  std::int64_t columns;  // outputs inside the run
  ReducedLoop run;
  ReducedLoop piece;  // for packed rows: a short reduced loop inside the run
  std::int64_t segment;
  std::int64_t ways;
  Nest<kAlongRun + 1> steps;
  std::int64_t parts;

  bool parallel;
  Tiling tiling;
  std::int64_t widest_tile;     // if there are few threads; 0 if tiles may not grow
  std::int64_t narrowest_tile;  // if there are many; 0 if they may not shrink
  ScratchPlan scratch;
  std::int64_t
      parts_bytes;  // of states that follow the slots; 0 unless tasks may take single parts

  [[nodiscard]] std::int64_t workspace_bytes() const { return scratch.slots.bytes() + parts_bytes; }
  [[nodiscard]] std::int64_t lanes() const { return outputs * folded.lanes; }
  [[nodiscard]] bool reads_columns_in_place() const { return form == Form::kColumn && direct; }

  [[nodiscard]] std::int64_t first_step_of(std::int64_t part) const {
    const std::int64_t total = steps.size();
    return parts == 1 ? part * total : part * (total / parts) + std::min(part, total % parts);
  }
};

void plan_reduce_nest(const ReduceOperands& operands, const ReduceNeeds& needs, ReduceNest& nest);

// The nest's tiles; wider ones if that leaves each thread `tiles_each`, or narrower ones if some
// would have no task.
Tiling tiling_for(const ReduceNest& nest, std::int64_t threads, std::int64_t tiles_each);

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
