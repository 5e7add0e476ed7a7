#include "tenfold/scatter.h"

#include "ops/indexing.h"
#include "ops/planned_scatter.h"

namespace tenfold {
namespace {

using ops::Gather;
using ops::PlannedScatter;

Result<ScatterPlan> plan_of(const char* name, Gather gather, ScatterOp op, const Layout& target,
                            const Layout& indices, const Layout& values,
                            const ScatterOptions& options) {
  return ops::make_plan<ScatterPlan, PlannedScatter>([&](PlannedScatter& planned) -> Status {
    planned.names = {name, "the target", "the array of values", "values"};
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(name, planned.names.target, target));
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(name, planned.names.values, values));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(name, target, target.shape(), planned.names.target));
    plan::Indexing indexing;
    TENFOLD_RETURN_IF_ERROR(ops::parse_indexing(name, gather, target.shape(), indices, indexing));
    if (!broadcasts_to(values.shape(), indexing.shape())) {
      return fail(StatusCode::kInvalidArgument, name,
                  "values of shape %s cannot be broadcast to the shape %s that the indices select",
                  TupleText(values.shape()).c_str(), TupleText(indexing.shape()).c_str());
    }
    return planned.plan({op, options, indexing, target, indices, values});
  });
}

}  // namespace

Result<ScatterPlan> plan_scatter_reduce(ScatterOp op, const Layout& target, const Layout& indices,
                                        const Layout& values, std::optional<std::int64_t> axis,
                                        const ScatterOptions& options) noexcept {
  return plan_of("scatter_reduce", {Gather::kTake, axis}, op, target, indices, values, options);
}

Result<ScatterPlan> plan_scatter_along_axis(ScatterOp op, const Layout& target,
                                            const Layout& indices, const Layout& values,
                                            std::optional<std::int64_t> axis,
                                            const ScatterOptions& options) noexcept {
  return plan_of("scatter_along_axis", {Gather::kAlongAxis, axis}, op, target, indices, values,
                 options);
}

Result<ScatterPlan> plan_scatter_nd(ScatterOp op, const Layout& target, const Layout& indices,
                                    const Layout& values, const ScatterOptions& options) noexcept {
  return plan_of("scatter_nd", {Gather::kCoordinates, 0}, op, target, indices, values, options);
}

std::size_t ScatterPlan::workspace_bytes() const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedScatter>(*this);
  return planned == nullptr ? 0 : planned->workspace_bytes();
}

Status ScatterPlan::run(const ScatterArgs& args, std::span<std::byte> workspace,
                        const Executor& executor) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedScatter>(*this);
  if (planned == nullptr) return ops::unplanned("scatter");
  exec::ScatterData data;
  TENFOLD_RETURN_IF_ERROR(planned->check(args, workspace, data));
  return planned->run(data, executor);
}

}  // namespace tenfold
