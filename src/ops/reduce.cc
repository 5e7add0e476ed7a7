#include "tenfold/reduce.h"

#include <cinttypes>
#include <limits>

#include "core/dtypes.h"
#include "cpu/dispatch.h"
#include "exec/reduce.h"
#include "ops/checks.h"
#include "ops/reduce_types.h"

namespace tenfold {
namespace {

using ops::Family;
using ops::OpInfo;

struct PlannedReduction {
  const char* name;
  ops::Expected in;
  ops::Expected out;
  exec::Reduction reduction;
};

// A call's arguments, checked as far as they can be without the output.
class Request {
 public:
  Status parse(Op op, const Layout& in, const Axes& listed, const ReduceOptions& options) {
    info = ops::info_of(op);
    if (info == nullptr) {
      return fail(StatusCode::kInvalidArgument, "reduce", "%d is not an operation",
                  static_cast<int>(op));
    }
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(info->name, "the input", in));
    TENFOLD_RETURN_IF_ERROR(check_options(options));
    TENFOLD_RETURN_IF_ERROR(parse_axes(listed, in.rank()));
    for (std::size_t axis = 0; axis < in.shape().size(); ++axis) {
      const bool is_reduced = ((axes >> axis) & 1U) != 0;
      if (is_reduced) reduced *= in.shape()[axis];
      if (!is_reduced || options.keepdims) shape_[rank_++] = is_reduced ? 1 : in.shape()[axis];
    }
    const bool needs_an_element =
        info->family == Family::kArg || (info->family == Family::kExtreme && !options.initial);
    if (reduced == 0 && needs_an_element) {
      return fail(StatusCode::kInvalidArgument, info->name,
                  "cannot reduce an empty axis of shape %s%s", TupleText(in.shape()).c_str(),
                  info->takes_initial ? " without an initial value" : "");
    }
    return {};
  }

  [[nodiscard]] Dims shape() const { return {shape_.data(), rank_}; }

  const OpInfo* info = nullptr;
  std::uint32_t axes = 0;
  std::int64_t reduced = 1;

 private:
  Status check_options(const ReduceOptions& options) const {
    const auto refuse = [&](const char* option) {
      return fail(StatusCode::kInvalidArgument, info->name, "the option '%s' does not apply",
                  option);
    };
    if (options.initial && !info->takes_initial) return refuse("initial");
    if (options.last && info->family != Family::kArg) return refuse("last");
    if (options.ord == NormOrder::kL2) return {};
    if (info->family != Family::kNorm) return refuse("ord");
    if (options.ord == NormOrder::kL1 || options.ord == NormOrder::kInf) return {};
    return fail(StatusCode::kInvalidArgument, info->name, "%d is not an order",
                static_cast<int>(options.ord));
  }

  Status parse_axes(const Axes& listed, int rank) {
    if (listed.is_all()) axes = static_cast<std::uint32_t>((std::uint64_t{1} << rank) - 1);
    for (const std::int64_t axis : listed.listed()) {
      TENFOLD_RETURN_IF_ERROR(ops::check_axis(info->name, axis, rank));
      const std::uint32_t bit = 1U << (axis < 0 ? axis + rank : axis);
      if ((axes & bit) != 0) {
        return fail(StatusCode::kInvalidArgument, info->name, "axis %" PRId64 " is repeated in %s",
                    axis, TupleText(listed.listed()).c_str());
      }
      axes |= bit;
    }
    return {};
  }

  std::array<std::int64_t, kMaxRank> shape_;
  std::size_t rank_ = 0;
};

Status check_index_range(const Request& request, DType dtype) {
  if (request.info->family != Family::kArg || dtype != DType::kInt32 ||
      request.reduced - 1 <= std::numeric_limits<std::int32_t>::max()) {
    return {};
  }
  return fail(StatusCode::kOverflow, request.info->name,
              "int32 cannot hold every index into %" PRId64 " elements", request.reduced);
}

Status set_initial(const OpInfo& info, const Scalar& initial, exec::Reduction& reduction) {
  const DType working = reduction.kernels->result;
  // A wrapping total starts from a value of the result's type, whatever its own signedness.
  const bool wraps = info.family == Family::kTotal && is_exact(working);
  const DType checked = wraps ? reduction.result : working;
  decltype(reduction.initial) element;
  TENFOLD_RETURN_IF_ERROR(
      ops::convert_scalar(info.name, "initial", *reduction.isa, initial, checked, element.data()));
  reduction.isa->pack.convert(checked, element.data(), working, reduction.initial.data(), 1);
  return {};
}

Status fill_plan(Op op, const Layout& in, const Layout& out, const Axes& axes,
                 const ReduceOptions& options, PlannedReduction& planned) {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, in, axes, options));
  const OpInfo& info = *request.info;
  exec::Reduction& reduction = planned.reduction;
  reduction.result = options.dtype.value_or(out.dtype());
  TENFOLD_RETURN_IF_ERROR(ops::check_types(info, in.dtype(), reduction.result, out.dtype()));
  TENFOLD_RETURN_IF_ERROR(ops::check_output(info.name, out, request.shape()));
  TENFOLD_RETURN_IF_ERROR(check_index_range(request, reduction.result));
  TENFOLD_RETURN_IF_ERROR(check_index_range(request, out.dtype()));

  reduction.isa = cpu::active_kernels();
  if (reduction.isa == nullptr) return cpu::dispatch_error();
  reduction.kernels = &ops::choose_kernels(*reduction.isa, info, in.dtype(), reduction.result,
                                           request.reduced, options);
  reduction.in = encoding_of(in);
  reduction.out = encoding_of(out);
  reduction.accumulate = options.accumulate;
  reduction.has_initial = options.initial.has_value();
  if (options.initial) TENFOLD_RETURN_IF_ERROR(set_initial(info, *options.initial, reduction));
  plan::plan_reduce_nest(in, out, request.axes, options.last, reduction.kernels->traits,
                         reduction.nest);

  planned.name = info.name;
  planned.in.remember(in);
  planned.out.remember(out);
  return {};
}

}  // namespace

const char* name_of(Op op) noexcept {
  const OpInfo* info = ops::info_of(op);
  return info != nullptr ? info->name : nullptr;
}

Result<Layout> reduce_result(Op op, const Layout& in, const Axes& axes,
                             const ReduceOptions& options) noexcept {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, in, axes, options));
  const DType dtype = options.dtype.value_or(ops::default_result(request.info->family, in.dtype()));
  TENFOLD_RETURN_IF_ERROR(ops::check_types(*request.info, in.dtype(), dtype, dtype));
  const Layout result(dtype, request.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(request.info->name, "the result", result));
  return result;
}

Result<ReducePlan> plan_reduce(Op op, const Layout& in, const Layout& out, const Axes& axes,
                               const ReduceOptions& options) noexcept {
  return ops::make_plan<ReducePlan, PlannedReduction>(
      [&](PlannedReduction& planned) { return fill_plan(op, in, out, axes, options, planned); });
}

std::size_t ReducePlan::workspace_bytes() const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedReduction>(*this);
  return planned == nullptr ? 0 : static_cast<std::size_t>(planned->reduction.nest.workspace_bytes);
}

Status ReducePlan::run(const ReduceArgs& args, std::span<std::byte> workspace,
                       const Executor& executor) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedReduction>(*this);
  if (planned == nullptr) return ops::unplanned("reduce");
  const char* name = planned->name;
  TENFOLD_RETURN_IF_ERROR(planned->in.check(name, "the input", args.in));
  TENFOLD_RETURN_IF_ERROR(planned->out.check(name, "the output", args.out));
  if (workspace.size() < workspace_bytes()) {
    return fail(StatusCode::kShortWorkspace, name,
                "the workspace has %zu bytes, but the plan needs %zu", workspace.size(),
                workspace_bytes());
  }
  TENFOLD_RETURN_IF_ERROR(
      ops::check_apart(name, "the input", args.in.data, planned->in, args.out.data, planned->out));
  exec::run_reduction(planned->reduction, static_cast<const std::byte*>(args.in.data),
                      static_cast<std::byte*>(args.out.data), workspace.data(), executor);
  return {};
}

}  // namespace tenfold
