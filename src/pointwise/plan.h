// Turns the layouts of a broadcast into loops and a schedule of two-dimensional tiles.
#pragma once

#include <array>
#include <cstdint>

#include "engine/cut.h"
#include "engine/nest.h"
#include "engine/plan_scratch.h"
#include "engine/uncached.h"
#include "tenfold/dtype.h"
#include "tenfold/layout.h"

namespace tenfold::plan {

// Inner loops join the columns until a tile has this many elements.
inline constexpr std::int64_t kLeastPointwiseTile = 256;

// For the buffers of all packed operands.
inline constexpr std::int64_t kPointwisePackBytes = 48 << 10;

struct PointwiseNest {
  static constexpr std::size_t kA = 0;
  static constexpr std::size_t kB = 1;
  static constexpr std::size_t kOut = 2;

  enum class Access : std::uint8_t {
    kDirect,    // the kernel works where the data lies
    kRepeated,  // likewise, with one element for a whole row
    kPacked,
  };

  std::array<std::int64_t, 3> origin;
  Nest<3> outer;
  Loop<3> rows;
  Nest<3> columns;  // several loops only if they are too short to make a tile with the rows

  // A copy transposes straight into the output. It has no use for the next three.
  bool turns;
  // Rows are too short for the kernel, so each tile is packed dense and run as a single row.
  bool flat;
  bool has_short_rows;  // which are not joined after all
  std::array<Access, 3> access;

  std::int64_t buffer_bytes;  // for each packed operand
  ScratchSlots slots;         // hold those buffers
  Cut row_cut;
  Cut column_cut;
  Cut task_cut;  // of all the tiles; it has no pieces if there is nothing to write
  bool parallel;
  bool from_memory;  // long rows of arrays that outgrow L2
  Bypass bypass;
};

// Merged, and in the order of the output's memory, which is not empty.
void list_pointwise_loops(const Layout& a, const Layout& b, const Layout& out, Nest<3>& loops,
                          std::array<std::int64_t, 3>& origin);

// `a` and `b` broadcast to the shape of `out`. The kernel works in the type `compute`.
void plan_pointwise_nest(const Layout& a, const Layout& b, const Layout& out, DType compute,
                         PointwiseNest& nest);
// The same with `a` alone.
void plan_copy_nest(const Layout& a, const Layout& out, DType compute, PointwiseNest& nest);

}  // namespace tenfold::plan
