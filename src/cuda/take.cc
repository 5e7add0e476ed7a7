// take on a GPU. The CPU's planner checks the request, so that the errors are the same.
#include "cuda/operands.h"
#include "index/plan.h"
#include "index/request.h"
#include "index/take/request.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::experimental::cuda {
namespace {

using tenfold::cuda::TakeTiling;

constexpr const char* kName = "take";

struct PlannedTake : ops::GpuOperands {
  Status run(const TakeArgs& args, std::span<std::byte> workspace, Stream stream) const {
    if (!args.fill_element.empty()) return ops::no_gpu_form(kName, "fill_element");
    tenfold::cuda::Call call = {&tiling, stream};
    TENFOLD_RETURN_IF_ERROR(launch(call, args.in, args.indices, args.out, workspace));
    const auto& bad = call.bad_index;
    return bad ? indices.describe(kName, kind, bad->position, bad->value) : Status();
  }

  ops::ExpectedIndices indices;
  exec::IndexKind kind;
  TakeTiling tiling;
};

// An empty array's strides mean nothing, and it is never read.
std::int64_t stride_of(const Layout& layout, std::size_t axis) {
  return axis != plan::Indexing::kNone && layout.size() > 0 ? layout.strides()[axis] : 0;
}

// `fill` has one element, or zeros for an opaque type.
void tile_take(const plan::Indexing& indexing, const Layout& in, const Layout& indices,
               const Layout& out, IndexMode mode, const std::byte* fill, TakeTiling& tiling) {
  tiling.rule = {indices.dtype(), mode, 0};
  tiling.run_bytes = out.size() == 0 ? 0 : in.element_bytes();
  if (tiling.run_bytes == 0) return;

  for (std::size_t i = 0; i < indexing.chosen; ++i) {
    const std::size_t axis = indexing.first_chosen + i;
    tiling.chosen.push_merging({in.shape()[axis], {stride_of(in, axis)}});
  }
  tiling.rule.length = tiling.chosen.size();
  plan::walk_row_major(indices, tiling.indices);

  for (std::size_t axis = 0; axis < indexing.rank; ++axis) {
    const auto [table, index] = indexing.sources[axis];
    tiling.runs.push({indexing.extents[axis],
                      {stride_of(in, table), out.strides()[axis], stride_of(indices, index)}});
  }
  tiling.runs.follow_memory_of(TakeTiling::kOut);
  if (tiling.runs.innermost().continues({tiling.run_bytes, {1, 1, 0}})) {
    tiling.run_bytes *= tiling.runs.pop().extent;
  }
  const auto period = std::min(static_cast<std::size_t>(in.element_bytes()), tiling.fill.size());
  for (std::size_t i = 0; i < tiling.fill.size(); ++i) tiling.fill[i] = fill[i % period];
}

}  // namespace

Result<TakePlan> plan_take(const Layout& in, const Layout& indices, const Layout& out,
                           std::optional<std::int64_t> axis, const TakeOptions& options) noexcept {
  return ops::make_plan<TakePlan, PlannedTake>([&](PlannedTake& planned) {
    const Result<tenfold::TakePlan> for_cpu = tenfold::plan_take(in, indices, out, axis, options);
    if (!for_cpu) return for_cpu.error();
    const auto& checked = detail::PlanAccess::get<ops::PlannedTake>(*for_cpu);
    if (!is_exact(indices.dtype())) return ops::no_gpu_form(kName, "the option 'float_indices'");
    planned.indices = checked.indices;
    planned.kind = checked.take.indices;

    plan::Indexing indexing;
    TENFOLD_RETURN_IF_ERROR(
        ops::parse_indexing(kName, {ops::Gather::kTake, axis}, in.shape(), indices, indexing));
    tile_take(indexing, in, indices, out, options.mode, checked.take.fill.data(), planned.tiling);
    return planned.remember(kName, planned.tiling.workspace_bytes(),
                            {{.role = "the input", .layout = &in, .only_moved = true},
                             {.role = planned.indices.role, .layout = &indices},
                             {.role = "the output", .layout = &out, .only_moved = true}});
  });
}

}  // namespace tenfold::experimental::cuda
