#include "tenfold/pointwise.h"

#include <algorithm>

#include "core/broadcast.h"
#include "core/dtypes.h"
#include "engine/dispatch.h"
#include "pointwise/request.h"

namespace tenfold {
namespace {

using ops::kPointwiseRoles;
using ops::PlannedPointwise;

struct BinaryInfo {
  const char* name;
  cpu::Arithmetic arithmetic;
};

// In the order of BinaryOp.
constexpr std::array<BinaryInfo, 4> kOps = {{{"multiply", cpu::Arithmetic::kMultiply},
                                             {"add", cpu::Arithmetic::kAdd},
                                             {"subtract", cpu::Arithmetic::kSubtract},
                                             {"divide", cpu::Arithmetic::kDivide}}};

struct Request {
  Status parse(BinaryOp op, const Layout& a, const Layout& b) {
    const auto index = static_cast<std::size_t>(op);
    if (index >= kOps.size()) {
      return fail(StatusCode::kInvalidArgument, "pointwise", "%zu is not an operation", index);
    }
    info = kOps[index];
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(info.name, kPointwiseRoles[0], a));
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(info.name, kPointwiseRoles[1], b));
    dtype = promote(a.dtype(), b.dtype());
    if (op == BinaryOp::kDivide && is_exact(dtype)) dtype = DType::kFloat64;
    if (op == BinaryOp::kSubtract && dtype == DType::kBool) {
      return fail(StatusCode::kInvalidType, info.name, "cannot subtract one bool from another");
    }
    return ops::check_broadcast(info.name, a.shape(), b.shape(), result);
  }

  BinaryInfo info;
  DType dtype;
  BroadcastShape result;
};

}  // namespace

Result<Layout> pointwise_result(BinaryOp op, const Layout& a, const Layout& b) noexcept {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, a, b));
  const Layout result(request.dtype, request.result.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(request.info.name, "the result", result));
  return result;
}

Result<PointwisePlan> plan_pointwise(BinaryOp op, const Layout& a, const Layout& b,
                                     const Layout& out, const PointwiseOptions& options) noexcept {
  return ops::make_plan<PointwisePlan, PlannedPointwise>([&](PlannedPointwise& planned) -> Status {
    Request request;
    TENFOLD_RETURN_IF_ERROR(request.parse(op, a, b));
    const char* name = planned.name = request.info.name;
    if (options.conjugate && op != BinaryOp::kMultiply) {
      return fail(StatusCode::kInvalidArgument, name, "the option 'conjugate' does not apply");
    }
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(name, "the output", out));
    BroadcastShape widened = request.result;
    const bool fits = widened.include(out.shape());
    TENFOLD_RETURN_IF_ERROR(
        ops::check_output(name, out, fits ? widened.shape() : request.result.shape()));
    TENFOLD_RETURN_IF_ERROR(
        ops::check_cast(name, "result", request.dtype, "an output", out.dtype()));

    exec::Pointwise& pointwise = planned.pointwise;
    pointwise.compute = request.dtype;
    pointwise.isa = cpu::active_kernels();
    if (pointwise.isa == nullptr) return cpu::dispatch_error();
    const bool conjugate = options.conjugate && is_complex(b.dtype());
    pointwise.kernel = pointwise.isa->pointwise.binary(
        conjugate ? cpu::Arithmetic::kMultiplyConjugate : request.info.arithmetic,
        pointwise.compute);
    pointwise.stored = {encoding_of(a), encoding_of(b), encoding_of(out)};
    plan::plan_pointwise_nest(a, b, out, pointwise.compute, pointwise.nest);

    planned.inputs[0].remember(a);
    planned.inputs[1].remember(b);
    planned.out.remember(out);
    planned.placed_as_output = {is_placed_as(a, out), is_placed_as(b, out)};
    return {};
  });
}

Explanation ops::explain_pointwise(const plan::PointwiseNest& nest) {
  if (nest.task_cut.count == 0) return {};
  if (nest.turns)
    return {.strategy = strategy::kTurnedTiles,
            .tasks = nest.task_cut.count,
            .parallel = nest.parallel};
  const Strategy unjoined =
      nest.has_short_rows ? strategy::kShortElementwiseRows : strategy::kElementwise;
  return {.strategy = nest.flat ? strategy::kJoinedRows : unjoined,
          .packs = nest.slots.count > 0,
          .tasks = nest.task_cut.count,
          .parallel = nest.parallel};
}

Status PlannedPointwise::run(const PointwiseArgs& args, std::span<std::byte> workspace,
                             const Executor& executor) const {
  OperandCheck check(name, workspace, workspace_bytes());
  std::byte* const into = check.output("the output", out, args.out);
  const std::byte* const a =
      check.input(kPointwiseRoles[0], inputs[0], args.a, placed_as_output[0]);
  const std::byte* const b =
      check.input(kPointwiseRoles[1], inputs[1], args.b, placed_as_output[1]);
  if (!check.passed()) return check.error();
  exec::run_pointwise(pointwise, a, b, into, workspace.data(), executor);
  return unless_cancelled(name, executor);
}

}  // namespace tenfold
