#include "ops/reduce_types.h"

#include <array>

#include "core/dtypes.h"
#include "core/errors.h"

namespace tenfold::ops {
namespace {

using cpu::Reducer;

// In the order of Op.
constexpr std::array<OpInfo, 9> kOps = {{
    {"sum", Reducer::kSum, Family::kTotal, true},
    {"prod", Reducer::kProd, Family::kTotal, true},
    {"mean", Reducer::kMean, Family::kMean, false},
    {"min", Reducer::kMin, Family::kExtreme, true},
    {"max", Reducer::kMax, Family::kExtreme, true},
    {"argmin", Reducer::kArgMin, Family::kArg, false},
    {"argmax", Reducer::kArgMax, Family::kArg, false},
    {"sum_squares", Reducer::kSumSquares, Family::kSquares, false},
    {"norm", Reducer::kNorm2, Family::kNorm, false},
}};

// Whether every sum of `count` such integers is below 2^bits in magnitude.
bool sum_fits(DType in, std::int64_t count, std::int64_t bits) {
  return size_of(in) < 8 && count < std::int64_t{1} << (bits - 8 * size_of(in));
}

// The type that elements are converted to before they are reduced.
DType working_type(const OpInfo& op, DType in, DType result, std::int64_t reduced,
                   const ReduceOptions& options) {
  if (op.family == Family::kExtreme && options.initial) {
    // The initial value only has to fit the result.
    const DType both = promote(in, real_of(result));
    return is_exact(result) && !is_exact(both) ? in : both;
  }
  if (op.family == Family::kExtreme || op.family == Family::kArg) return in;
  if (op.family == Family::kNorm && is_exact(in)) return DType::kFloat64;

  // As in NumPy, asking for a lower kind of result converts the elements, not the total.
  if (options.dtype == DType::kBool) return DType::kBool;
  if (options.dtype && is_integer(result) && !is_exact(in))
    return result == DType::kUInt64 ? result : DType::kInt64;

  if (is_complex(result) && !is_complex(in) && (options.initial || op.reducer == Reducer::kProd)) {
    return DType::kComplex128;
  }
  // Someone who asks for float64 expects more than the float32 lanes of a 16-bit sum.
  if (is_half(in)) return real_of(result) == DType::kFloat64 ? DType::kFloat32 : in;
  if (!is_exact(in)) return in;

  if (op.family == Family::kMean) return sum_fits(in, reduced, 51) ? in : widest_of(in);
  // A floating result must not wrap.
  const bool cannot_wrap =
      op.reducer == Reducer::kSum && !options.initial && sum_fits(in, reduced, 63);
  return is_exact(result) || cannot_wrap ? in : DType::kFloat64;
}

Reducer reducer_for(const OpInfo& op, DType working, DType result, NormOrder ord) {
  if (op.family == Family::kNorm && ord != NormOrder::kL2) {
    return ord == NormOrder::kL1 ? Reducer::kNorm1 : Reducer::kNormInf;
  }
  if (op.reducer == Reducer::kMean && is_exact(working) && is_integer(result))
    return Reducer::kTruncatedMean;
  return op.reducer;
}

}  // namespace

const OpInfo* info_of(Op op) {
  const auto index = static_cast<std::size_t>(op);
  return index < kOps.size() ? &kOps[index] : nullptr;
}

DType default_result(Family family, DType in) {
  switch (family) {
    case Family::kTotal: return is_exact(in) ? widest_of(in) : in;
    case Family::kSquares: return is_exact(in) ? widest_of(in) : real_of(in);
    case Family::kMean: return is_exact(in) ? DType::kFloat64 : in;
    case Family::kNorm: return is_exact(in) ? DType::kFloat64 : real_of(in);
    case Family::kExtreme: return in;
    default: return DType::kInt64;
  }
}

Status check_types(const OpInfo& op, DType in, DType result, DType out) {
  const auto refuse = [&](const char* format, DType dtype) {
    return fail(StatusCode::kInvalidType, op.name, format, name_of(dtype));
  };
  if (is_complex(in) && (op.family == Family::kExtreme || op.family == Family::kArg)) {
    return refuse("%s values have no order", in);
  }
  for (const DType target : {result, out}) {
    if (kind_of(target) == Kind::kOpaque)
      return refuse("the result cannot have the type %s", target);
    if (op.family == Family::kArg && target != DType::kInt32 && target != DType::kInt64) {
      return refuse("indices are int32 or int64, not %s", target);
    }
    if (op.family == Family::kNorm && is_exact(target)) {
      return refuse("the result needs a floating type, not %s", target);
    }
    if (is_complex(in) && is_exact(target))
      return refuse("complex input cannot give a result of type %s", target);
    if ((is_complex(default_result(op.family, in)) || is_complex(result)) && !is_complex(target)) {
      return refuse("the result is complex, which %s cannot hold", target);
    }
  }
  return {};
}

const cpu::ReduceKernels& choose_kernels(const cpu::Kernels& isa, const OpInfo& op, DType in,
                                         DType result, std::int64_t reduced,
                                         const ReduceOptions& options) {
  const DType working = working_type(op, in, result, reduced, options);
  const Reducer reducer = reducer_for(op, working, result, options.ord);
  const cpu::ReduceKernels* kernels = isa.reduce(reducer, working);
  // Rarer pairs have no kernels of their own; every reduction has them for these wider types.
  return kernels != nullptr
             ? *kernels
             : *isa.reduce(reducer, is_half(working) ? DType::kFloat32 : widest_of(working));
}

}  // namespace tenfold::ops
