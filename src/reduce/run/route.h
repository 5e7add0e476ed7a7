// How each operand reaches one recipe's kernels, and how much of a step they get at once.
//
// The cut along the run shapes the arithmetic. It depends on the recipe and on the inner loops
// alone, never on the tile or on other recipes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "reduce/run/run.h"

namespace tenfold::exec {

enum class Access : std::uint8_t {
  kInPlace,
  kRepeated,  // constant along each of the kernel's rows, so a few copies stand for it
  kShared,    // the same in all those rows, so one is packed
  kPacked,
};

struct Route {
  plan::PerOperand<Access> access;
  bool reads_mask;
  bool packs;             // some operand is packed in full
  std::int64_t elements;  // the most that can be packed
  std::int64_t longest;   // stretch of the run that the kernels get at once

  [[nodiscard]] bool has(Access how) const {
    return std::ranges::find(access, how) != access.end();
  }
};

Route route_for(const Pass& pass, const Recipe& recipe);

}  // namespace tenfold::exec
