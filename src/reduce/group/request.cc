#include "reduce/group/request.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <limits>

#include "engine/dispatch.h"
#include "index/request.h"
#include "reduce/passes.h"
#include "reduce/recipe.h"
#include "runtime/float_mode.h"

namespace tenfold::ops {

using exec::IfEmpty;

Status GroupRequest::parse_options(Op operation, std::int64_t groups, const ReduceOptions& given,
                                   const std::optional<Scalar>& fill) {
  options = given;
  TENFOLD_RETURN_IF_ERROR(check_options(kName, {&operation, 1}, options));
  op = *info_of(operation);
  op.name = kName;
  if (op.gives == Gives::kIndex) {
    options.fill_value = fill;
    TENFOLD_RETURN_IF_ERROR(check_options(kName, {&operation, 1}, options));
  }
  if (groups < 0) {
    return fail(StatusCode::kInvalidArgument, kName, "num_groups is %" PRId64 ", which is negative",
                groups);
  }
  groups_ = groups;
  fill_ = fill;
  return {};
}

Status GroupRequest::parse_layouts(const Layout& in, const Layout& given_labels, const Axes& axes) {
  TENFOLD_RETURN_IF_ERROR(reduction.parse(kName, in, axes, options));
  if (reduction.operands.axes == 0) {
    return fail(StatusCode::kInvalidArgument, kName, "labels need at least one axis to lie along");
  }
  TENFOLD_RETURN_IF_ERROR(parse_labels(in, given_labels, axes));
  const auto at = static_cast<std::size_t>(std::countr_zero(reduction.operands.axes));
  const Dims kept = reduction.shape();
  std::ranges::copy(kept.first(at), shape_.begin());
  shape_[at] = groups_;
  std::ranges::copy(kept.subspan(at), shape_.begin() + at + 1);
  return {};
}

Status GroupRequest::parse_labels(const Layout& in, const Layout& given, const Axes& axes) {
  TENFOLD_RETURN_IF_ERROR(check_layout(kName, "the array of labels", given));
  TENFOLD_RETURN_IF_ERROR(check_integers(kName, "labels", given));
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
  labels_ =
      Layout(given.dtype(), {shape.data(), count}, {strides.data(), count}, given.byte_order());
  return check_count(kName, "the array of labels", given.shape());
}

Status GroupRequest::choose_kernels(DType in, Encoding out, std::int64_t most,
                                    exec::GroupRecipe& group) const {
  group.isa = cpu::active_kernels();
  if (group.isa == nullptr) return cpu::dispatch_error();
  group.last = options.last;
  // The Listed kernels have no gate for a mask.
  TENFOLD_RETURN_IF_ERROR(choose_recipe(*group.isa, {op, options, in, out, most}, group.recipe,
                                        group.outlet, MaskIs::kScreened));
  return set_fill(group);
}

// What a group with no member gives. Without a fill, its states finish as the identity or NaN.
Status GroupRequest::set_fill(exec::GroupRecipe& group) const {
  std::optional<Scalar> fill = fill_;
  const Gives gives = op.gives;
  const DType result = group.outlet.result;
  const bool holds_nan = !is_exact(result) && !is_exact(group.outlet.out.dtype);
  if (!fill && gives == Gives::kExtreme && holds_nan) {
    fill = std::numeric_limits<double>::quiet_NaN();
  }
  const bool fails =
      gives == Gives::kExtreme || gives == Gives::kIndex || (gives == Gives::kMean && !holds_nan);
  group.if_no_member = fill ? IfEmpty::kFill : (fails ? IfEmpty::kFail : IfEmpty::kFinish);
  if (!fill) return {};
  exec::Element element;
  for (const DType dtype : {group.outlet.out.dtype, result}) {
    TENFOLD_RETURN_IF_ERROR(
        convert_scalar(kName, "fill_value", *group.isa, *fill, dtype, element.data()));
  }
  const runtime::DefaultFloatMode mode;
  group.isa->pack.convert(result, element.data(), group.outlet.out.dtype, group.fill.data(), 1);
  return {};
}

void GroupRequest::plan_loops(const Layout& given_labels, const Layout& out, bool counts_members,
                              exec::Group& group, ExpectedIndices& expected) const {
  const plan::ReduceOperands& operands = reduction.operands;
  group.labels = {encoding_of(labels_), IndexMode::kFill, true};
  group.stored = operands.encoding;
  const bool masked = options.where != nullptr;
  const bool counts_itself = options.weights != nullptr || masked ||
                             (op.has(kSkipsNan) && !is_exact(group.stored[plan::kInput].dtype));
  const bool sizes = counts_members || group.if_no_member != IfEmpty::kFinish ||
                     op.reducer == cpu::Reducer::kAll ||
                     (op.gives == Gives::kMean && !counts_itself);
  const plan::GroupNeeds needs = {needs_of({&group.recipe, 1}, operands, masked),
                                  group.recipe.kernels->listed != nullptr,
                                  op.gives == Gives::kVariance, sizes};
  plan::plan_group_nest(operands, needs, labels_, out, group.nest);
  if (out.size() > 0)
    group.recipe.route = plan_group_route(group.recipe.intake(masked), group.stored, group.nest);
  for (const auto& [extent, stride] : group.nest.kept) {
    group.outlet.order.loops.push_merging({extent, {stride[plan::GroupNest::kOut]}});
  }
  expected.remember(given_labels, plan::Indexing(), Dims{groups_});
  expected.role = "the array of labels";
}

ReduceOptions reduce_options_of(const GroupOptions& options) {
  return {.last = options.last,
          .ord = options.ord,
          .dtype = options.dtype,
          .ddof = options.ddof,
          .exact = options.exact,
          .where = options.where,
          .weights = options.weights,
          .invert_where = options.invert_where,
          .truncate = options.truncate};
}

Status status_of(exec::GroupOutcome outcome, Op op) {
  if (outcome.kind == exec::GroupOutcome::kDone) return {};
  const char* lacks = info_of(op)->has(kSkipsNan)
                          ? "has an All-NaN slice, or one that where leaves empty"
                          : "has a slice that where leaves empty";
  return fail(StatusCode::kEmptySlice, GroupRequest::kName,
              "group %" PRId64 " %s; give a fill_value for such groups", outcome.group,
              outcome.kind == exec::GroupOutcome::kNoMember ? "is empty" : lacks);
}

}  // namespace tenfold::ops
