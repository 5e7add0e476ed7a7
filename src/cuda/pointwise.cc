// multiply on a GPU. The CPU's planner checks the request, so that the errors are the same.
#include "core/dtypes.h"
#include "cuda/operands.h"
#include "pointwise/plan.h"
#include "pointwise/request.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::experimental::cuda {
namespace {

using tenfold::cuda::MultiplyTiling;

struct PlannedProduct : ops::GpuOperands {
  Status run(const PointwiseArgs& args, std::span<std::byte> workspace, Stream stream) const {
    tenfold::cuda::Call call = {&tiling, stream};
    return launch(call, args.a, args.b, args.out, workspace);
  }

  MultiplyTiling tiling;
};

// `a` and `b` broadcast to the shape of `out`, which has the type that they promote to.
void tile_multiply(const Layout& a, const Layout& b, const Layout& out, bool conjugate,
                   MultiplyTiling& tiling) {
  tiling.dtype = {a.dtype(), b.dtype(), out.dtype()};
  tiling.conjugate = conjugate && is_complex(b.dtype());
  plan::Nest<3> loops;
  std::array<std::int64_t, 3> origin = {};
  if (out.size() == 0) {
    loops.push({0, {}});
  } else {
    plan::list_pointwise_loops(a, b, out, loops, origin);
  }
  const auto width = static_cast<int>(tenfold::cuda::kWidestAccess / out.element_bytes());
  tiling.packs = tenfold::cuda::Loops<3>(loops, tiling.converts() ? 1 : width, origin);
}

}  // namespace

Result<PointwisePlan> plan_pointwise(BinaryOp op, const Layout& a, const Layout& b,
                                     const Layout& out, const PointwiseOptions& options) noexcept {
  return ops::make_plan<PointwisePlan, PlannedProduct>([&](PlannedProduct& planned) {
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
    const auto input = [&](std::size_t k, const Layout& layout) -> PlannedProduct::Planned {
      return {.role = ops::kPointwiseRoles[k],
              .layout = &layout,
              .may_be_output = checked.placed_as_output[k]};
    };
    return planned.remember(checked.name, 0, {input(0, a), input(1, b), {"the output", &out}});
  });
}

}  // namespace tenfold::experimental::cuda
