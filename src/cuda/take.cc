// take on a GPU. The CPU's planner checks the request, so that the errors are the same.
#include "cuda/operands.h"
#include "index/request.h"
#include "index/take/request.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::experimental::cuda {
namespace {

using tenfold::cuda::Call;

constexpr const char* kName = "take";

struct PlannedTake : ops::GpuOperands {
  Status run(const TakeArgs& args, std::span<std::byte> workspace, Stream stream) const {
    if (!args.fill_element.empty()) return ops::no_gpu_form(kName, "fill_element");
    Call call = {.stream = stream};
    TENFOLD_RETURN_IF_ERROR(check(args.in, args.indices, args.out, workspace, call));
    std::optional<tenfold::cuda::BadIndex> bad;
    TENFOLD_RETURN_IF_ERROR(tenfold::cuda::run(tiling, call, bad));
    return bad ? indices.describe(kName, kind, bad->position, bad->value) : Status();
  }

  ops::ExpectedIndices indices;
  exec::IndexKind kind;
  tenfold::cuda::TakeTiling tiling;
};

Status fill_plan(const Layout& in, const Layout& indices, const Layout& out,
                 std::optional<std::int64_t> axis, const TakeOptions& options,
                 PlannedTake& planned) {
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
  planned.start(kName, planned.tiling.workspace_bytes());
  planned.remember_bytes(Call::kIn, "the input", in);
  planned.remember_bytes(Call::kOut, "the output", out);
  return planned.remember_numbers(Call::kOther, planned.indices.role, indices);
}

}  // namespace

Result<TakePlan> plan_take(const Layout& in, const Layout& indices, const Layout& out,
                           std::optional<std::int64_t> axis, const TakeOptions& options) noexcept {
  return ops::make_plan<TakePlan, PlannedTake>(
      [&](PlannedTake& planned) { return fill_plan(in, indices, out, axis, options, planned); });
}

}  // namespace tenfold::experimental::cuda
