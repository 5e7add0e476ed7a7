// Reductions on a GPU. The CPU's planner checks the request, so that the errors are the same.
#include <utility>

#include "cuda/operands.h"
#include "reduce/request.h"
#include "reduce/types.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::experimental::cuda {
namespace {

struct PlannedReduction : ops::GpuOperands {
  Status run(const ReduceArgs& args, std::span<std::byte> workspace, Stream stream) const {
    ops::OperandCheck others(name(), {}, 0);
    others.absent("where", args.where);
    others.absent("weights", args.weights);
    others.absent("mean", args.mean);
    if (!others.passed()) return others.error();
    tenfold::cuda::Call call = {&tiling, stream};
    return launch(call, args.in, {}, args.out, workspace);
  }

  tenfold::cuda::ReduceTiling tiling;
};

Status check_options(const char* name, DType in, const ReduceOptions& options) {
  for (const auto& [given, what] : {std::pair{options.accumulate, "the option 'accumulate'"},
                                    {options.initial.has_value(), "the option 'initial'"},
                                    {options.where != nullptr, "the option 'where'"},
                                    {options.weights != nullptr, "the option 'weights'"},
                                    {options.exact && !is_exact(in), "'exact' for floats"}}) {
    if (given) return ops::no_gpu_form(name, what);
  }
  return {};
}

Status check_result_type(const ops::OpInfo& op, DType in, DType out, const ReduceOptions& options) {
  if (options.dtype.value_or(out) != out)
    return ops::no_gpu_form(op.name, "a dtype other than the output's");
  const DType usual = ops::result_type(op, in, {});
  const bool same_kind = is_integer(usual) ? is_integer(out) : kind_of(out) == kind_of(usual);
  if (op.gives == ops::Gives::kExtreme ? out == in : same_kind) return {};
  return fail(StatusCode::kUnsupported, op.name, "a result of type %s from %s has no GPU form",
              name_of(out), name_of(in));
}

}  // namespace

Result<ReducePlan> plan_reduce(Op op, const Layout& in, const Layout& out, const Axes& axes,
                               const ReduceOptions& options) noexcept {
  return ops::make_plan<ReducePlan, PlannedReduction>([&](PlannedReduction& planned) {
    TENFOLD_RETURN_IF_ERROR(tenfold::plan_reduce(op, in, out, axes, options).error());
    const ops::OpInfo& info = *ops::info_of(op);
    if (op > Op::kNorm) return ops::no_gpu_form(info.name, "this reduction");
    TENFOLD_RETURN_IF_ERROR(check_options(info.name, in.dtype(), options));
    TENFOLD_RETURN_IF_ERROR(check_result_type(info, in.dtype(), out.dtype(), options));
    ops::ReduceRequest request;
    TENFOLD_RETURN_IF_ERROR(request.parse(info.name, in, axes, options));
    tile_reduction(op, options.ord, request.operands, out, planned.tiling);
    return planned.remember(info.name, planned.tiling.workspace_bytes(),
                            {{"the input", &in}, {}, {"the output", &out}});
  });
}

}  // namespace tenfold::experimental::cuda
