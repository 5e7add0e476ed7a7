#include "pointwise/plan.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/broadcast.h"
#include "core/dtypes.h"
#include "engine/tuning.h"
#include "engine/uncached.h"

namespace tenfold::plan {
namespace {

using Access = PointwiseNest::Access;
using Layouts = std::array<const Layout*, 3>;

constexpr std::int64_t kShortRowBytes = 128;  // two of the widest vectors

// The loop along which an operand is contiguous, if it is far from contiguous along the columns.
const Loop<3>* transposed_loop(const Layouts& layouts, const PointwiseNest& nest) {
  for (const std::size_t k : {PointwiseNest::kA, PointwiseNest::kB}) {
    const std::int64_t bytes = layouts[k]->element_bytes();
    if (std::abs(nest.columns.innermost().stride[k]) <= bytes) continue;
    for (const Loop<3>& loop : nest.outer) {
      if (std::abs(loop.stride[k]) == bytes) return &loop;
    }
  }
  return nullptr;
}

// Returns whether an operand is transposed.
bool choose_tile_loops(const Layouts& layouts, std::int64_t bytes, PointwiseNest& nest) {
  nest.columns.push(nest.outer.pop());
  while (nest.outer.rank() > 1 &&
         nest.columns.size() * nest.outer.innermost().extent < kLeastPointwiseTile) {
    nest.columns.push(nest.outer.pop());
  }
  std::reverse(nest.columns.begin(), nest.columns.end());
  nest.flat = nest.columns.rank() > 1 ||
              (nest.outer.rank() > 0 && nest.columns.size() * bytes < kShortRowBytes);

  const Loop<3>* across = nest.flat ? nullptr : transposed_loop(layouts, nest);
  nest.rows = across == nullptr
                  ? nest.outer.pop()
                  : nest.outer.remove(static_cast<std::size_t>(across - nest.outer.begin()));
  return across != nullptr;
}

Access choose_access(const PointwiseNest& nest, std::size_t k, const Layout& layout,
                     DType compute) {
  if (!encoding_of(layout).is_native(compute)) return Access::kPacked;
  bool dense = true;
  bool constant = k != PointwiseNest::kOut;
  std::int64_t step = size_of(compute);
  const auto include = [&](const Loop<3>& loop) {
    dense = dense && (loop.stride[k] == step || loop.extent == 1);
    constant = constant && loop.stride[k] == 0;
    step *= loop.extent;
  };
  for (std::size_t i = nest.columns.rank(); i-- > 0;) include(nest.columns[i]);
  if (nest.flat) include(nest.rows);
  return dense ? Access::kDirect : (constant ? Access::kRepeated : Access::kPacked);
}

}  // namespace

void list_pointwise_loops(const Layout& a, const Layout& b, const Layout& out, Nest<3>& loops,
                          std::array<std::int64_t, 3>& origin) {
  const Dims shape = out.shape();
  origin = {};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto stride = [&](const Layout& of) { return broadcast_stride(of, axis, shape.size()); };
    Loop<3> loop = {shape[axis], {stride(a), stride(b), stride(out)}};
    if (loop.stride[PointwiseNest::kOut] < 0) loop.reverse(origin);
    loops.push(loop);
  }
  loops.follow_memory_of(PointwiseNest::kOut);
}

void plan_pointwise_nest(const Layout& a, const Layout& b, const Layout& out, DType compute,
                         PointwiseNest& nest) {
  nest.task_cut = {};
  nest.slots = {};
  if (out.size() == 0) return;
  const Layouts layouts = {&a, &b, &out};
  const std::int64_t bytes = size_of(compute);
  list_pointwise_loops(a, b, out, nest.outer, nest.origin);
  const bool transposed = choose_tile_loops(layouts, bytes, nest);

  std::int64_t packed = 0;
  for (std::size_t k = 0; k < 3; ++k) {
    nest.access[k] = choose_access(nest, k, *layouts[k], compute);
    packed += nest.access[k] == Access::kPacked ? 1 : 0;
  }
  const bool packs = packed > 0;

  // The other operands stream better the longer the rows beside a transposed one are.
  nest.buffer_bytes = transposed && packs ? kPointwisePackBytes / packed : kPackBytes;
  const std::int64_t elements = (packs ? nest.buffer_bytes : kTaskBytes / 2) / bytes;
  // A transposed operand's tile spans two of its cache lines, so that each is fetched once.
  const std::int64_t least_rows =
      transposed ? std::min(nest.rows.extent, 2 * kCacheLine / bytes) : 1;
  nest.column_cut = cut(nest.columns.size(), round_down(elements / least_rows, 64), 64);
  nest.row_cut = cut_every(nest.rows.extent, elements / nest.column_cut.size);
  const std::int64_t tile = nest.row_cut.size * nest.column_cut.size;

  const std::int64_t task_bytes =
      packs && out.size() > 64 * kTaskBytes ? 4 * kTaskBytes : kTaskBytes;
  nest.task_cut = cut_every(nest.outer.size() * nest.row_cut.count * nest.column_cut.count,
                            ceil_div(task_bytes / bytes, tile));
  nest.parallel = out.size() >= kParallelBytes / 2 / bytes;
  nest.slots = scratch_slots(packed * nest.buffer_bytes, nest.parallel ? nest.task_cut.count : 1);
  const std::int64_t row_bytes = (nest.flat ? tile : nest.column_cut.size) * bytes;
  const bool in_order =
      nest.access[PointwiseNest::kOut] == Access::kDirect && row_bytes >= kLeastStreamedBytes;
  nest.from_memory =
      in_order && row_bytes >= 8 * kLeastStreamedBytes && out.size() * bytes >= 16 * kCachedBytes;
  nest.middle = in_order ? uncached_middle(out) : 0;
}

}  // namespace tenfold::plan
