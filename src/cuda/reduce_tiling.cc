#include "cuda/reduce_tiling.h"

#include <bit>
#include <cstdlib>
#include <limits>

namespace tenfold::cuda {
namespace {

// Several waves on the largest GPUs, so that the last and partial one matters little.
constexpr std::int64_t kEnoughBlocks = 4096;
constexpr std::int64_t kWarpThreads = 32;
constexpr std::int64_t kLeastBatchesInPart = 4;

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

Loops<2> in_memory_order(const AxisLoops& loops, int width) {
  plan::Nest<2> nest;
  Loops<2>::Offsets origin = {};
  for (const auto& [extent, stride] : loops) {
    plan::Loop<2> loop = {extent, {stride[0], stride[1]}};
    if (loop.stride[ReduceTiling::kIn] < 0) loop.reverse(origin);
    nest.push_merging(loop);
  }
  return Loops<2>(nest, width, origin);
}

// Of the least power of two that is at least `count`, or of a whole block.
int bits_for(std::int64_t count) {
  const auto clamped = std::clamp<std::int64_t>(count, 1, kBlockThreads);
  return std::countr_zero(std::bit_ceil(static_cast<std::uint64_t>(clamped)));
}

// As few threads for each slot as fill the device and read whole lines.
void share_steps(ReduceTiling& tiling) {
  const std::int64_t slots = std::max<std::int64_t>(tiling.slots.size(), 1);
  const std::int64_t batch = batch_packs(tiling.form, size_of(tiling.recipe.in));
  const std::int64_t batches = ceil_div(tiling.steps.size(), batch);
  const int filling = bits_for(ceil_div(kEnoughBlocks * kBlockThreads, slots));
  const int wanted = tiling.form == Form::kRows
                         ? std::max(filling, bits_for(kWarpThreads))
                         : std::min(filling, kBlockBits - bits_for(std::min(slots, kWarpThreads)));
  tiling.lane_bits = std::min(wanted, bits_for(batches));

  const std::int64_t lanes = std::int64_t{1} << tiling.lane_bits;
  const std::int64_t rounds = std::max<std::int64_t>(ceil_div(batches, lanes), 1);
  const std::int64_t room = kEnoughBlocks / ceil_div(slots, kBlockThreads / lanes);
  const std::int64_t parts = std::min(room, rounds / kLeastBatchesInPart);
  const bool splits = parts > 1 && tiling.slots.size() > 0;
  const std::int64_t part_rounds = splits ? ceil_div(rounds, parts) : rounds;
  tiling.parts = Divisor::of(ceil_div(rounds, part_rounds));
  tiling.part_steps = splits ? part_rounds * lanes * batch : tiling.steps.size();
  tiling.merging_lane_bits = bits_for(ceil_div(tiling.parts.value, 4));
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
  tiling.slots = in_memory_order(kept, tiling.slot_outputs);
  tiling.steps = in_memory_order(reduced, along_kept ? 1 : width);
  share_steps(tiling);
}

}  // namespace tenfold::cuda
