// multiply on a GPU. The CPU's planner checks the request, so that the errors are the same.
#include "cuda/operands.h"
#include "pointwise/request.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::experimental::cuda {
namespace {

using tenfold::cuda::Call;

struct PlannedProduct : ops::GpuOperands {
  Status run(const PointwiseArgs& args, std::span<std::byte> workspace, Stream stream) const {
    Call call = {.stream = stream};
    TENFOLD_RETURN_IF_ERROR(check(args.a, args.b, args.out, workspace, call));
    return tenfold::cuda::run(tiling, call);
  }

  tenfold::cuda::MultiplyTiling tiling;
};

Status fill_plan(BinaryOp op, const Layout& a, const Layout& b, const Layout& out,
                 const PointwiseOptions& options, PlannedProduct& planned) {
  const Result<tenfold::PointwisePlan> for_cpu = tenfold::plan_pointwise(op, a, b, out, options);
  if (!for_cpu) return for_cpu.error();
  const auto& checked = detail::PlanAccess::get<ops::PlannedPointwise>(*for_cpu);
  if (op != BinaryOp::kMultiply) return ops::no_gpu_form(checked.name, "this operation");
  if (out.dtype() != checked.pointwise.compute) {
    return fail(StatusCode::kUnsupported, checked.name,
                "an output of type %s for a result of type %s has no GPU form",
                name_of(out.dtype()), name_of(checked.pointwise.compute));
  }
  tile_multiply(a, b, out, options.conjugate, planned.tiling);
  planned.start(checked.name, 0);
  for (const std::size_t k : {Call::kIn, Call::kOther}) {
    TENFOLD_RETURN_IF_ERROR(
        planned.remember_numbers(k, ops::kPointwiseRoles[k], k == Call::kIn ? a : b));
    if (checked.placed_as_output[k]) planned.allow_as_output(k);
  }
  return planned.remember_numbers(Call::kOut, "the output", out);
}

}  // namespace

Result<PointwisePlan> plan_pointwise(BinaryOp op, const Layout& a, const Layout& b,
                                     const Layout& out, const PointwiseOptions& options) noexcept {
  return ops::make_plan<PointwisePlan, PlannedProduct>(
      [&](PlannedProduct& planned) { return fill_plan(op, a, b, out, options, planned); });
}

}  // namespace tenfold::experimental::cuda
