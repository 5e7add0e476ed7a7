// Chooses how a scatter runs, from its shapes and types alone.
//
// No two tasks write the same element, so there are no atomics. In place and after sorting, each
// element meets its values in order. Private tables cut the positions into parts by their number,
// and merge in order. So the bits never depend on the threads.
#pragma once

#include <cstdint>

#include "plan/cut.h"
#include "plan/indexing.h"
#include "plan/sort.h"

namespace tenfold::plan {

enum class ScatterMethod : std::uint8_t {
  kNothing,
  kInPlace,
  kTables,  // each part has a dense copy of the target, in the working type
  kSorted,  // a few slots at a time are read into L1, given all their values, and written once
};

// The longest piece of a row that a task takes, in the working type.
inline constexpr std::int64_t kScatterRowBytes = 4 << 10;

struct ScatterNeeds {
  std::int64_t target_bytes;   // of an element
  std::int64_t working_bytes;  // likewise
  bool staged;                 // the kernels cannot work on the target as it is stored
  bool in_order;               // values cannot be combined among themselves first
  bool sorted;
};

struct ScatterNest {
  ScatterMethod method;
  IndexMap map;  // to offsets in the target or a table, or if sorted to slots
  Nest<1> slots;
  Nest<2> outer;
  Loop<2> columns;  // of the kernels' rows
  bool far;         // the rows that values go to do not stay in cache
  Reach slab;  // of one run of the map's table loop, if that hits most of its lines; else empty

  // A piece of the positions is a part, or some whole blocks, or else some sorted items.
  Cut position_cut;
  Cut outer_cut;
  Cut column_cut;
  bool parallel;

  std::int64_t table_bytes;  // of one part: [outer][slot][column], and then marks for the slots
  SortPlan sort;
  std::int64_t workspace_bytes;

  [[nodiscard]] std::int64_t tasks() const {
    return position_cut.count * outer_cut.count * column_cut.count;
  }
};

// `value_strides` has one for each axis of the dense side.
void plan_scatter_nest(const Indexing& indexing, Table target, const Layout& indices,
                       Dims value_strides, const ScatterNeeds& needs, ScatterNest& nest);

}  // namespace tenfold::plan
