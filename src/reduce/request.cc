#include "reduce/request.h"

#include <bit>
#include <cinttypes>

#include "core/broadcast.h"
#include "reduce/types.h"

namespace tenfold::ops {

using plan::kInput;
using plan::kMask;
using plan::kOther;

Status ReduceRequest::parse(const char* name, const Layout& in, const Axes& axes,
                            const ReduceOptions& options) {
  TENFOLD_RETURN_IF_ERROR(check_numeric(name, "the input", in));
  operands.rank = in.shape().size();
  operands.last = options.last;
  TENFOLD_RETURN_IF_ERROR(parse_axes(name, axes));
  for (std::size_t axis = 0; axis < operands.rank; ++axis) {
    const bool is_reduced = operands.reduces(axis);
    const std::int64_t extent = operands.shape[axis] = in.shape()[axis];
    if (is_reduced) reduced *= extent;
    if (!is_reduced || options.keepdims) shape_[rank_++] = is_reduced ? 1 : extent;
  }
  empty_ = in.size() == 0;
  operands.encoding.fill(encoding_of(in));
  set_operand(kInput, in);

  if (options.where != nullptr) {
    TENFOLD_RETURN_IF_ERROR(parse_broadcast(name, "where", kMask, *options.where));
    const DType dtype = options.where->dtype();
    if (!is_exact(dtype)) {
      return fail(StatusCode::kInvalidType, name, "where must hold bools or integers, not %s",
                  name_of(dtype));
    }
    if (size_of(dtype) == 1) operands.encoding[kMask] = {DType::kBool, false};
  }
  if (options.mean != nullptr) return parse_broadcast(name, "mean", kOther, *options.mean);
  return options.weights != nullptr ? parse_weights(name, *options.weights, axes) : Status();
}

void ReduceRequest::set_operand(std::size_t operand, const Layout& layout) {
  for (std::size_t axis = 0; axis < operands.rank; ++axis)
    operands.strides[axis][operand] = empty_ ? 0 : broadcast_stride(layout, axis, operands.rank);
  operands.encoding[operand] = encoding_of(layout);
}

void ReduceRequest::add_group_axis(std::int64_t groups) {
  rank_ = 0;
  for (std::size_t axis = 0; axis < operands.rank; ++axis) {
    if (axis == operands.first_reduced()) shape_[rank_++] = groups;
    if (!operands.reduces(axis)) shape_[rank_++] = operands.shape[axis];
  }
}

std::size_t ReduceRequest::listed_axis(const Axes& axes, std::size_t i) const {
  if (axes.is_all()) return i;
  const std::int64_t listed = axes.listed()[i];
  return static_cast<std::size_t>(listed < 0 ? listed + std::ssize(input_shape()) : listed);
}

Status ReduceRequest::parse_axes(const char* name, const Axes& listed) {
  const auto rank = static_cast<int>(operands.rank);
  operands.axes = listed.is_all() ? static_cast<std::uint32_t>((std::uint64_t{1} << rank) - 1) : 0;
  for (const std::int64_t axis : listed.listed()) {
    TENFOLD_RETURN_IF_ERROR(check_axis(name, axis, rank));
    const std::uint32_t bit = 1U << (axis < 0 ? axis + rank : axis);
    if ((operands.axes & bit) != 0) {
      return fail(StatusCode::kInvalidArgument, name, "axis %" PRId64 " is repeated in %s", axis,
                  TupleText(listed.listed()).c_str());
    }
    operands.axes |= bit;
  }
  return {};
}

Status ReduceRequest::parse_broadcast(const char* name, const char* role, std::size_t operand,
                                      const Layout& layout) {
  TENFOLD_RETURN_IF_ERROR(check_numeric(name, role, layout));
  if (!broadcasts_to(layout.shape(), input_shape())) {
    return fail(StatusCode::kInvalidArgument, name,
                "%s of shape %s cannot be broadcast to the input's shape %s", role,
                TupleText(layout.shape()).c_str(), TupleText(input_shape()).c_str());
  }
  set_operand(operand, layout);
  return {};
}

Status ReduceRequest::parse_weights(const char* name, const Layout& weights, const Axes& axes) {
  TENFOLD_RETURN_IF_ERROR(check_weight_type(name, weights));
  const Dims shape = weights.shape();
  bool lies_along_axes = !shape.empty() && weights.rank() == std::popcount(operands.axes);
  for (std::size_t i = 0; lies_along_axes && i < shape.size(); ++i) {
    lies_along_axes = shape[i] == operands.shape[listed_axis(axes, i)];
  }
  if (shape.size() == operands.rank && (!lies_along_axes || broadcasts_to(shape, input_shape()))) {
    return parse_broadcast(name, "weights", kOther, weights);
  }
  if (!lies_along_axes) {
    return fail(StatusCode::kInvalidArgument, name,
                "weights of shape %s need the rank of the input %s, or the lengths of the "
                "reduced axes in the order listed",
                TupleText(shape).c_str(), TupleText(input_shape()).c_str());
  }
  for (std::size_t axis = 0; axis < operands.rank; ++axis) operands.strides[axis][kOther] = 0;
  for (std::size_t i = 0; i < shape.size() && !empty_; ++i) {
    if (shape[i] > 1) operands.strides[listed_axis(axes, i)][kOther] = weights.strides()[i];
  }
  operands.encoding[kOther] = encoding_of(weights);
  return {};
}

Status ReduceRequest::check_not_empty(const OpInfo& op, const ReduceOptions& options) const {
  if (reduced > 0 || !op.needs_an_element(options)) return {};
  return fail(StatusCode::kInvalidArgument, op.name, "cannot reduce an empty axis of shape %s%s",
              TupleText(input_shape()).c_str(),
              op.lacks_initial(options) ? " without an initial value" : "");
}

Result<Layout> ReduceRequest::result(const OpInfo& op, DType in,
                                     const ReduceOptions& options) const {
  TENFOLD_RETURN_IF_ERROR(check_not_empty(op, options));
  return result_layout(op, in, options, shape());
}

void ExpectedInputs::remember(const Layout& in, const ReduceOptions& options) {
  other_is_mean_ = options.mean != nullptr;
  remember(kInput, "the input", &in);
  remember(kMask, "where", options.where);
  remember(kOther, other_is_mean_ ? "mean" : "weights",
           other_is_mean_ ? options.mean : options.weights);
}

void ExpectedInputs::remember(std::size_t operand, const char* role, const Layout* layout) {
  roles_[operand] = layout != nullptr ? role : nullptr;
  if (layout != nullptr) expected_[operand].remember(*layout);
}

plan::PerOperand<const std::byte*> ExpectedInputs::show(OperandCheck& check, const Input& in,
                                                        const Input& where, const Input& weights,
                                                        const Input& mean, bool like_output) const {
  if (roles_[kMask] == nullptr) check.absent("where", where);
  if (!other_is_mean_) check.absent("mean", mean);
  if (other_is_mean_ || roles_[kOther] == nullptr) check.absent("weights", weights);
  const plan::PerOperand<const Input*> given = {&in, &where, other_is_mean_ ? &mean : &weights};
  plan::PerOperand<const std::byte*> data = {};
  for (std::size_t k = 0; k < plan::kOperands; ++k) {
    if (roles_[k] != nullptr)
      data[k] = check.input(roles_[k], expected_[k], *given[k], like_output && k == kInput);
  }
  return data;
}

}  // namespace tenfold::ops
