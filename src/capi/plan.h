// What a tenfold_plan is.
#pragma once

#include <variant>

#include "tenfold/c/experimental_cuda.h"
#include "tenfold/experimental/cuda.h"
#include "tenfold/tenfold.h"

namespace tenfold::capi {

namespace gpu = experimental::cuda;

// Whole results, so that a planner can build its return value in place and nothing is copied.
template <class... Plans>
using OneResultOf = std::variant<std::monostate, Result<Plans>...>;

using AnyPlan = OneResultOf<ReducePlan, StatsPlan, SumProductPlan, GroupPlan, TakePlan, ScatterPlan,
                            TakeGradientPlan, SparseTakeGradientPlan, EmbeddingBagPlan,
                            PointwisePlan, QuantilePlan, TopKPlan, WindowPlan, ScanPlan, PairPlan,
                            HistogramPlan, NormalizePlan, NormalizeGradientPlan, CopyPlan,
                            gpu::ReducePlan, gpu::TakePlan, gpu::PointwisePlan>;

}  // namespace tenfold::capi

struct tenfold_plan {
  tenfold::capi::AnyPlan held;
  std::size_t workspace_bytes = 0;
};
