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
using enum Gives;
using enum Neutral;

// In the order of Op. A number that leaves a gap in the list does not compile.
constexpr auto kOps = [] {
  std::array<OpInfo, kEveryOp.size()> rows = {};
#define TENFOLD_ROW(number, c_name, cpp_name, helper, gives, neutral, properties) \
  rows.at(number) = {#helper, Reducer::cpp_name, gives, neutral, properties};
#define TENFOLD_NAN_ROW(number, c_name, cpp_name, helper, plain)  \
  rows.at(number) = rows.at(static_cast<std::size_t>(Op::plain)); \
  rows.at(number).name = #helper;                                 \
  rows.at(number).properties |= kSkipsNan;
  TENFOLD_REDUCTIONS(TENFOLD_ROW, TENFOLD_NAN_ROW)
#undef TENFOLD_ROW
#undef TENFOLD_NAN_ROW
  rows[static_cast<std::size_t>(Op::kStd)].name = "std";  // which no C++ function can be called
  return rows;
}();
static_assert(std::ranges::all_of(kOps, &OpInfo::name), "two reductions have the same number");

// What the code that reads the list takes for granted.
constexpr bool is_supported(const OpInfo& op) {
  const bool chooses = op.has(kInitial) && (op.neutral == kLowest || op.neutral == kHighest);
  const bool subtracts = op.has(kSubtracts) && !op.has(kInitial) && op.neutral == kNone;
  return (op.gives == kExtreme ? chooses || subtracts : !op.has(kSubtracts)) &&
         (!op.has(kExact) || op.reducer == Reducer::kSum || op.reducer == Reducer::kMean) &&
         (!op.has(kOrd) || op.reducer == Reducer::kNorm);
}
static_assert(std::ranges::all_of(kOps, is_supported), "a row breaks a rule of reduction_list.h");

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
  if (!op.has(kInitial)) own.initial.reset();
  if (!op.has(kExact)) own.exact = false;
  if (!op.has(kWeights)) own.weights = nullptr;
  if (!op.has(kOrd)) own.ord = NormOrder::kL2;
  if (!op.computes_a_number()) own.dtype.reset();
  if (op.reducer != Reducer::kStd) own.truncate = false;
  if (op.gives != kIndex) {
    own.last = false;
    own.fill_value.reset();
  }
  if (op.gives != kVariance) {
    own.ddof = 0;
    own.mean = nullptr;
  }
  return own;
}

Status check_options(const char* name, std::span<const Op> ops, const ReduceOptions& options) {
  unsigned properties = 0;
  bool has_index = false;
  bool has_variance = false;
  for (const Op op : ops) {
    const OpInfo* info = info_of(op);
    if (info == nullptr) {
      return fail(StatusCode::kInvalidArgument, name, "%d is not an operation",
                  static_cast<int>(op));
    }
    properties |= info->properties;
    has_index = has_index || info->gives == kIndex;
    has_variance = has_variance || info->gives == kVariance;
  }
  const std::array<std::pair<bool, const char*>, 8> strays = {{
      {options.initial && (properties & kInitial) == 0, "initial"},
      {options.exact && (properties & kExact) == 0, "exact"},
      {options.weights != nullptr && (properties & kWeights) == 0, "weights"},
      {options.ord != NormOrder::kL2 && (properties & kOrd) == 0, "ord"},
      {options.last && !has_index, "last"},
      {options.fill_value && !has_index, "fill_value"},
      {options.ddof != 0 && !has_variance, "ddof"},
      {options.mean != nullptr && !has_variance, "mean"},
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
