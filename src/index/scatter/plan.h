// Chooses how a scatter runs, from its shapes and types alone.
//
// No two tasks write the same element, so there are no atomics. The order of a floating sum follows
// from the numbers of positions and of slots, and from nothing else. The positions are cut into
// parts, each part's values are totalled in order, and the totals are added in order to the
// target's element. Only float64 in one part goes straight into the element. Every method keeps to
// this, so the method may follow the layouts, and the bits depend neither on those nor on the
// threads.
#pragma once

#include <cstdint>

#include "engine/cut.h"
#include "engine/plan_scratch.h"
#include "index/plan.h"
#include "index/plan_sort.h"
#include "index/scatter/plan_batches.h"
#include "index/scatter/plan_repeats.h"

namespace tenfold::plan {

enum class ScatterMethod : std::uint8_t {
  kNothing,
  kInPlace,
  kTables,   // each part has a dense table of totals for the whole target, in the working type
  kLines,    // each task has one for some lines of the target, which no other task reaches
  kBatches,  // each task has a small one, for a few of the slots at a time; see
             // index/scatter/plan_batches.h
  kSorted,   // a few slots at a time are read, given all their values, and written once
};

// How far a slot's values may be combined among themselves before they meet the target.
enum class Regrouping : std::uint8_t {
  kNever,
  kByParts,  // a floating sum
  kFreely,   // the result is the same in any order
};

// The piece of a long row that a task usually takes, in the working type.
inline constexpr std::int64_t kScatterRowBytes = 4 << 10;

// From this size on, a table is too slow to reach for one thread to fill it alone.
inline constexpr std::int64_t kLargeTableBytes = 2 << 20;

struct ScatterNeeds {
  std::int64_t target_bytes;   // of an element
  std::int64_t working_bytes;  // likewise
  std::int64_t task_bytes;     // of a task's buffers
  Regrouping regrouping;
  bool staged;           // the kernels cannot work on the target as it is stored
  bool singles_direct;   // an element that receives only one value needs no special care
  bool may_batch;        // the target has kernels for that method
  bool may_start_again;  // from the target as it was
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

  Cut parts;          // of the positions
  bool totals_parts;  // of a floating sum, as opposed to adding each value to the element
  // The positions and the slots are each this many equal runs, which belong together.
  std::int64_t lines;

  // A piece of the positions is a part, or some whole blocks or lines, or else some sorted items.
  Cut position_cut;
  Cut outer_cut;
  Cut column_cut;
  bool parallel;

  std::int64_t table_bytes;  // of one: [outer][slot][column], and then marks for the slots
  SortPlan sort;
  bool sifts;  // only the positions that a filter finds to repeat are sorted
  RepeatsPlan repeats;
  BatchPlan batches;
  // Of a product in place: only the slices that positions choose are copied, not the whole target.
  bool saves_chosen;
  // The workspace holds the parts' tables, a copy of the target, the buckets or the sort, and then
  // the scratch.
  std::int64_t shared_bytes;
  ScratchSlots scratch;  // each has a task's buffers, and then its table if it has one

  [[nodiscard]] std::int64_t tasks() const {
    return position_cut.count * outer_cut.count * column_cut.count;
  }
  [[nodiscard]] std::int64_t workspace_bytes() const { return shared_bytes + scratch.bytes(); }
  // The slots that some whole lines of positions choose among.
  [[nodiscard]] Range slots_of(Range positions) const {
    const std::int64_t length = map.count / lines;
    const std::int64_t each = slots.size() / lines;
    return {positions.first / length * each, positions.count / length * each};
  }
};

// `value_strides` has one for each axis of the dense side.
void plan_scatter_nest(const Indexing& indexing, Table target, const Layout& indices,
                       Dims value_strides, const ScatterNeeds& needs, ScatterNest& nest);

// A sort by the map's offsets, whatever they are offsets in.
SortPlan plan_sort_by_offset(const IndexMap& map);

// For a scatter in place that starts again. Its slots become the target's bytes from `sort.lowest`
// on.
void sort_instead(ScatterNest& nest);

}  // namespace tenfold::plan
