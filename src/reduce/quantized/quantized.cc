#include "tenfold/quantized.h"

#include <cinttypes>
#include <cmath>

#include "numerics/requantization.h"
#include "reduce/single.h"
#include "runtime/float_mode.h"

namespace tenfold {
namespace {

using cpu::Reducer;

constexpr const char* kName = "quantized.reduce";

// In the order of Op.
constexpr std::array kReducers = {Reducer::kQuantizedSum, Reducer::kQuantizedProd,
                                  Reducer::kQuantizedSum, Reducer::kQuantizedMin,
                                  Reducer::kQuantizedMax, Reducer::kArgMin,
                                  Reducer::kArgMax,       Reducer::kQuantizedSumSquares};

bool gives_indices(Op op) { return op == Op::kArgMin || op == Op::kArgMax; }
bool is_extreme(Op op) { return op == Op::kMin || op == Op::kMax; }
int lowest_code(DType dtype) { return dtype == DType::kInt8 ? -128 : 0; }

Status check_codes(const char* role, const Layout& layout) {
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, role, layout));
  if (layout.dtype() == DType::kInt8 || layout.dtype() == DType::kUInt8) return {};
  return fail(StatusCode::kInvalidType, kName, "%s must hold int8 or uint8 codes, not %s", role,
              name_of(layout.dtype()));
}

Status check_parameters(const char* prefix, Quantization given, DType dtype) {
  if (!(given.scale > 0) || std::isinf(given.scale)) {
    return fail(StatusCode::kInvalidArgument, kName, "%sscale must be positive and finite, not %g",
                prefix, given.scale);
  }
  const int lowest = lowest_code(dtype);
  if (given.zero_point >= lowest && given.zero_point <= lowest + 255) return {};
  return fail(StatusCode::kInvalidArgument, kName,
              "%szero_point is %" PRId32 ", but %s codes run from %d to %d", prefix,
              given.zero_point, name_of(dtype), lowest, lowest + 255);
}

Status parse(Op op, const Layout& in, const Axes& axes, const QuantizedOptions& options,
             ops::ReduceRequest& request) {
  const ReduceOptions plain = {.keepdims = options.keepdims, .last = options.last};
  TENFOLD_RETURN_IF_ERROR(ops::check_options(kName, {&op, 1}, plain));
  if (static_cast<std::size_t>(op) >= kReducers.size()) {
    return fail(StatusCode::kInvalidArgument, kName,
                "the operation must be sum, mean, prod, sum_squares, min, max, argmin or argmax, "
                "not %s",
                name_of(op));
  }
  TENFOLD_RETURN_IF_ERROR(check_codes("the input", in));
  TENFOLD_RETURN_IF_ERROR(request.parse(kName, in, axes, plain));
  if (request.reduced == 0 && (op == Op::kMean || is_extreme(op) || gives_indices(op))) {
    return fail(StatusCode::kInvalidArgument, kName,
                "cannot take the %s of an empty axis of shape %s", name_of(op),
                TupleText(in.shape()).c_str());
  }
  if (request.reduced < numerics::kTooManyCodes) return {};
  return fail(StatusCode::kOverflow, kName, "%" PRId64 " codes are too many for one result",
              request.reduced);
}

numerics::Requantization requantization_for(Op op, std::int64_t count, Quantization from,
                                            Quantization to, DType out) {
  numerics::Requantization result = {};
  result.zero_point = from.zero_point;
  result.out_zero_point = to.zero_point;
  result.fewest_steps = lowest_code(out) - to.zero_point;
  result.most_steps = result.fewest_steps + 255;
  if (op == Op::kProd) {
    numerics::scale_products(from.scale, count, to.scale, result);
  } else if (op == Op::kSumSquares) {
    numerics::scale_totals(from.scale, 2, to.scale, 1, count * 255 * 255, result);
  } else {
    const std::int64_t terms = is_extreme(op) ? 1 : count;
    result.offset = terms * from.zero_point;
    numerics::scale_totals(from.scale, 1, to.scale, op == Op::kMean ? count : 1, terms * 255,
                           result);
  }
  return result;
}

Status fill_plan(Op op, const Layout& in, Quantization from, const Layout& out, const Axes& axes,
                 const QuantizedOptions& options, ops::SingleReduction& planned) {
  ops::ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(op, in, axes, options, request));
  TENFOLD_RETURN_IF_ERROR(check_parameters("", from, in.dtype()));
  // To the rest of the family, a result that is a code is a total, or an extreme, of type uint8.
  ops::OpInfo info = ops::renamed(gives_indices(op) || is_extreme(op) ? op : Op::kSum, kName);
  planned.inputs.remember(in, {});
  if (gives_indices(op)) return planned.plan(info, in.dtype(), request, out, {});

  const Quantization to = {options.out_scale.value_or(from.scale),
                           options.out_zero_point.value_or(from.zero_point)};
  TENFOLD_RETURN_IF_ERROR(check_codes("the output", out));
  TENFOLD_RETURN_IF_ERROR(check_parameters("out_", to, out.dtype()));
  if (is_extreme(op) && to.scale == from.scale && to.zero_point == from.zero_point &&
      out.dtype() == in.dtype()) {
    return planned.plan(info, in.dtype(), request, out, {});  // the codes keep their meaning
  }
  info.reducer = kReducers[static_cast<std::size_t>(op)];
  planned.requantization = requantization_for(op, request.reduced, from, to, out.dtype());
  const Layout bytes(DType::kUInt8, out.shape(), out.strides());
  TENFOLD_RETURN_IF_ERROR(planned.plan(info, in.dtype(), request, bytes, {}));
  planned.output.remember(out);
  return {};
}

}  // namespace

Result<Layout> quantized_reduce_result(Op op, const Layout& in, const Axes& axes,
                                       const QuantizedOptions& options) noexcept {
  ops::ReduceRequest request;
  TENFOLD_RETURN_IF_ERROR(parse(op, in, axes, options, request));
  const Layout result(gives_indices(op) ? DType::kInt64 : in.dtype(), request.shape());
  TENFOLD_RETURN_IF_ERROR(ops::check_layout(kName, "the result", result));
  return result;
}

Result<ReducePlan> plan_quantized_reduce(Op op, const Layout& in, Quantization quantization,
                                         const Layout& out, const Axes& axes,
                                         const QuantizedOptions& options) noexcept {
  const runtime::DefaultFloatMode mode;
  return ops::make_plan<ReducePlan, ops::SingleReduction>([&](ops::SingleReduction& planned) {
    return fill_plan(op, in, quantization, out, axes, options, planned);
  });
}

}  // namespace tenfold
