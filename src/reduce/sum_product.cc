#include "tenfold/sum_product.h"

#include "core/arithmetic.h"
#include "core/broadcast.h"
#include "reduce/single.h"

namespace tenfold {
namespace {

using cpu::Reducer;
using ops::ReduceRequest;

constexpr const char* kName = "sum_product";

struct PlannedSumProduct : ops::SingleReduction {
  Status run(const SumProductArgs& args, std::span<std::byte> workspace,
             const Executor& executor) const {
    // The partner takes the place of a reduction's weights.
    return SingleReduction::run({.in = swapped ? args.b : args.a,
                                 .out = args.out,
                                 .where = args.where,
                                 .weights = swapped ? args.a : args.b},
                                workspace, executor);
  }

  bool swapped;  // `b` is the input and `a` its partner
};

ReduceOptions as_reduce_options(const SumProductOptions& options) {
  return {.keepdims = options.keepdims,
          .accumulate = options.accumulate,
          .dtype = options.dtype,
          .where = options.where,
          .invert_where = options.invert_where};
}

Status parse(const Layout& a, const Layout& b, const Axes& axes, const ReduceOptions& options,
             ReduceRequest& request) {
  TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, "the first input", a));
  TENFOLD_RETURN_IF_ERROR(ops::check_numeric(kName, "the second input", b));
  BroadcastShape both;
  TENFOLD_RETURN_IF_ERROR(ops::check_broadcast(kName, a.shape(), b.shape(), both));
  // A lower kind of dtype converts elements, which here would be the factors and not the products.
  const DType promoted = promote(a.dtype(), b.dtype());
  if (options.dtype == DType::kBool ||
      (options.dtype && is_exact(*options.dtype) && !is_exact(promoted))) {
    return fail(StatusCode::kInvalidType, kName, "products of %s cannot be summed as %s",
                name_of(promoted), name_of(*options.dtype));
  }
  TENFOLD_RETURN_IF_ERROR(request.parse(kName, Layout(DType::kBool, both.shape()), axes, options));
  request.set_operand(plan::kInput, a);
  request.set_operand(plan::kOther, b);
  return {};
}

// Only a partner can repeat along a vector, so the input must move along the innermost axis.
bool is_better_swapped(const plan::ReduceOperands& operands) {
  std::int64_t least = 0;
  bool swapped = false;
  for (std::size_t axis = 0; axis < operands.rank; ++axis) {
    const auto elements = [&](std::size_t k) {
      return ceil_div(std::abs(operands.strides[axis][k]), size_of(operands.encoding[k].dtype));
    };
    const std::int64_t place = std::max(elements(plan::kInput), elements(plan::kOther));
    if (place == 0 || (least != 0 && place > least)) continue;
    least = place;
    swapped = elements(plan::kInput) == 0;
  }
  return swapped;
}

Status fill_plan(const Layout& a, const Layout& b, const Layout& out, const Axes& axes,
                 const SumProductOptions& given, PlannedSumProduct& planned) {
  const ReduceOptions options = as_reduce_options(given);
  ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(a, b, axes, options, request));
  const bool swapped = planned.swapped = is_better_swapped(request.operands);
  request.set_operand(plan::kInput, swapped ? b : a);
  request.set_operand(plan::kOther, swapped ? a : b);

  planned.inputs.remember(a, options);
  planned.inputs.remember(swapped ? plan::kOther : plan::kInput, "the first input", &a);
  planned.inputs.remember(swapped ? plan::kInput : plan::kOther, "the second input", &b);
  ops::OpInfo op = ops::renamed(Op::kSum, kName);
  op.reducer = Reducer::kSumProduct;
  if (given.conjugate && is_complex(b.dtype()))
    op.reducer =
        swapped ? Reducer::kSumProductConjugateInput : Reducer::kSumProductConjugatePartner;
  return planned.plan(op, promote(a.dtype(), b.dtype()), request, out, options);
}

}  // namespace

Result<Layout> sum_product_result(const Layout& a, const Layout& b, const Axes& axes,
                                  const SumProductOptions& options) noexcept {
  const ReduceOptions reducing = as_reduce_options(options);
  ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(a, b, axes, reducing, request));
  return request.result(ops::renamed(Op::kSum, kName), promote(a.dtype(), b.dtype()), reducing);
}

Result<SumProductPlan> plan_sum_product(const Layout& a, const Layout& b, const Layout& out,
                                        const Axes& axes,
                                        const SumProductOptions& options) noexcept {
  return ops::make_plan<SumProductPlan, PlannedSumProduct>(
      [&](PlannedSumProduct& planned) { return fill_plan(a, b, out, axes, options, planned); });
}

}  // namespace tenfold
