// The private plan of a scatter, and of the gradients that are one.
#pragma once

#include <span>

#include "index/expected_indices.h"
#include "index/scatter/run/run.h"
#include "tenfold/scatter.h"

namespace tenfold::ops {

// In the caller's terms.
struct ScatterNames {
  const char* function;
  const char* target;
  const char* values;
  const char* values_alone;  // with no article
};

struct ScatterRequest {
  ScatterOp op;
  const ScatterOptions& options;
  const plan::Indexing& indexing;
  const Layout& target;
  const Layout& indices;
  const Layout& values;  // they broadcast to the indexing's shape
  bool zeroed = false;   // the target holds only +0, or is to be taken so
  // If not null, the shape of a table of which `target` is to hold only the touched slots.
  const Dims* sparse_shape = nullptr;
};

struct PlannedScatter {
  // The caller has set the names, and checked the layouts and their shapes.
  Status plan(const ScatterRequest& request);

  [[nodiscard]] std::int64_t workspace_bytes() const { return workspace_needed; }
  [[nodiscard]] Explanation explain() const;

  // Shows the operands to `check`, and returns their data.
  exec::ScatterData show(OperandCheck& check, const ScatterArgs& args,
                         std::span<std::byte> workspace) const;
  Status run_checked(const exec::ScatterData& data, const Executor& executor) const;

  ScatterNames names;
  Expected target;
  ExpectedIndices indices;
  Expected values;
  std::int64_t workspace_needed;
  exec::Scatter scatter;
};

// All the rest of `scatter` is set.
exec::ScatterRoute choose_route(const exec::Scatter& scatter);

}  // namespace tenfold::ops
