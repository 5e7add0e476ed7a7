#include "tenfold/scatter.h"

#include "index/request.h"
#include "index/scatter/request.h"
#include "index/scatter/run/narrowing.h"

namespace tenfold {
namespace {

using ops::Gather;

struct PlannedScatter : ops::PlannedScatter {
  Status run(const ScatterArgs& args, std::span<std::byte> workspace,
             const Executor& executor) const {
    ops::OperandCheck check(names.function, workspace, workspace_bytes());
    const exec::ScatterData data = show(check, args, workspace);
    if (!check.passed()) return check.error();
    if (narrowing && !exec::all_values_fit(scatter, *narrowing, data, executor))
      return run_saturating(*narrowing, data, executor);
    return run_checked(data, executor);
  }

  // Some of the values lie beyond the target's range. Those that lose do no harm.
  [[gnu::noinline]] Status run_saturating(const exec::NarrowTarget& how,
                                          const exec::ScatterData& data,
                                          const Executor& executor) const {
    const std::optional<std::int64_t> misfit = exec::find_misfit(scatter, how, data, executor);
    TENFOLD_RETURN_IF_ERROR(ops::unless_cancelled(names.function, executor));
    if (misfit) {
      return fail(StatusCode::kOverflow, names.function,
                  "the %s %s does not fit a target of type %s",
                  how.greatest ? "maximum" : "minimum",
                  NumberText(*misfit, scatter.values.dtype == DType::kUInt64).c_str(),
                  name_of(scatter.target.dtype));
    }
    ops::PlannedScatter saturating = static_cast<const ops::PlannedScatter&>(*this);
    saturating.scatter.of_values.saturate();
    return saturating.run_checked(data, executor);
  }

  std::optional<exec::NarrowTarget> narrowing;
};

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
    TENFOLD_RETURN_IF_ERROR(planned.plan({op, options, indexing, target, indices, values}));
    if ((op == ScatterOp::kMin || op == ScatterOp::kMax) && exec::narrows(planned.scatter)) {
      const exec::NarrowTarget& narrowing =
          planned.narrowing.emplace(planned.scatter, values, op == ScatterOp::kMax);
      planned.workspace_needed = std::max(planned.workspace_needed, narrowing.workspace_bytes());
    }
    return {};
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

}  // namespace tenfold
