#include "index/bag/plan.h"

#include <algorithm>

#include "engine/tuning.h"

namespace tenfold::plan {

void plan_bag_nest(const Indexing& indexing, const Layout& table, const Layout& indices,
                   const Layout* weights, const Layout& out, std::int64_t working_bytes,
                   bool padded, BagNest& nest) {
  nest.tasks = 0;
  nest.parallel = false;
  if (out.size() == 0) return;

  const auto table_stride = [&](std::size_t axis) {
    return table.size() > 0 && table.shape()[axis] > 1 ? table.strides()[axis] : 0;
  };
  nest.row_stride = table_stride(0);
  static constexpr Strides kStill = {};
  map_indices(indexing, {table.shape().first(1), {padded ? 1 : nest.row_stride}}, indices,
              weights != nullptr ? Dims(weights->strides()) : Dims(kStill), nest.map, nest.outer);
  for (std::size_t axis = 1; axis < table.shape().size(); ++axis) {
    nest.outer.push({table.shape()[axis], {table_stride(axis), out.strides()[axis]}});
  }
  nest.outer.follow_memory_of(kTableSide);
  nest.columns = nest.outer.pop();
  nest.bag_stride = out.strides()[0];
  nest.far = table.size() * table.element_bytes() > kCachedBytes;

  // Long bags that are too few to share out are cut into narrower pieces.
  const std::int64_t bags = out.shape()[0];
  const std::int64_t length = nest.map.count / bags + 1;
  const std::int64_t width = table.element_bytes();
  const std::int64_t row_bytes = nest.columns.extent * width;
  constexpr std::int64_t kMostStreams = 8;  // that the CPU follows at once
  nest.streams_wide_rows =
      nest.far && row_bytes >= 1024 && length > std::max(kTaskBytes / row_bytes, kMostStreams);
  const bool few = bags < 8 && length >= kTaskBytes / row_bytes;
  const bool transposed = are_transposed(nest.row_stride, nest.columns.stride[kTableSide]);
  const std::int64_t widest = transposed ? kTransposedColumns : kPackBytes / 2 / working_bytes;
  const std::int64_t shared = std::max<std::int64_t>(512, kTaskBytes / length) / width;
  nest.column_cut =
      cut(nest.columns.extent, few ? std::min(shared, widest) : widest, kCacheLine / 2);
  const std::int64_t rows = 4 * kTaskBytes / (nest.column_cut.size * width + kCacheLine);
  nest.bag_cut = cut(bags, rows / length);
  nest.outer_cut = cut(nest.outer.size(), rows / (length * nest.bag_cut.size));
  nest.tasks = nest.bag_cut.count * nest.outer_cut.count * nest.column_cut.count;
  nest.parallel = length * bags >= rows / 2 / (nest.outer.size() * nest.column_cut.count);
}

}  // namespace tenfold::plan
