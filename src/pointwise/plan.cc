#include "pointwise/plan.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/broadcast.h"
#include "core/dtypes.h"
#include "engine/tuning.h"
#include "pointwise/traits.h"

namespace tenfold::plan {
namespace {

using Access = PointwiseNest::Access;
using Layouts = std::array<const Layout*, 3>;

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
              (nest.outer.rank() > 0 && nest.columns.size() * bytes < kMostShortRowBytes);

  const Loop<3>* across = nest.flat ? nullptr : transposed_loop(layouts, nest);
  nest.rows = across == nullptr
                  ? nest.outer.pop()
                  : nest.outer.remove(static_cast<std::size_t>(across - nest.outer.begin()));
  // Whole turned rows that follow one another make one long stream of the output, unless another
  // operand would have to be packed for that.
  if (across != nullptr && nest.columns.size() * bytes < 2 * kLeastStreamedBytes &&
      layouts[PointwiseNest::kB]->size() == 1) {
    nest.flat = nest.rows.stride[PointwiseNest::kOut] ==
                nest.columns.size() * layouts[PointwiseNest::kOut]->element_bytes();
  }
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

// Short rows are better left where they lie if joining them would pack an operand for every tile.
bool reads_short_rows_in_place(const Layouts& layouts, DType compute, PointwiseNest& nest) {
  if (!nest.flat || nest.columns.rank() > 1 ||
      nest.columns.size() * size_of(compute) < kLeastShortRowBytes)
    return false;
  const auto packs = [&](std::size_t k) {
    return choose_access(nest, k, *layouts[k], compute) == Access::kPacked;
  };
  constexpr std::array<std::size_t, 3> kAll = {0, 1, 2};
  if (std::ranges::none_of(kAll, [&](auto k) { return packs(k) && nest.rows.stride[k] != 0; }))
    return false;
  nest.flat = false;
  nest.flat = std::ranges::any_of(kAll, packs);
  return !nest.flat;
}

// For a copy that only transposes. Returns false, with the nest as it was, if this is not one.
bool plan_turning(const Layout& a, const Layout& none, const Layout& out, PointwiseNest& nest) {
  // Of a tile's lines in the input and in the output. Measured on Zen 5.
  constexpr std::int64_t kReadBytes = 512;
  constexpr std::int64_t kWrittenBytes = 16 << 10;
  const std::int64_t width = out.element_bytes();
  list_pointwise_loops(a, none, out, nest.outer, nest.origin);
  const Loop<3> columns = nest.outer.pop();
  const Loop<3>* const rows = std::ranges::find(
      nest.outer, width, [](const Loop<3>& loop) { return loop.stride[PointwiseNest::kA]; });
  nest.turns = width <= 8 && rows != nest.outer.end() && rows->extent * width >= 16 &&
               columns.stride[PointwiseNest::kOut] == width &&
               std::abs(columns.stride[PointwiseNest::kA]) > width &&
               columns.extent * width >= kCacheLine;
  if (!nest.turns) {
    nest.outer.clear();
    return false;
  }
  const std::int64_t grain = kCacheLine / width;
  nest.rows = nest.outer.remove(static_cast<std::size_t>(rows - nest.outer.begin()));
  nest.columns.push(columns);
  nest.row_cut = cut(round_down(nest.rows.extent, 16 / width), kReadBytes / width, grain);
  nest.column_cut = cut(round_down(columns.extent, grain), kWrittenBytes / width, grain);
  nest.task_cut = cut_every(nest.outer.size() * nest.row_cut.count * nest.column_cut.count,
                            ceil_div(kTaskBytes / width, nest.row_cut.size * nest.column_cut.size));
  nest.parallel = out.size() >= kParallelBytes / 2 / width;
  nest.slots = {};
  nest.bypass = plan_bypass(out, kHalfCachedBytes);
  return true;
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
  nest.turns = false;
  if (out.size() == 0) return;
  const Layouts layouts = {&a, &b, &out};
  const std::int64_t bytes = size_of(compute);
  list_pointwise_loops(a, b, out, nest.outer, nest.origin);
  const bool transposed = choose_tile_loops(layouts, bytes, nest);

  nest.has_short_rows = !transposed && reads_short_rows_in_place(layouts, compute, nest);
  std::int64_t packed = 0;
  for (std::size_t k = 0; k < 3; ++k) {
    nest.access[k] = choose_access(nest, k, *layouts[k], compute);
    packed += nest.access[k] == Access::kPacked ? 1 : 0;
  }
  const bool packs = packed > 0;

  // The other operands stream better the longer the rows beside a transposed one are.
  nest.buffer_bytes = transposed && packs ? kPointwisePackBytes / packed : kPackBytes;
  // Longer tiles make longer streams, which draw more from L3. There stay enough for many cores.
  const std::int64_t share = out.size() / 128 * bytes;
  const std::int64_t direct_bytes =
      std::clamp(share < kHalfCachedBytes / 2 / 128 ? share : 0, kTaskBytes / 2, 4 * kTaskBytes);
  const std::int64_t elements = (packs ? nest.buffer_bytes : direct_bytes) / bytes;
  // A transposed operand's tile spans two of its cache lines, so that each is fetched once.
  const std::int64_t least_rows =
      transposed ? std::min(nest.rows.extent, 2 * kCacheLine / bytes) : 1;
  nest.column_cut =
      cut(nest.columns.size(),
          nest.flat ? nest.columns.size() : round_down(elements / least_rows, 64), 64);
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
  // A packed tile is too short to gain from two streams on a CPU that follows one well.
  nest.from_memory = in_order && row_bytes >= 8 * kLeastStreamedBytes &&
                     out.size() * bytes >= 16 * kCachedBytes &&
                     !(packs && cpu::prefers_near_fetches);
  const auto bytes_in = [](const Layout& in) {
    return std::min(in.size(), kHalfCachedBytes) * in.element_bytes();
  };
  nest.bypass = in_order ? plan_bypass(out, bytes_in(a) + bytes_in(b)) : Bypass();
}

void plan_copy_nest(const Layout& a, const Layout& out, DType compute, PointwiseNest& nest) {
  const Layout none(compute, {});
  const bool is_plain = encoding_of(a).is_native(compute) && encoding_of(out).is_native(compute);
  if (out.size() == 0 || !is_plain || !plan_turning(a, none, out, nest))
    plan_pointwise_nest(a, none, out, compute, nest);
}

}  // namespace tenfold::plan
