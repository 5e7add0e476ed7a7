// take on a GPU. The CPU's planner checks the request, so that the errors are the same.
#include "cuda/operands.h"
#include "index/request.h"
#include "index/take/request.h"
#include "tenfold/experimental/cuda.h"

namespace tenfold::experimental::cuda {
namespace {

using tenfold::cuda::Call;

constexpr const char* kName = "take";

struct PlannedTake {
  ops::GpuOperands operands;
  ops::ExpectedIndices indices;
  exec::IndexKind kind;
  tenfold::cuda::TakeTiling tiling;
};

Status fill_plan(const Layout& in, const Layout& indices, const Layout& out,
                 std::optional<std::int64_t> axis, const TakeOptions& options,
                 PlannedTake& planned) {
  const Result<tenfold::TakePlan> for_cpu = tenfold::plan_take(in, indices, out, axis, options);
  const auto* checked = detail::PlanAccess::get<ops::PlannedTake>(*for_cpu);
  if (checked == nullptr) return for_cpu.error();
  if (!is_exact(indices.dtype())) return ops::no_gpu_form(kName, "the option 'float_indices'");
  planned.indices = checked->indices;
  planned.kind = checked->take.indices;

  plan::Indexing indexing;
  TENFOLD_RETURN_IF_ERROR(
      ops::parse_indexing(kName, {ops::Gather::kTake, axis}, in.shape(), indices, indexing));
  tile_take(indexing, in, indices, out, options.mode, checked->take.fill.data(), planned.tiling);
  planned.operands.start(kName, planned.tiling.workspace_bytes());
  planned.operands.remember_bytes(Call::kIn, "the input", in);
  planned.operands.remember_bytes(Call::kOut, "the output", out);
  return planned.operands.remember_numbers(Call::kOther, planned.indices.role, indices);
}

}  // namespace

Result<TakePlan> plan_take(const Layout& in, const Layout& indices, const Layout& out,
                           std::optional<std::int64_t> axis, const TakeOptions& options) noexcept {
  return ops::make_plan<TakePlan, PlannedTake>(
      [&](PlannedTake& planned) { return fill_plan(in, indices, out, axis, options, planned); });
}

std::size_t TakePlan::workspace_bytes() const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedTake>(*this);
  return planned == nullptr ? 0 : planned->operands.workspace_bytes();
}

Status TakePlan::run(const TakeArgs& args, std::span<std::byte> workspace,
                     Stream stream) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedTake>(*this);
  if (planned == nullptr) return ops::unplanned(kName);
  if (!args.fill_element.empty()) return ops::no_gpu_form(kName, "fill_element");
  Call call = {.stream = stream};
  TENFOLD_RETURN_IF_ERROR(
      planned->operands.check(args.in, args.indices, args.out, workspace, call));
  std::optional<tenfold::cuda::BadIndex> bad;
  TENFOLD_RETURN_IF_ERROR(tenfold::cuda::run(planned->tiling, call, bad));
  return bad ? planned->indices.describe(kName, planned->kind, bad->position, bad->value)
             : Status();
}

}  // namespace tenfold::experimental::cuda
