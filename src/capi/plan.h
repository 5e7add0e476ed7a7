// What a tenfold_plan is.
#pragma once

#include <variant>

#include "tenfold/c_api.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/group_reduce.h"
#include "tenfold/pointwise.h"
#include "tenfold/scatter.h"
#include "tenfold/stats.h"
#include "tenfold/sum_product.h"
#include "tenfold/take_gradient.h"

namespace tenfold::capi {

// Whole results, so that a planner can build its return value in place and nothing is copied.
template <class... Plans>
using OneResultOf = std::variant<std::monostate, Result<Plans>...>;

using AnyPlan =
    OneResultOf<ReducePlan, StatsPlan, SumProductPlan, GroupPlan, TakePlan, ScatterPlan,
                TakeGradientPlan, SparseTakeGradientPlan, EmbeddingBagPlan, PointwisePlan>;

}  // namespace tenfold::capi

struct tenfold_plan {
  tenfold::capi::AnyPlan held;
};
