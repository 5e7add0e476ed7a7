// Turns the layouts of a take into loops and a schedule.
//
// Whatever is contiguous in both input and output moves as one chunk of bytes. Of the other axes
// beside the indexed one, the output's finest becomes the rows, which share each tile of resolved
// indices, and the rest are outer loops.
#pragma once

#include <cstdint>
#include <optional>

#include "plan/nest.h"
#include "tenfold/layout.h"

namespace tenfold::plan {

inline constexpr std::int64_t kMaxIndexTile = 2048;

struct TakeNest {
  static constexpr std::size_t kIn = 0;
  static constexpr std::size_t kOut = 1;

  std::int64_t length;  // of the indexed axis
  Nest<1> axis;         // several loops only for a flattened view
  std::int64_t reach_low;
  std::int64_t reach_bytes;

  std::int64_t index_count;
  Nest<1> index_in;  // these two list the indices in the same order
  Nest<1> index_out;

  Nest<2> outer;
  Loop<2> rows;
  std::int64_t chunk;
  bool index_by_index;  // the rows are the inner loop

  // What one task takes of each, and how many such pieces there are. One piece is the whole.
  struct Cut {
    std::int64_t size;
    std::int64_t count;
  };
  Cut outer_cut;
  Cut row_cut;
  Cut index_cut;
  Cut chunk_cut;
  std::int64_t tasks;  // 0 if there is nothing to write
  bool parallel;
};

// `axis` is in [0, rank), or empty to flatten.
void plan_take_nest(const Layout& in, const Layout& indices, const Layout& out,
                    std::optional<std::size_t> axis, TakeNest& nest);

}  // namespace tenfold::plan
