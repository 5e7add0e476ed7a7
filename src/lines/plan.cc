#include "lines/plan.h"

namespace tenfold::plan {

void LineNest::plan(const ReduceOperands& operands, PerOperand<bool> reads,
                    std::span<const std::array<std::int64_t, 2>> out,
                    std::span<const std::size_t> member_axes) {
  const auto strides_of = [&](std::size_t axis) {
    PerOperand<std::int64_t> strides = {};
    for (std::size_t k = 0; k < kOperands; ++k) {
      if (reads[k]) strides[k] = operands.strides[axis][k];
    }
    return strides;
  };
  stored = operands.encoding;
  origin = {};
  lines.clear();
  members.clear();
  for (std::size_t axis = 0; axis < operands.rank; ++axis) {
    const auto [input, mask, other] = strides_of(axis);
    if (!operands.reduces(axis)) {
      lines.push({operands.shape[axis], {input, mask, other, out[axis][0], out[axis][1]}});
    } else if (member_axes.empty()) {
      Loop<kOperands> loop = {operands.shape[axis], {input, mask, other}};
      if (input < 0) loop.reverse(origin);
      members.push(loop);
    }
  }
  lines.follow_memory_of(kInput);
  members.follow_memory_of(kInput);
  for (const std::size_t axis : member_axes)
    members.push_merging({operands.shape[axis], strides_of(axis)});
}

}  // namespace tenfold::plan
