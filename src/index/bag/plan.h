// Turns the layouts of an embedding bag into loops and a schedule. A bag is never split, so tasks
// have no say in its bits.
#pragma once

#include <cstdint>

#include "engine/cut.h"
#include "index/plan.h"

namespace tenfold::plan {

struct BagNest {
  IndexMap map;  // to the rows' offsets, or their numbers if one is padding; its dense side is the
                 // weights
  std::int64_t row_stride;
  std::int64_t bag_stride;  // of the output
  Nest<2> outer;
  Loop<2> columns;
  bool far;                // the table does not stay in cache
  bool streams_wide_rows;  // nor do the rows of one bag, which are long

  Cut bag_cut;
  Cut outer_cut;
  Cut column_cut;
  std::int64_t tasks;  // 0 if there is nothing to write
  bool parallel;
};

// `indexing` is that of a take from the table's first axis alone. `weights` may be null.
void plan_bag_nest(const Indexing& indexing, const Layout& table, const Layout& indices,
                   const Layout* weights, const Layout& out, std::int64_t working_bytes,
                   bool padded, BagNest& nest);

}  // namespace tenfold::plan
