#include "tenfold/reduce.h"

#include "core/broadcast.h"
#include "reduce/single.h"
#include "reduce/types.h"

namespace tenfold {
namespace {

using ops::OpInfo;
using ops::ReduceRequest;
using ops::SingleReduction;

constexpr const char* kSumToShape = "sum_to_shape";

Status parse(Op op, const Layout& in, const Axes& axes, const ReduceOptions& options,
             ReduceRequest& request) {
  const OpInfo* info = ops::info_of(op);
  const char* name = info != nullptr ? info->name : "reduce";
  TENFOLD_RETURN_IF_ERROR(ops::check_options(name, {&op, 1}, options));
  TENFOLD_RETURN_IF_ERROR(request.parse(name, in, axes, options));
  // As in NumPy, whatever the mask holds.
  if (options.where != nullptr && ops::info_of(op)->lacks_initial(options)) {
    return fail(StatusCode::kInvalidArgument, name,
                "where may leave a slice with no element, so it needs an initial value");
  }
  return {};
}

// The request keeps the reduced axes, and so may have more than `shape`.
Status parse_to_shape(const Layout& in, Dims shape, const ReduceOptions& options,
                      ReduceRequest& request) {
  const char* name = kSumToShape;
  TENFOLD_RETURN_IF_ERROR(ops::check_options(name, std::array{Op::kSum}, options));
  TENFOLD_RETURN_IF_ERROR(ops::check_numeric(name, "the input", in));
  if (!broadcasts_to(shape, in.shape())) {
    return fail(StatusCode::kInvalidArgument, name,
                "the shape %s cannot be broadcast to the input's shape %s",
                TupleText(shape).c_str(), TupleText(in.shape()).c_str());
  }
  std::array<std::int64_t, kMaxRank> axes;
  std::size_t count = 0;
  const std::size_t added = in.shape().size() - shape.size();
  for (std::size_t axis = 0; axis < in.shape().size(); ++axis) {
    if (axis < added || shape[axis - added] != in.shape()[axis]) {
      axes[count++] = static_cast<std::int64_t>(axis);
    }
  }
  ReduceOptions keeping = options;
  keeping.keepdims = true;
  return request.parse(name, in, Axes(Dims(axes.data(), count)), keeping);
}

}  // namespace

Result<Layout> reduce_result(Op op, const Layout& in, const Axes& axes,
                             const ReduceOptions& options) noexcept {
  ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(op, in, axes, options, request));
  return request.result(*ops::info_of(op), in.dtype(), options);
}

Result<ReducePlan> plan_reduce(Op op, const Layout& in, const Layout& out, const Axes& axes,
                               const ReduceOptions& options) noexcept {
  return ops::make_plan<ReducePlan, SingleReduction>([&](SingleReduction& planned) -> Status {
    ReduceRequest request;
    TENFOLD_RETURN_IF_ERROR(parse(op, in, axes, options, request));
    planned.inputs.remember(in, options);
    return planned.plan(*ops::info_of(op), in.dtype(), request, out, options);
  });
}

Result<Layout> sum_to_shape_result(const Layout& in, Dims shape,
                                   const ReduceOptions& options) noexcept {
  ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse_to_shape(in, shape, options, request));
  return ops::result_layout(ops::renamed(Op::kSum, kSumToShape), in.dtype(), options, shape);
}

Result<ReducePlan> plan_sum_to_shape(const Layout& in, const Layout& out,
                                     const ReduceOptions& options) noexcept {
  return ops::make_plan<ReducePlan, SingleReduction>([&](SingleReduction& planned) -> Status {
    TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kSumToShape, "the output", out));
    ReduceRequest request;
    TENFOLD_RETURN_IF_ERROR(parse_to_shape(in, out.shape(), options, request));
    const std::size_t rank = in.shape().size();
    std::array<std::int64_t, kMaxRank> strides = {};
    std::ranges::copy(out.strides(), strides.begin() + (rank - out.shape().size()));
    const Layout full_rank(out.dtype(), request.shape(), {strides.data(), rank}, out.byte_order());
    planned.inputs.remember(in, options);
    TENFOLD_RETURN_IF_ERROR(
        planned.plan(ops::renamed(Op::kSum, kSumToShape), in.dtype(), request, full_rank, options));
    planned.output.remember(out);
    return {};
  });
}

}  // namespace tenfold
