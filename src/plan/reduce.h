// Turns a reduction's layouts into loops and a schedule.
//
// One reduced loop, the run, is handed to the kernels a segment at a time. The other reduced loops
// and the segments make up the steps. Steps are grouped into parts, each reduced from scratch and
// merged in order. All this fixes the order of arithmetic, so it is chosen only from the type, the
// reduced loops and the kept loops inside them. Tiles of outputs are then mere scheduling.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/dtypes.h"
#include "core/reduce_traits.h"
#include "plan/nest.h"
#include "plan/tuning.h"
#include "tenfold/layout.h"

namespace tenfold::plan {

enum class Form : std::uint8_t {
  kRow,     // vectors lie along the run
  kColumn,  // vectors lie across outputs
  kNarrow,  // Column on a dense N x C block, seen as rows of `ways` x C
};

struct OutputRange {
  std::int64_t first;
  std::int64_t count;
};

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

// A tile is narrower than its tiling's width plus this.
inline constexpr std::int64_t kTileOverhang = 64;

struct ReduceNest {
  // What the strides of the reduced loops measure.
  static constexpr std::size_t kByte = 0;
  static constexpr std::size_t kKey = 1;
  static constexpr std::size_t kAlongRun = 2;

  std::int64_t outputs;
  std::int64_t reduced;  // elements behind each output
  std::int64_t in_origin;
  std::int64_t out_origin;
  std::int64_t key_origin;
  Nest<1> kept_in;  // these two list the outputs in the same order
  Nest<1> kept_out;

  Form form;
  bool direct;     // kernels read the input where it lies
  bool streaming;  // see cpu::Tile
  Loop<2> run;
  Loop<1> piece;  // for packed rows: a short reduced loop inside the run
  std::int64_t segment;
  std::int64_t ways;
  Nest<3> steps;
  std::int64_t parts;

  bool parallel;
  Tiling tiling;
  std::int64_t workspace_bytes;  // 0 unless tasks may take single parts

  [[nodiscard]] bool reads_columns_in_place() const { return form == Form::kColumn && direct; }
  [[nodiscard]] std::int64_t state_tile_bytes() const {
    return reads_columns_in_place() ? kWideStateTileBytes : kStateTileBytes;
  }

  [[nodiscard]] std::int64_t first_step_of(std::int64_t part) const {
    const std::int64_t total = steps.size();
    return parts == 1 ? part * total : part * (total / parts) + std::min(part, total % parts);
  }
};

// Bit i of `axes` marks axis i as reduced. `out` may have or lack the reduced axes. With `last`,
// keys are negated indices.
void plan_reduce_nest(const Layout& in, const Layout& out, std::uint32_t axes, bool last,
                      const ReduceTraits& traits, ReduceNest& nest);

}  // namespace tenfold::plan
