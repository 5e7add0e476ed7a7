// What the operations on whole lines share. A line is all the elements behind one output, and the
// members of a line are those that an algorithm is shown: all of them, or a group's, or a sample.
#pragma once

#include <cstdint>

#include "engine/nest.h"
#include "reduce/plan/operands.h"

namespace tenfold::plan {

// In LineNest::lines, the strides of up to two outputs follow those of the operands.
inline constexpr std::size_t kFirstOutput = kOperands;
inline constexpr std::size_t kSecondOutput = kOperands + 1;

// The most lines that are read at once, and the most members of several lines whose offsets have to
// be listed.
inline constexpr std::int64_t kMostLinesAtOnce = 1024;
inline constexpr std::int64_t kMostListedMembers = 4096;

struct LineNest {
  // `reads` says which operands there are. `out` has each output's stride for every axis of the
  // input. The members are numbered in the row-major order of `member_axes`, or if that is empty in
  // whichever order suits memory.
  void plan(const ReduceOperands& operands, PerOperand<bool> reads,
            std::span<const std::array<std::int64_t, 2>> out,
            std::span<const std::size_t> member_axes);

  // Whether neighbouring lines lie closer together than neighbouring members do.
  [[nodiscard]] bool lie_side_by_side() const {
    return lines.rank() > 0 &&
           (members.rank() == 0 || std::abs(lines.innermost().stride[kInput]) <
                                       std::abs(members.innermost().stride[kInput]));
  }

  Nest<kOperands + 2> lines;
  Nest<kOperands> members;
  PerOperand<std::int64_t> origin;
  PerOperand<Encoding> stored;
};

// Sizes tasks. Work is counted in elements, and capped so that nothing overflows.
struct LineWork {
  static constexpr std::int64_t kMostInTask = 64 << 10;

  // An element takes as long as `cost` bytes of keys take to be sorted.
  LineWork(std::int64_t lines, std::int64_t each, std::int64_t cost);

  std::int64_t of_line;
  std::int64_t in_task;
  bool parallel;
};

}  // namespace tenfold::plan
