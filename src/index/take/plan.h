// Turns the layouts of a gather into loops and a schedule.
//
// Whatever is contiguous in both input and output moves as one chunk of bytes. Of the other shared
// axes, the output's finest becomes the rows, which share each tile of resolved indices, and the
// rest are outer loops.
#pragma once

#include <cstdint>

#include "engine/cut.h"
#include "engine/uncached.h"
#include "index/plan.h"

namespace tenfold::plan {

struct TakeNest {
  IndexMap map;
  // The kernel is given one run of the map's table loop at a time, so that it can fetch the next
  // run's slices in order.
  bool by_runs;
  Reach reach;  // of what one call of the kernel may read

  Nest<2> outer;
  Loop<2> rows;
  std::int64_t chunk;
  bool index_by_index;  // the rows are the inner loop

  bool revisits;  // a task finds its rows in cache, unless it has the first indices
  Cut outer_cut;
  Cut row_cut;
  Cut index_cut;
  Cut chunk_cut;
  Bypass bypass;
  std::int64_t tasks;  // 0 if there is nothing to write
  bool parallel;
};

void plan_take_nest(const Indexing& indexing, const Layout& in, const Layout& indices,
                    const Layout& out, TakeNest& nest);

}  // namespace tenfold::plan
