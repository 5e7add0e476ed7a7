#include "reduce/operations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "core/dtypes.h"
#include "core/errors.h"
#include "tenfold/stats.h"

namespace tenfold {
namespace ops {
namespace {

using cpu::Reducer;
using enum Family;
using enum Neutral;

constexpr bool kSkipsNan = true;

// In the order of Op.
constexpr std::array<OpInfo, 25> kOps = {{
    {"sum", Reducer::kSum, kTotal, kZero, kTakesInitial | kTakesExact},
    {"prod", Reducer::kProd, kTotal, kOne, kTakesInitial},
    {"mean", Reducer::kMean, kMean, kZero, kTakesExact | kTakesWeights},
    {"min", Reducer::kMin, kExtreme, kHighest, kTakesInitial},
    {"max", Reducer::kMax, kExtreme, kLowest, kTakesInitial},
    {"argmin", Reducer::kArgMin, kArg, kHighest, kTakesNothing},
    {"argmax", Reducer::kArgMax, kArg, kLowest, kTakesNothing},
    {"sum_squares", Reducer::kSumSquares, kSquares, kZero, kTakesNothing},
    {"norm", Reducer::kNorm2, kNorm, kZero, kTakesNothing},
    {"var", Reducer::kVar, kSpread, kNone, kTakesWeights},
    {"std", Reducer::kStd, kSpread, kNone, kTakesWeights},
    {"logsumexp", Reducer::kLogSumExp, kSoftMax, kLowest, kTakesNothing},
    {"any", Reducer::kAny, kTruth, kZero, kTakesNothing},
    {"all", Reducer::kAll, kTruth, kOne, kTakesNothing},
    {"count_nonzero", Reducer::kCountNonzero, kCount, kZero, kTakesNothing},
    {"nancount", Reducer::kCount, kCount, kNone, kTakesNothing, kSkipsNan},
    {"nansum", Reducer::kSum, kTotal, kZero, kTakesInitial | kTakesExact, kSkipsNan},
    {"nanprod", Reducer::kProd, kTotal, kOne, kTakesInitial, kSkipsNan},
    {"nanmean", Reducer::kMean, kMean, kZero, kTakesExact | kTakesWeights, kSkipsNan},
    {"nanmin", Reducer::kMin, kExtreme, kHighest, kTakesInitial, kSkipsNan},
    {"nanmax", Reducer::kMax, kExtreme, kLowest, kTakesInitial, kSkipsNan},
    {"nanargmin", Reducer::kArgMin, kArg, kHighest, kTakesNothing, kSkipsNan},
    {"nanargmax", Reducer::kArgMax, kArg, kLowest, kTakesNothing, kSkipsNan},
    {"nanvar", Reducer::kVar, kSpread, kNone, kTakesWeights, kSkipsNan},
    {"nanstd", Reducer::kStd, kSpread, kNone, kTakesWeights, kSkipsNan},
}};

Status check_values(const char* name, std::span<const Op> ops, const ReduceOptions& options) {
  const auto refuse = [&](const char* text) {
    return fail(StatusCode::kInvalidArgument, name, "%s", text);
  };
  if (options.ord < NormOrder::kL1 || options.ord > NormOrder::kInf) {
    return fail(StatusCode::kInvalidArgument, name, "%d is not an order",
                static_cast<int>(options.ord));
  }
  if (std::isnan(options.ddof)) return refuse("ddof is NaN");
  if (options.fill_value && !is_integer(options.fill_value->dtype())) {
    return fail(StatusCode::kInvalidType, name, "fill_value must be an integer, not a %s",
                name_of(options.fill_value->dtype()));
  }
  if (options.counts != nullptr &&
      (ops[0] != Op::kMean || options.where == nullptr || options.weights != nullptr)) {
    return refuse("counts are for a mean with where and no weights");
  }
  const auto truncates = [&](Op op) { return options_for(*info_of(op), options).truncate; };
  if (options.truncate && (std::ranges::none_of(ops, truncates) || options.weights != nullptr ||
                           options.mean != nullptr)) {
    return fail(StatusCode::kInvalidType, name,
                "only std and nanstd can be truncated, with neither weights nor a given mean");
  }
  if (options.weights == nullptr) return {};
  for (const Op op : ops) {
    const ReduceOptions own = options_for(*info_of(op), options);
    if (own.weights == nullptr) continue;
    if (own.exact) return refuse("an exact result cannot have weights");
    if (own.mean != nullptr) return refuse("a given mean cannot be combined with weights");
  }
  return {};
}

}  // namespace

const OpInfo* info_of(Op op) {
  const auto index = static_cast<std::size_t>(op);
  return index < kOps.size() ? &kOps[index] : nullptr;
}

ReduceOptions options_for(const OpInfo& op, const ReduceOptions& options) {
  ReduceOptions own = options;
  if ((op.takes & kTakesInitial) == 0) own.initial.reset();
  if ((op.takes & kTakesExact) == 0) own.exact = false;
  if ((op.takes & kTakesWeights) == 0) own.weights = nullptr;
  if (!computes_a_number(op.family)) own.dtype.reset();
  if (op.reducer != Reducer::kStd) own.truncate = false;
  if (op.family != kNorm) own.ord = NormOrder::kL2;
  if (op.family != kArg) {
    own.last = false;
    own.fill_value.reset();
  }
  if (op.family != kSpread) {
    own.ddof = 0;
    own.mean = nullptr;
  }
  return own;
}

Status check_options(const char* name, std::span<const Op> ops, const ReduceOptions& options) {
  unsigned takes = 0;
  unsigned families = 0;
  for (const Op op : ops) {
    const OpInfo* info = info_of(op);
    if (info == nullptr) {
      return fail(StatusCode::kInvalidArgument, name, "%d is not an operation",
                  static_cast<int>(op));
    }
    takes |= info->takes;
    families |= 1U << static_cast<unsigned>(info->family);
  }
  const auto lacks = [&](Family family) {
    return (families >> static_cast<unsigned>(family) & 1U) == 0;
  };
  const std::array<std::pair<bool, const char*>, 8> strays = {{
      {options.initial && (takes & kTakesInitial) == 0, "initial"},
      {options.exact && (takes & kTakesExact) == 0, "exact"},
      {options.weights != nullptr && (takes & kTakesWeights) == 0, "weights"},
      {options.ord != NormOrder::kL2 && lacks(kNorm), "ord"},
      {options.last && lacks(kArg), "last"},
      {options.fill_value && lacks(kArg), "fill_value"},
      {options.ddof != 0 && lacks(kSpread), "ddof"},
      {options.mean != nullptr && lacks(kSpread), "mean"},
  }};
  for (const auto& [stray, option] : strays) {
    if (!stray) continue;
    // A function that is told its operation by name says which it was.
    const char* op =
        ops.size() == 1 && std::string_view(name) != name_of(ops[0]) ? name_of(ops[0]) : "";
    return fail(StatusCode::kInvalidArgument, name, "the option '%s' does not apply%s%s", option,
                *op != 0 ? " to " : "", op);
  }
  return check_values(name, ops, options);
}

Status check_shared_options(const char* name, std::span<const Op> ops,
                            const ReduceOptions& options) {
  if (ops.empty() || ops.size() > kMaxStats) {
    return fail(StatusCode::kInvalidArgument, name, "it takes 1 to %zu operations, not %zu",
                kMaxStats, ops.size());
  }
  if (options.counts != nullptr)
    return fail(StatusCode::kInvalidArgument, name, "the option 'counts' does not apply");
  TENFOLD_RETURN_IF_ERROR(check_options(name, ops, options));
  const auto takes_dtype = [&](Op op) {
    return options_for(*info_of(op), options).dtype.has_value();
  };
  if (!options.dtype || std::ranges::any_of(ops, takes_dtype)) return {};
  return fail(StatusCode::kInvalidArgument, name, "the option 'dtype' does not apply");
}

}  // namespace ops

const char* name_of(Op op) noexcept {
  const ops::OpInfo* info = ops::info_of(op);
  return info != nullptr ? info->name : nullptr;
}

}  // namespace tenfold
