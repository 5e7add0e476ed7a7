#include "lines/plan.h"

#include <algorithm>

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

LineWork::LineWork(std::int64_t lines, std::int64_t each, std::int64_t cost)
    : of_line(std::min(each, 16 * kMostInTask)) {
  constexpr std::int64_t kLeastSharedCost = 40 << 10;  // about ten microseconds on Zen 3
  const std::int64_t all = std::min(lines, 16 * kMostInTask) * of_line;
  parallel = all * cost >= kLeastSharedCost;
  in_task = parallel ? std::min(all / 8, kMostInTask) : kMostInTask;
}

}  // namespace tenfold::plan
