// The private plan of element-by-element arithmetic.
#pragma once

#include <array>

#include "engine/checks.h"
#include "pointwise/run.h"
#include "tenfold/pointwise.h"

namespace tenfold::ops {

inline constexpr std::array kPointwiseRoles = {"the first operand", "the second operand"};

Explanation explain_pointwise(const plan::PointwiseNest& nest);

struct PlannedPointwise {
  [[nodiscard]] std::int64_t workspace_bytes() const { return pointwise.nest.slots.bytes(); }
  [[nodiscard]] Explanation explain() const { return explain_pointwise(pointwise.nest); }
  Status run(const PointwiseArgs& args, std::span<std::byte> workspace,
             const Executor& executor) const;

  const char* name;
  std::array<Expected, 2> inputs;
  Expected out;
  std::array<bool, 2> placed_as_output;  // element for element, given the same address
  exec::Pointwise pointwise;
};

}  // namespace tenfold::ops
