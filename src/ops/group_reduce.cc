#include "tenfold/group_reduce.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <limits>

#include "cpu/dispatch.h"
#include "exec/group.h"
#include "ops/expected_indices.h"
#include "ops/indexing.h"
#include "ops/reduce_member.h"
#include "ops/reduce_request.h"
#include "ops/reduce_types.h"
#include "runtime/float_mode.h"

namespace tenfold {
namespace {

using exec::IfEmpty;
using ops::Family;

constexpr const char* kName = "group_reduce";

struct PlannedGroup {
  ops::ExpectedInputs inputs;
  ops::ExpectedIndices labels;
  ops::Expected out;
  exec::Group group;
};

class Request {
 public:
  Status parse(Op given, const Layout& in, const Layout& given_labels, std::int64_t groups,
               const Axes& axes, const GroupOptions& group_options) {
    options = {.last = group_options.last,
               .ord = group_options.ord,
               .dtype = group_options.dtype,
               .ddof = group_options.ddof,
               .exact = group_options.exact,
               .weights = group_options.weights};
    TENFOLD_RETURN_IF_ERROR(ops::check_options(kName, {&given, 1}, options));
    op = *ops::info_of(given);
    op.name = kName;
    if (op.family == Family::kArg) {
      options.fill_value = group_options.fill_value;
      TENFOLD_RETURN_IF_ERROR(ops::check_options(kName, {&given, 1}, options));
    }
    TENFOLD_RETURN_IF_ERROR(reduction.parse(kName, in, axes, options));
    if (reduction.operands.axes == 0) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "labels need at least one axis to lie along");
    }
    TENFOLD_RETURN_IF_ERROR(parse_labels(in, given_labels, axes));
    if (groups < 0) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "num_groups is %" PRId64 ", which is negative", groups);
    }
    const auto at = static_cast<std::size_t>(std::countr_zero(reduction.operands.axes));
    const Dims kept = reduction.shape();
    std::ranges::copy(kept.first(at), shape_.begin());
    shape_[at] = groups;
    std::ranges::copy(kept.subspan(at), shape_.begin() + at + 1);
    return {};
  }

  [[nodiscard]] Dims shape() const { return {shape_.data(), reduction.shape().size() + 1}; }

  ops::OpInfo op = {};
  ReduceOptions options;
  ops::ReduceRequest reduction;
  Layout labels;  // with their axes in the input's order

 private:
  Status parse_labels(const Layout& in, const Layout& given, const Axes& axes) {
    TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the array of labels", given));
    TENFOLD_RETURN_IF_ERROR(ops::check_integers(kName, "labels", given));
    const std::uint32_t grouped = reduction.operands.axes;
    const auto count = static_cast<std::size_t>(std::popcount(grouped));
    std::array<std::int64_t, kMaxRank> wanted;
    std::array<std::int64_t, kMaxRank> shape;
    std::array<std::int64_t, kMaxRank> strides;
    for (std::size_t i = 0; i < count; ++i) {
      const std::int64_t listed = axes.is_all() ? static_cast<std::int64_t>(i) : axes.listed()[i];
      const auto axis = static_cast<std::size_t>(listed < 0 ? listed + in.rank() : listed);
      const auto place = static_cast<std::size_t>(std::popcount(grouped & ((1U << axis) - 1)));
      wanted[i] = shape[place] = in.shape()[axis];
      strides[place] = i < given.strides().size() ? given.strides()[i] : 0;
    }
    if (!std::ranges::equal(given.shape(), Dims(wanted.data(), count))) {
      return fail(StatusCode::kInvalidArgument, kName,
                  "labels have shape %s, but the axes to group have shape %s",
                  TupleText(given.shape()).c_str(), TupleText({wanted.data(), count}).c_str());
    }
    labels =
        Layout(given.dtype(), {shape.data(), count}, {strides.data(), count}, given.byte_order());
    return ops::check_count(kName, "the array of labels", given.shape());
  }

  std::array<std::int64_t, kMaxRank> shape_;
};

// What a group with no member gives. Without a fill, its states finish as the identity or NaN.
Status set_fill(const Request& request, std::optional<Scalar> fill, exec::Group& group) {
  const Family family = request.op.family;
  const DType result = group.outlet.result;
  const bool holds_nan = !is_exact(result) && !is_exact(group.outlet.out.dtype);
  if (!fill && family == Family::kExtreme && holds_nan) {
    fill = std::numeric_limits<double>::quiet_NaN();
  }
  const bool fails = family == Family::kExtreme || family == Family::kArg ||
                     (family == Family::kMean && !holds_nan);
  group.if_no_member = fill ? IfEmpty::kFill : (fails ? IfEmpty::kFail : IfEmpty::kFinish);
  if (!fill) return {};
  exec::Element element;
  for (const DType dtype : {group.outlet.out.dtype, result}) {
    TENFOLD_RETURN_IF_ERROR(
        ops::convert_scalar(kName, "fill_value", *group.isa, *fill, dtype, element.data()));
  }
  const runtime::DefaultFloatMode mode;
  group.isa->pack.convert(result, element.data(), group.outlet.out.dtype, group.fill.data(), 1);
  return {};
}

plan::GroupNeeds needs_of(const Request& request, DType in, const exec::Group& group) {
  const ops::OpInfo& op = request.op;
  const bool counts_itself = request.options.weights != nullptr || (op.skips_nan && !is_exact(in));
  const bool sizes = group.if_no_member != IfEmpty::kFinish || op.reducer == cpu::Reducer::kAll ||
                     (op.family == Family::kMean && !counts_itself);
  return {ops::needs_of({&group.member, 1}, request.reduction.operands, false),
          group.member.kernels->listed != nullptr, op.family == Family::kSpread, sizes};
}

}  // namespace

Result<Layout> group_reduce_result(Op op, const Layout& in, const Layout& labels,
                                   std::int64_t num_groups, const Axes& axes,
                                   const GroupOptions& options) noexcept {
  Request request;
  TENFOLD_RETURN_IF_ERROR(request.parse(op, in, labels, num_groups, axes, options));
  const DType dtype = ops::result_type(request.op, in.dtype(), request.options);
  TENFOLD_RETURN_IF_ERROR(ops::check_types(request.op, in.dtype(), dtype, dtype, request.options));
  const Layout result(dtype, request.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result));
  return result;
}

Result<GroupPlan> plan_group_reduce(Op op, const Layout& in, const Layout& labels,
                                    const Layout& out, std::int64_t num_groups, const Axes& axes,
                                    const GroupOptions& options) noexcept {
  return ops::make_plan<GroupPlan, PlannedGroup>([&](PlannedGroup& planned) -> Status {
    Request request;
    TENFOLD_RETURN_IF_ERROR(request.parse(op, in, labels, num_groups, axes, options));
    exec::Group& group = planned.group;
    group.isa = cpu::active_kernels();
    if (group.isa == nullptr) return cpu::dispatch_error();
    const ops::Wanted wanted = {request.op, request.options, in.dtype(), encoding_of(out),
                                request.reduction.reduced};
    TENFOLD_RETURN_IF_ERROR(ops::choose_member(*group.isa, wanted, group.member, group.outlet));
    TENFOLD_RETURN_IF_ERROR(ops::check_output(kName, out, request.shape()));
    TENFOLD_RETURN_IF_ERROR(set_fill(request, options.fill_value, group));

    const plan::ReduceOperands& operands = request.reduction.operands;
    group.labels = {encoding_of(labels), IndexMode::kFill, true};
    group.stored = {operands.encoding[plan::kInput], operands.encoding[plan::kOther]};
    group.last = options.last;
    plan::plan_group_nest(operands, needs_of(request, in.dtype(), group), request.labels, out,
                          group.nest);
    planned.inputs.remember(in, request.options);
    planned.labels.remember(labels, plan::Indexing(), Dims{num_groups});
    planned.labels.role = "the array of labels";
    planned.out.remember(out);
    return {};
  });
}

std::size_t GroupPlan::workspace_bytes() const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedGroup>(*this);
  return planned == nullptr ? 0 : static_cast<std::size_t>(planned->group.nest.workspace_bytes);
}

Status GroupPlan::run(const GroupArgs& args, std::span<std::byte> workspace,
                      const Executor& executor) const noexcept {
  const auto* planned = detail::PlanAccess::get<PlannedGroup>(*this);
  if (planned == nullptr) return ops::unplanned(kName);
  plan::PerOperand<const std::byte*> inputs;
  TENFOLD_RETURN_IF_ERROR(planned->inputs.check(kName, args.in, {}, args.weights, {}, inputs));
  TENFOLD_RETURN_IF_ERROR(planned->out.check(kName, "the output", args.out));
  TENFOLD_RETURN_IF_ERROR(planned->labels.check(kName, args.labels, args.out.data, planned->out));
  TENFOLD_RETURN_IF_ERROR(planned->inputs.check_apart(kName, inputs, args.out.data, planned->out));
  TENFOLD_RETURN_IF_ERROR(ops::check_workspace(kName, workspace, workspace_bytes()));

  const exec::Group& group = planned->group;
  const exec::GroupData data = {{inputs[plan::kInput], inputs[plan::kOther]},
                                static_cast<const std::byte*>(args.labels.data),
                                static_cast<std::byte*>(args.out.data),
                                workspace.data()};
  const auto [kind, failed] = exec::run_group(group, data, executor);
  if (kind == exec::GroupOutcome::kDone) return {};
  if (kind == exec::GroupOutcome::kBadLabel) {
    return planned->labels.refuse(kName, *group.isa, group.labels, data.labels);
  }
  return fail(StatusCode::kEmptySlice, kName,
              "group %" PRId64 " %s; give a fill_value for such groups", failed,
              kind == exec::GroupOutcome::kNoMember ? "is empty" : "has an All-NaN slice");
}

}  // namespace tenfold
