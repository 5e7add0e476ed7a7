#include "reduce/types.h"

#include "core/dtypes.h"
#include "core/errors.h"
#include "engine/checks.h"
#include "numerics/exact_quotient.h"

namespace tenfold::ops {
namespace {

using cpu::Reducer;

// Whether every sum of `count` such integers is below 2^bits in magnitude.
bool sum_fits(DType in, std::int64_t count, std::int64_t bits) {
  return size_of(in) < 8 && count < std::int64_t{1} << (bits - 8 * size_of(in));
}

DType default_result(Gives gives, DType in) {
  switch (gives) {
    case Gives::kTotal: return is_exact(in) ? widest_of(in) : in;
    case Gives::kSquares: return is_exact(in) ? widest_of(in) : real_of(in);
    case Gives::kMean: return is_exact(in) ? DType::kFloat64 : in;
    case Gives::kNorm:
    case Gives::kVariance:
    case Gives::kLogarithm: return is_exact(in) ? DType::kFloat64 : real_of(in);
    case Gives::kExtreme: return in;
    case Gives::kTruth: return DType::kBool;
    default: return DType::kInt64;
  }
}

// For sums, means, products and norms.
DType accumulated_type(const OpInfo& op, DType in, DType result, std::int64_t reduced,
                       const ReduceOptions& options) {
  if (is_exact(in) && (op.gives == Gives::kNorm || options.weights != nullptr)) {
    return DType::kFloat64;
  }
  if (options.weights != nullptr) return in;

  // As in NumPy, asking for a lower kind of result converts the elements, not the total.
  if (options.dtype == DType::kBool) return DType::kBool;
  if (options.dtype && is_integer(result) && !is_exact(in))
    return result == DType::kUInt64 ? result : DType::kInt64;

  if (is_complex(result) && !is_complex(in) && (options.initial || op.reducer == Reducer::kProd)) {
    return DType::kComplex128;
  }
  // An exact float32 sum has no room for every float64.
  if (options.exact && options.initial && !is_exact(in) && real_of(result) != DType::kFloat32)
    return widest_of(in);
  // Someone who asks for float64 expects more than the float32 lanes of a 16-bit sum.
  if (is_half(in)) return real_of(result) == DType::kFloat64 ? DType::kFloat32 : in;
  if (!is_exact(in)) return in;

  if (op.gives == Gives::kMean) return sum_fits(in, reduced, 63) ? in : widest_of(in);
  if (is_exact(result)) return in;
  // A floating result must not wrap.
  if (op.reducer != Reducer::kSum || options.initial) return DType::kFloat64;
  if (options.exact) return widest_of(in);
  return sum_fits(in, reduced, 63) ? in : DType::kFloat64;
}

}  // namespace

DType result_type(const OpInfo& op, DType in, const ReduceOptions& options) {
  if (options.truncate) return DType::kInt64;
  return options.dtype.value_or(default_result(op.gives, in));
}

Status check_types(const OpInfo& op, DType in, DType result, DType out,
                   const ReduceOptions& options) {
  const auto refuse = [&](const char* format, DType dtype) {
    return fail(StatusCode::kInvalidType, op.name, format, name_of(dtype));
  };
  if (options.truncate) {
    const bool fits = in == DType::kInt64 && result == in && out == in;
    return fits ? Status()
                : refuse("a truncated result needs int64 in and out, not %s",
                         in != DType::kInt64 ? in : out);
  }
  const Gives gives = op.gives;
  const bool orders =
      gives == Gives::kExtreme || gives == Gives::kIndex || gives == Gives::kLogarithm;
  if (is_complex(in) && orders) return refuse("%s values have no order", in);
  if (in == DType::kBool && op.has(kSubtracts))
    return refuse("%s values cannot be subtracted; convert them to integers", in);
  const bool floats =
      gives == Gives::kNorm || gives == Gives::kVariance || gives == Gives::kLogarithm;
  const bool counts = gives == Gives::kCount || gives == Gives::kTruth;
  for (const DType target : {result, out}) {
    if (kind_of(target) == Kind::kOpaque)
      return refuse("the result cannot have the type %s", target);
    if (gives == Gives::kIndex && target != DType::kInt32 && target != DType::kInt64) {
      return refuse("indices are int32 or int64, not %s", target);
    }
    if (floats && is_exact(target))
      return refuse("the result needs a floating type, not %s", target);
    if (is_complex(in) && is_exact(target) && !counts)
      return refuse("complex input cannot give a result of type %s", target);
    if ((is_complex(default_result(gives, in)) || is_complex(result)) && !is_complex(target)) {
      return refuse("the result is complex, which %s cannot hold", target);
    }
  }
  // Such a dtype converts the elements first, and only an integer sum may take NaN for 0.
  if (op.has(kSkipsNan) && op.computes_a_number() && options.dtype && is_exact(result) &&
      !is_exact(in) && (op.reducer != Reducer::kSum || result == DType::kBool)) {
    return refuse("NaN cannot be told apart in %s; use a floating dtype", result);
  }
  if (op.has(kSkipsNan) && gives == Gives::kMean && !is_exact(in) && is_exact(out)) {
    return refuse("the mean of a slice of NaN is NaN, which %s cannot hold", out);
  }
  if (options.exact && options.initial && is_integer(in) && size_of(in) == 8 && !is_exact(result)) {
    return refuse("an exact floating sum of %s takes no initial value", in);
  }
  return {};
}

Result<Layout> result_layout(const OpInfo& op, DType in, const ReduceOptions& options, Dims shape) {
  const DType dtype = result_type(op, in, options);
  TENFOLD_RETURN_IF_ERROR(check_types(op, in, dtype, dtype, options));
  const Layout result(dtype, shape);
  TENFOLD_RETURN_IF_ERROR(check_layout(op.name, "the result", result));
  return result;
}

bool is_long_integer_mean(DType working, DType result, std::int64_t reduced) {
  if (!is_exact(working) || size_of(working) == 8) return false;
  const bool narrows = !is_exact(result) && real_of(result) != DType::kFloat64;
  return !sum_fits(working, reduced, 51) || !numerics::divides_plainly(reduced, narrows);
}

DType working_type(const OpInfo& op, DType in, DType result, std::int64_t reduced,
                   const ReduceOptions& options) {
  switch (op.gives) {
    case Gives::kExtreme: {
      if (!options.initial && !op.has(kSubtracts)) return in;
      // An initial value or a difference only has to fit the result.
      const DType both = promote(in, real_of(result));
      return is_exact(result) && !is_exact(both) ? in : both;
    }
    case Gives::kIndex:
    case Gives::kTruth: return in;
    case Gives::kCount:
      return op.reducer == Reducer::kNanCount && is_exact(in) ? DType::kFloat32 : in;
    case Gives::kVariance:
    case Gives::kLogarithm: {
      if (is_complex(in) || (options.mean != nullptr && is_complex(options.mean->dtype()))) {
        return DType::kComplex128;
      }
      if (op.gives == Gives::kVariance && is_integer(in) && size_of(in) == 8) return in;
      const bool narrow = !is_exact(in) && in != DType::kFloat64 && options.mean == nullptr &&
                          real_of(result) != DType::kFloat64;
      return narrow ? in : DType::kFloat64;
    }
    default: return accumulated_type(op, in, result, reduced, options);
  }
}

}  // namespace tenfold::ops
