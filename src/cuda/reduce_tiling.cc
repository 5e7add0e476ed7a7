#include "cuda/reduce_tiling.h"

#include <bit>
#include <cstdlib>
#include <limits>
#include <numeric>

namespace tenfold::cuda {
namespace {

// Several waves on the largest GPUs, so that the last and partial one matters little.
constexpr std::int64_t kEnoughBlocks = 4096;
constexpr std::int64_t kWarpThreads = 32;
constexpr std::int64_t kLeastBatchesInPart = 4;
constexpr std::int64_t kMostWorkspace = (16 << 20) - kWidestAccess;

// A loop has the two strides of ReduceTiling, and a third by which it is sorted.
constexpr std::size_t kPlace = 2;
using AxisLoops = plan::Nest<kPlace + 1>;

bool gives_index(Op op) { return op == Op::kArgMin || op == Op::kArgMax; }

std::uint64_t infinity_of(DType dtype) {
  switch (dtype) {
    case DType::kFloat16: return 0x7C00;
    case DType::kBFloat16: return 0x7F80;
    case DType::kFloat32: return 0x7F800000;
    case DType::kFloat64: return std::uint64_t{0x7FF} << 52;
    default: return 0;
  }
}

Recipe recipe_for(Op op, NormOrder ord, DType in, DType out, std::int64_t count) {
  const std::uint64_t top = std::uint64_t{1} << (8 * size_of(real_of(in)) - 1);
  Recipe recipe = {in, out, Recipe::kValue, Recipe::kPlain, count, 0, infinity_of(in), 0};
  if (kind_of(in) >= Kind::kSigned) recipe.sign = top;
  if (op == Op::kMin || op == Op::kArgMin) recipe.flip = top | (top - 1);
  if (op == Op::kMean) recipe.finish = Recipe::kMean;
  if (op == Op::kSumSquares) recipe.term = Recipe::kSquare;
  if (op == Op::kNorm) {
    recipe.term = ord == NormOrder::kL2 ? Recipe::kSquare : Recipe::kMagnitude;
    if (ord == NormOrder::kL2) recipe.finish = Recipe::kRoot;
    if (ord == NormOrder::kInf) recipe.finish = Recipe::kPeak;
  }
  return recipe;
}

void list_axes(const plan::ReduceOperands& operands, const Layout& out, bool keyed, AxisLoops& kept,
               AxisLoops& reduced) {
  const bool keepdims = out.shape().size() == operands.rank;
  std::size_t out_axis = out.shape().size();
  std::int64_t key = keyed ? (operands.last ? -1 : 1) : 0;
  for (std::size_t axis = operands.rank; axis-- > 0;) {
    const std::int64_t extent = operands.shape[axis];
    const std::int64_t stride = operands.strides[axis][plan::kInput];
    const std::int64_t place = stride != 0 ? stride : std::numeric_limits<std::int64_t>::max();
    if (keepdims || !operands.reduces(axis)) --out_axis;
    if (operands.reduces(axis)) {
      reduced.push({extent, {stride, key, place}});
      key *= extent;
    } else {
      kept.push({extent, {stride, out.size() > 0 ? out.strides()[out_axis] : 0, place}});
    }
  }
  for (AxisLoops* loops : {&kept, &reduced}) {
    std::reverse(loops->begin(), loops->end());
    loops->sort_by(kPlace);
  }
}

struct Walk {
  plan::Nest<2> nest;
  Loops<2>::Offsets origin = {};
};

Walk in_memory_order(const AxisLoops& loops) {
  Walk walk;
  for (const auto& [extent, stride] : loops) {
    plan::Loop<2> loop = {extent, {stride[0], stride[1]}};
    if (loop.stride[ReduceTiling::kIn] < 0) loop.reverse(walk.origin);
    walk.nest.push_merging(loop);
  }
  return walk;
}

void measure_input(const Walk& slots, const Walk& steps, ReduceTiling& tiling) {
  tiling.first_byte = slots.origin[ReduceTiling::kIn] + steps.origin[ReduceTiling::kIn];
  tiling.end_byte = tiling.first_byte + size_of(tiling.recipe.in);
  for (const Walk* walk : {&slots, &steps}) {
    for (const auto& [extent, stride] : walk->nest)
      tiling.end_byte += (extent - 1) * stride[ReduceTiling::kIn];
  }
}

// Of the column form. Returns the slots that a block must keep together.
std::int64_t join_rows(plan::Nest<2>& slots, plan::Nest<2>& steps, ReduceTiling& tiling) {
  const plan::Loop<2> across = slots.innermost();
  const plan::Loop<2> down = steps.innermost();
  const std::int64_t bytes = size_of(tiling.recipe.in);
  const std::int64_t common = std::gcd(across.extent, tiling.slot_outputs);
  const std::int64_t rows = tiling.slot_outputs / common;
  const bool is_dense = across.stride[ReduceTiling::kIn] == bytes &&
                        down.stride[ReduceTiling::kIn] == across.extent * bytes;
  if (!is_dense || rows == 1 || across.extent / common > kBlockThreads ||
      down.extent < rows * batch_packs(Form::kColumns, bytes))
    return 1;
  slots[slots.rank() - 1].extent *= rows;
  steps[steps.rank() - 1] = {ceil_div(down.extent, rows),
                             {down.stride[0] * rows, down.stride[1] * rows}};
  tiling.joining = {static_cast<int>(rows), static_cast<int>(down.extent % rows * across.extent),
                    across.extent, down.stride[ReduceTiling::kKey]};
  tiling.whole_steps = down.extent / rows;
  return across.extent / common;
}

// The least power of two that is at least `count`, or a whole block.
std::int64_t threads_for(std::int64_t count) {
  const auto clamped = std::clamp<std::int64_t>(count, 1, kBlockThreads);
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(clamped)));
}

Seating seating_of_rows(std::int64_t lanes) {
  return {ThreadDivisor::of(kBlockThreads / lanes), ThreadDivisor::of(lanes)};
}

// As few lanes for each slot as fill the device and read whole lines. None is left with less than
// a batch, where there is one.
void seat_threads(std::int64_t slots_together, std::int64_t batch, ReduceTiling& tiling) {
  const std::int64_t slots = std::max<std::int64_t>(tiling.slots.size(), 1);
  const std::int64_t batches = std::max<std::int64_t>(tiling.steps.size() / batch, 1);
  const std::int64_t filling = threads_for(ceil_div(kEnoughBlocks * kBlockThreads, slots));
  const std::int64_t most = threads_for(batches / 2 + 1);
  const bool rows = tiling.form == Form::kRows;
  std::int64_t lanes = std::min(rows ? std::max(filling, kWarpThreads) : filling, most);
  std::int64_t seated = kBlockThreads / lanes;
  if (!rows) {
    seated = slots <= 2 * kWarpThreads ? slots : std::max(seated, kWarpThreads);
    seated = std::max(round_down(seated, slots_together), slots_together);
    lanes = std::min(kBlockThreads / seated, batches);
  }
  // A batch that runs over the end of the innermost loop is slow, so where that happens often each
  // warp goes its own way.
  const bool ends_often =
      tiling.steps.size() > tiling.whole_steps + 1 && tiling.whole_steps < 16 * batch * lanes;
  const std::int64_t team =
      ends_often ? std::min(lanes, ceil_div(kWarpThreads, rows ? 1 : seated)) : lanes;
  tiling.team_lanes = ThreadDivisor::of(team);
  tiling.teams = static_cast<int>(lanes / team);
  tiling.seating = {ThreadDivisor::of(seated), ThreadDivisor::of(round_down(lanes, team))};
}

void split_into_parts(std::int64_t batch, ReduceTiling& tiling) {
  const std::int64_t slots = std::max<std::int64_t>(tiling.slots.size(), 1);
  const std::int64_t rounds =
      std::max<std::int64_t>(ceil_div(tiling.steps.size(), batch * tiling.seating.lanes.value), 1);
  const std::int64_t parts =
      std::min({kEnoughBlocks / tiling.seating.blocks_for(slots), rounds / kLeastBatchesInPart,
                kMostWorkspace / kSlotBytes / slots});
  const bool splits = parts > 1 && tiling.slots.size() > 0;
  const std::int64_t part_rounds = splits ? ceil_div(rounds, parts) : rounds;
  tiling.parts = Divisor::of(ceil_div(rounds, part_rounds));
  tiling.team_steps = part_rounds * batch * tiling.team_lanes.value;
  tiling.merging = seating_of_rows(threads_for(ceil_div(tiling.parts.value, 4)));
}

}  // namespace

void tile_reduction(Op op, NormOrder ord, const plan::ReduceOperands& operands, const Layout& out,
                    ReduceTiling& tiling) {
  const DType in = operands.encoding[plan::kInput].dtype;
  AxisLoops kept;
  AxisLoops reduced;
  list_axes(operands, out, gives_index(op), kept, reduced);
  tiling.op = op;
  tiling.recipe = recipe_for(op, ord, in, out.dtype(), reduced.size());
  const bool along_kept =
      reduced.rank() == 0 || (kept.rank() > 0 && std::abs(kept.innermost().stride[kPlace]) <
                                                     std::abs(reduced.innermost().stride[kPlace]));
  tiling.form = along_kept ? Form::kColumns : Form::kRows;

  const int width = pack_width(tiling.form, size_of(in));
  tiling.slot_outputs = along_kept ? width : 1;
  Walk slots = in_memory_order(kept);
  Walk steps = in_memory_order(reduced);
  measure_input(slots, steps, tiling);
  const int step_width = along_kept ? 1 : width;
  tiling.whole_steps = steps.nest.innermost().extent / step_width;
  tiling.joining = {1, 0, slots.nest.innermost().extent, 0};
  const std::int64_t slots_together = along_kept ? join_rows(slots.nest, steps.nest, tiling) : 1;
  tiling.slots = Loops<2>(slots.nest, tiling.slot_outputs, slots.origin);
  tiling.steps = Loops<2>(steps.nest, step_width, steps.origin);
  const std::int64_t batch = batch_packs(tiling.form, size_of(in));
  seat_threads(slots_together, batch, tiling);
  split_into_parts(batch, tiling);
}

}  // namespace tenfold::cuda
