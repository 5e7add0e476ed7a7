// How each operand reaches one member's kernels, and how much of a step they get at once.
//
// The cut along the run shapes the arithmetic. It depends on the member and on the inner loops
// alone, never on the tile or on other members.
#pragma once

#include <algorithm>
#include <cstdint>

#include "reduce/run/run.h"

namespace tenfold::exec {

enum class Way : std::uint8_t {
  kInPlace,
  kRepeated,  // constant along each of the kernel's rows, so a few copies stand for it
  kShared,    // the same in all those rows, so one is packed
  kPacked,
};

struct Route {
  plan::PerOperand<Way> ways;
  bool reads_mask;
  bool packs;             // some operand is packed in full
  std::int64_t elements;  // the most that can be packed
  std::int64_t longest;   // stretch of the run that the kernels get at once

  [[nodiscard]] bool has(Way way) const { return std::ranges::find(ways, way) != ways.end(); }
};

Route route_for(const Pass& pass, const Member& member);

}  // namespace tenfold::exec
