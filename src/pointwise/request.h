// The private plan of element-by-element arithmetic.
#pragma once

#include <array>

#include "engine/checks.h"
#include "pointwise/run.h"

namespace tenfold::ops {

inline constexpr std::array kPointwiseRoles = {"the first operand", "the second operand"};

struct PlannedPointwise {
  const char* name;
  std::array<Expected, 2> inputs;
  Expected out;
  std::array<bool, 2> placed_as_output;  // element for element, given the same address
  exec::Pointwise pointwise;
};

}  // namespace tenfold::ops
