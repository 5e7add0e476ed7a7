// What a tenfold_plan is.
#pragma once

#include <new>
#include <variant>

#include "capi/call.h"
#include "tenfold/c_api.h"
#include "tenfold/embedding_bag.h"
#include "tenfold/experimental/cuda.h"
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

using AnyPlan = OneResultOf<ReducePlan, StatsPlan, SumProductPlan, GroupPlan, TakePlan, ScatterPlan,
                            TakeGradientPlan, SparseTakeGradientPlan, EmbeddingBagPlan,
                            PointwisePlan, experimental::cuda::ReducePlan,
                            experimental::cuda::TakePlan, experimental::cuda::PointwisePlan>;

}  // namespace tenfold::capi

struct tenfold_plan {
  tenfold::capi::AnyPlan held;
};

namespace tenfold::capi {

// Makes `plan` hold what `planner` returns, or nothing after an error.
template <class Planner>
tenfold_status fill(Call& call, tenfold_plan* plan, const Planner& planner) {
  if (plan == nullptr) return call.fail(TENFOLD_INVALID_ARGUMENT, "plan is null");
  using Planned = decltype(planner());
  const Planned* planned = new (&plan->held.emplace<Planned>()) Planned(planner());
  if (call.finish(planned->error()) != TENFOLD_OK) plan->held.emplace<std::monostate>();
  return call.status();
}

}  // namespace tenfold::capi
