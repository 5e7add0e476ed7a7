#include "reduce/plan/loops.h"

#include <algorithm>
#include <bit>

#include "reduce/plan/tiling.h"

namespace tenfold::plan {
namespace {

// While the axes are sorted, a loop has two more strides. The first is what it is sorted by. The
// second is its axis plus one, which changes sign when the loop is reversed.
constexpr std::size_t kPlace = kKey + 1;
constexpr std::size_t kAxis = kPlace + 1;
using AxisLoops = Nest<kAxis + 1>;

// An axis lies where the input has it, or where a partner has it if the input is broadcast.
std::int64_t place_of(const Loop<kAxis + 1>& loop, const ReduceOperands& operands) {
  if (loop.stride[kInput] != 0) return loop.stride[kInput];
  const std::size_t partner = loop.stride[kOther] != 0 ? kOther : kMask;
  if (loop.stride[partner] == 0) return 0;
  constexpr std::int64_t kFar = std::int64_t{1} << 58;
  return std::clamp(loop.stride[partner] / size_of(operands.encoding[partner].dtype), -kFar, kFar) *
         size_of(operands.encoding[kInput].dtype);
}

void list_axes(const ReduceOperands& operands, const ReduceNeeds& needs, AxisLoops& loops) {
  std::int64_t key = needs.keyed ? (operands.last ? -1 : 1) : 0;
  for (std::size_t axis = operands.rank; axis-- > 0;) {
    if (operands.shape[axis] == 1) continue;
    Loop<kAxis + 1> loop = {operands.shape[axis], {}};
    for (std::size_t k = 0; k < kOperands; ++k) {
      if (needs.reads[k]) loop.stride[k] = operands.strides[axis][k];
    }
    if (operands.reduces(axis)) {
      loop.stride[kKey] = key;
      key *= loop.extent;
    }
    loop.stride[kPlace] = place_of(loop, operands);
    loop.stride[kAxis] = static_cast<std::int64_t>(axis) + 1;
    loops.push(loop);
  }
  std::reverse(loops.begin(), loops.end());
}

template <std::size_t N>
Loop<N> leading(const Loop<kAxis + 1>& loop) {
  Loop<N> part = {loop.extent, {}};
  std::copy_n(loop.stride.begin(), N, part.stride.begin());
  return part;
}

bool is_reduced(const Loop<kAxis + 1>& loop, const ReduceOperands& operands) {
  return operands.reduces(static_cast<std::size_t>(std::abs(loop.stride[kAxis]) - 1));
}

// Chooses the folded loops. They are the reduced ones of the largest dense innermost block that
// lies inside a kept loop, and that is visited often enough to repay folding. Returns the position
// of the block's outermost loop, or the number of loops if there is no such block.
std::size_t plan_folded(const AxisLoops& loops, const ReduceOperands& operands,
                        const ReduceNeeds& needs, FoldedLoops& chosen) {
  constexpr std::int64_t kLeastOutside = 32;
  chosen.lanes = chosen.block = 1;
  chosen.count = 0;
  std::size_t first = loops.rank();
  if (loops.rank() < 3 ||
      loops.innermost().stride[kInput] != size_of(operands.encoding[kInput].dtype)) {
    return first;
  }
  std::int64_t outside = 1;
  for (const auto& loop : loops) outside *= is_reduced(loop, operands) ? loop.extent : 1;
  const std::int64_t most = std::min(FoldedLoops::kMostInBlock, narrow_lanes(needs));
  FoldedLoops folded = chosen;
  for (std::size_t i = loops.rank() - 1; i > 1 && loops[i].extent <= most / folded.block; --i) {
    const std::int64_t outputs = folded.block / folded.lanes;
    folded.block *= loops[i].extent;
    if (is_reduced(loops[i], operands)) {
      folded.loops[folded.count++] = {loops[i].extent, outputs, loops[i].stride[kKey]};
      folded.lanes *= loops[i].extent;
      if (!is_reduced(loops[i - 1], operands) && outside / folded.lanes >= kLeastOutside) {
        chosen = folded;
        first = i;
      }
    }
    if (!leading<kOperands>(loops[i - 1]).continues(leading<kOperands>(loops[i]))) break;
  }
  return first;
}

}  // namespace

void find_loops(const ReduceOperands& operands, const ReduceNeeds& needs, ReduceNest& nest,
                ReducedLoops& reduced) {
  AxisLoops loops;
  list_axes(operands, needs, loops);
  loops.sort_by(kPlace);
  std::array<std::int64_t, kAxis + 1> origin = {};
  for (Loop<kAxis + 1>& loop : loops) {
    if (loop.stride[kPlace] < 0) loop.reverse(origin);
  }
  const auto* const first_folded = loops.begin() + plan_folded(loops, operands, needs, nest.folded);
  bool follows_reduced = false;
  nest.kept_axis_count = 0;
  for (const Loop<kAxis + 1>& loop : loops) {
    const bool kept = !is_reduced(loop, operands);
    const bool has_lanes = kept || &loop >= first_folded;
    if (!has_lanes) {
      const ReducedLoop added = leading<kKey + 1>(loop);
      follows_reduced ? reduced.loops.push_merging(added) : reduced.loops.push(added);
      reduced.outputs_inside[reduced.loops.rank() - 1] = 1;
    } else {
      const Loop<kOperands> added = leading<kOperands>(loop);
      follows_reduced ? nest.kept.push(added) : nest.kept.push_merging(added);
      if (kept)
        nest.kept_axes[nest.kept_axis_count++] = static_cast<std::int8_t>(loop.stride[kAxis]);
      for (std::size_t i = 0; i < reduced.loops.rank(); ++i) {
        reduced.outputs_inside[i] *= loop.extent;
      }
    }
    follows_reduced = !has_lanes;
  }
  std::copy_n(origin.begin(), nest.origin.size(), nest.origin.begin());
}

void plan_output(const ReduceOperands& operands, const ReduceNest& nest, const Layout& out,
                 OutputLoops& output) {
  const std::uint32_t dropped = out.shape().size() == operands.rank ? 0 : operands.axes;
  std::array<std::int64_t, 1> origin = {};
  output.loops.clear();
  for (std::size_t i = 0; nest.outputs > 0 && i < nest.kept_axis_count; ++i) {
    const int axis = std::abs(nest.kept_axes[i]) - 1;
    const auto own = static_cast<std::size_t>(axis - std::popcount(dropped & ((1U << axis) - 1)));
    Loop<1> loop = {out.shape()[own], {out.strides()[own]}};
    if (nest.kept_axes[i] < 0) loop.reverse(origin);
    output.loops.push_merging(loop);
  }
  output.origin = origin[0];
}

}  // namespace tenfold::plan
