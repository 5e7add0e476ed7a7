#include "tenfold/pointwise.h"

#include <algorithm>

#include "core/broadcast.h"
#include "core/dtypes.h"
#include "cpu/dispatch.h"
#include "exec/pointwise.h"
#include "ops/checks.h"

namespace tenfold {
namespace {

constexpr const char* kName = "multiply";
constexpr std::array<const char*, 2> kRoles = {"the first operand", "the second operand"};

struct PlannedPointwise {
  std::array<ops::Expected, 2> inputs;
  ops::Expected out;
  std::array<bool, 2> placed_as_output;  // element for element, given the same address
  exec::Pointwise pointwise;
};

Status parse(BinaryOp op, const Layout& a, const Layout& b, BroadcastShape& broadcast) {
  if (op != BinaryOp::kMultiply) {
    return fail(StatusCode::kInvalidArgument, "pointwise", "%d is not an operation",
                static_cast<int>(op));
  }
  TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, kRoles[0], a));
  TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, kRoles[1], b));
  if (broadcast.include(a.shape()) && broadcast.include(b.shape())) return {};
  return fail(StatusCode::kInvalidArgument, kName, "the shapes %s and %s do not broadcast together",
              TupleText(a.shape()).c_str(), TupleText(b.shape()).c_str());
}

bool is_placed_as(const Layout& in, const Layout& out) {
  if (in.element_bytes() != out.element_bytes() || in.size() != out.size()) return false;
  const std::size_t skipped = out.shape().size() - in.shape().size();
  for (std::size_t axis = 0; axis < in.shape().size(); ++axis) {
    if (in.shape()[axis] > 1 && in.strides()[axis] != out.strides()[skipped + axis]) return false;
  }
  return true;
}

Status fill_plan(BinaryOp op, const Layout& a, const Layout& b, const Layout& out,
                 const PointwiseOptions& options, PlannedPointwise& planned) {
  BroadcastShape result;
  TENFOLD_RETURN_IF_ERROR(parse(op, a, b, result));
  TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, "the output", out));
  BroadcastShape widened = result;
  const bool fits = widened.include(out.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, out, fits ? widened.shape() : result.shape()));

  exec::Pointwise& pointwise = planned.pointwise;
  pointwise.compute = promote(a.dtype(), b.dtype());
  if (kind_of(out.dtype()) < kind_of(pointwise.compute)) {
    return fail(StatusCode::kInvalidType, kName,
                "cannot cast the %s result to an output of type %s", name_of(pointwise.compute),
                name_of(out.dtype()));
  }
  pointwise.isa = cpu::active_kernels();
  if (pointwise.isa == nullptr) return cpu::dispatch_error();
  const bool conjugate = options.conjugate && is_complex(b.dtype());
  pointwise.kernel = pointwise.isa->binary(
      conjugate ? cpu::Arithmetic::kMultiplyConjugate : cpu::Arithmetic::kMultiply,
      pointwise.compute);
  pointwise.stored = {encoding_of(a), encoding_of(b), encoding_of(out)};
  plan::plan_pointwise_nest(a, b, out, pointwise.compute, pointwise.nest);

  planned.inputs[0].remember(a);
  planned.inputs[1].remember(b);
  planned.out.remember(out);
  planned.placed_as_output = {is_placed_as(a, out), is_placed_as(b, out)};
  return {};
}

}  // namespace

Result<Layout> pointwise_result(BinaryOp op, const Layout& a, const Layout& b) noexcept {
  BroadcastShape broadcast;
  TENFOLD_RETURN_IF_ERROR(parse(op, a, b, broadcast));
  const Layout result(promote(a.dtype(), b.dtype()), broadcast.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result));
  return result;
}

Result<PointwisePlan> plan_pointwise(BinaryOp op, const Layout& a, const Layout& b,
                                     const Layout& out, const PointwiseOptions& options) noexcept {
  return ops::make_plan<PointwisePlan, PlannedPointwise>(
      [&](PlannedPointwise& planned) { return fill_plan(op, a, b, out, options, planned); });
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): plans share one interface
std::size_t PointwisePlan::workspace_bytes() const noexcept { return 0; }

Status PointwisePlan::run(const PointwiseArgs& args, std::span<std::byte> /*workspace*/,
                          const Executor& executor) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedPointwise>(*this);
  if (planned == nullptr) return ops::unplanned(kName);
  TENFOLD_RETURN_IF_ERROR(planned->out.check(kName, "the output", args.out));
  for (std::size_t k = 0; k < 2; ++k) {
    const Input& input = k == 0 ? args.a : args.b;
    TENFOLD_RETURN_IF_ERROR(planned->inputs[k].check(kName, kRoles[k], input));
    if (input.data == args.out.data && planned->placed_as_output[k]) continue;
    TENFOLD_RETURN_IF_ERROR(ops::check_apart(kName, kRoles[k], input.data, planned->inputs[k],
                                             args.out.data, planned->out));
  }
  exec::run_pointwise(planned->pointwise, static_cast<const std::byte*>(args.a.data),
                      static_cast<const std::byte*>(args.b.data),
                      static_cast<std::byte*>(args.out.data), executor);
  return {};
}

}  // namespace tenfold
