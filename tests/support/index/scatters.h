// Scatters and the gradients of take, judged slot by slot.
#pragma once

#include "support/index/gathers.h"
#include "support/values.h"
#include "tenfold/scatter.h"

namespace tenfold::test {

// In all three, the inputs are the indices and then the values or `grad`.

struct ScatterDetails {
  bool include_self = true;
  // By default dense, with the gather's shape and the target's type.
  std::optional<Layout> values = std::nullopt;
  // By default, what tests the operation best.
  std::optional<Values> contents = std::nullopt;
};

// The lookup's table is the target.
Job scatter_job(ScatterOp op, const Lookup& lookup, Random& random,
                const ScatterDetails& details = {});

// The lookup's table is the output. `grad` is by default dense, and of the same type.
Job gradient_job(const Lookup& lookup, bool accumulate, Random& random,
                 const std::optional<Layout>& grad = std::nullopt);

// `size` stands for the table's extent along the axis, as a layout could not hold every one.
Job sparse_gradient_job(const Lookup& lookup, std::int64_t size, DType row_type, Random& random,
                        const std::optional<Layout>& grad = std::nullopt);

}  // namespace tenfold::test
