#include "plan/take.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "plan/tuning.h"

namespace tenfold::plan {
namespace {

// Pieces of nearly equal size, none above `most`.
TakeNest::Cut cut(std::int64_t total, std::int64_t most) {
  if (total <= most) return {total, 1};
  const std::int64_t size = ceil_div(total, ceil_div(total, std::max<std::int64_t>(most, 1)));
  return {size, ceil_div(total, size)};
}

// The output's finest loop, unless that would leave a kernel call with almost nothing to do.
Loop<2> remove_rows(Nest<2>& loops, std::int64_t indices) {
  if (loops.rank() < 2 || loops.innermost().extent * indices >= 64) return loops.pop();
  return loops.remove(loops.longest());
}

void list_loops(const Layout& in, const Layout& indices, const Layout& out,
                std::optional<std::size_t> axis, TakeNest& nest) {
  // An empty input's strides mean nothing, and only kFill gets this far with one.
  const auto in_stride = [&](std::size_t i) { return in.size() == 0 ? 0 : in.strides()[i]; };
  const std::size_t index_rank = indices.shape().size();
  if (axis) {
    nest.axis.push({in.shape()[*axis], {in_stride(*axis)}});
    for (std::size_t i = 0; i < in.shape().size(); ++i) {
      if (i == *axis) continue;
      const std::size_t out_axis = i < *axis ? i : i + index_rank - 1;
      nest.outer.push({in.shape()[i], {in_stride(i), out.strides()[out_axis]}});
    }
  } else if (in.size() == 0) {
    nest.axis.push({0, {0}});
  } else {
    walk_row_major(in, nest.axis);
  }
  walk_row_major(indices, nest.index_in);
  for (std::size_t i = 0; i < index_rank; ++i) {
    nest.index_out.push_merging({indices.shape()[i], {out.strides()[axis.value_or(0) + i]}});
  }

  nest.outer.sort_by(TakeNest::kOut);
  nest.outer.merge();
  nest.chunk = in.element_bytes();
  const auto [extent, stride] = nest.outer.innermost();
  if (stride[TakeNest::kOut] == nest.chunk &&
      (stride[TakeNest::kIn] == nest.chunk || in.size() == 0)) {
    nest.chunk *= nest.outer.pop().extent;
  }
  nest.rows = remove_rows(nest.outer, indices.size());
}

// Spares small calls the divisions below.
void make_one_task(TakeNest& nest) {
  nest.outer_cut = nest.row_cut = nest.index_cut = nest.chunk_cut = {0, 1};
  nest.tasks = 1;
  nest.parallel = false;
}

void cut_tasks(TakeNest& nest) {
  const auto [in_row, out_row] = nest.rows.stride;
  const bool rows_are_finer = nest.rows.extent >= 4 && std::abs(in_row) < kCacheLine &&
                              std::abs(out_row) < std::abs(nest.index_out.innermost().stride[0]);
  const bool few_indices =
      nest.index_count * nest.chunk <= 32 && nest.index_count < 8 && nest.rows.extent >= 8;
  nest.index_by_index = rows_are_finer || few_indices;

  // A chunk from anywhere in a long axis costs a cache line, however small it is.
  const bool scattered = nest.reach_bytes > 4 * kTaskBytes && !nest.index_by_index;
  const std::int64_t least_cost = scattered ? kCacheLine : 8;
  const std::int64_t total = nest.outer.size() * nest.rows.extent * nest.index_count;
  const std::int64_t most_indices = nest.index_in.rank() > 1 ? kMaxListed : kMaxIndexTile;
  if (nest.index_count <= most_indices && total * nest.chunk <= kTaskBytes / 8)
    return make_one_task(nest);
  nest.parallel = total >= kParallelBytes / 2 / std::max(nest.chunk, least_cost);
  nest.chunk_cut = cut(nest.chunk, kTaskBytes);
  const std::int64_t moves = 2 * kTaskBytes / std::max(nest.chunk_cut.size, least_cost);

  if (nest.index_by_index) {
    // Few enough rows that their lines are still in cache for the next index.
    nest.row_cut = cut(nest.rows.extent, std::min<std::int64_t>(moves, 512));
    nest.index_cut = cut(nest.index_count, std::min(moves / nest.row_cut.size, most_indices));
  } else {
    // Enough rows to repay resolving the indices, and to fill the lines of a transposed output.
    const std::int64_t least_rows = nest.chunk < kCacheLine ? 16 : 1;
    nest.index_cut = cut(nest.index_count, std::min(moves, most_indices));
    nest.row_cut = cut(nest.rows.extent, std::max(moves / nest.index_cut.size, least_rows));
  }
  nest.outer_cut = cut(nest.outer.size(), moves / (nest.index_cut.size * nest.row_cut.size));
  nest.tasks =
      nest.outer_cut.count * nest.row_cut.count * nest.index_cut.count * nest.chunk_cut.count;
}

}  // namespace

void plan_take_nest(const Layout& in, const Layout& indices, const Layout& out,
                    std::optional<std::size_t> axis, TakeNest& nest) {
  nest.tasks = 0;
  if (out.size() == 0 || out.element_bytes() == 0) return;
  list_loops(in, indices, out, axis, nest);
  nest.length = nest.axis.size();
  nest.index_count = indices.size();
  nest.reach_low = 0;
  nest.reach_bytes = nest.chunk;
  for (const auto& [extent, stride] : nest.axis) {
    nest.reach_low += std::min<std::int64_t>(stride[0] * (extent - 1), 0);
    nest.reach_bytes += std::abs(stride[0] * (extent - 1));
  }
  cut_tasks(nest);
}

}  // namespace tenfold::plan
