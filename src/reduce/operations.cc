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
  for (OpInfo& row : rows) {
    if (row.gives == kIndex) row.properties |= kLastAndFill;
    if (is_variance(row.reducer)) row.properties |= kGivenMean;
  }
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

// Resets the options that none of `properties` is for. Returns the name of the first that was
// given.
const char* drop_strays(unsigned properties, ReduceOptions& options) {
  const char* first = nullptr;
  const auto needs = [&](Property property, const char* name, auto& option, auto unset) {
    if ((properties & property) != 0 || option == unset) return;
    option = unset;
    if (first == nullptr) first = name;
  };
  needs(kInitial, "initial", options.initial, std::nullopt);
  needs(kExact, "exact", options.exact, false);
  needs(kWeights, "weights", options.weights, nullptr);
  needs(kOrd, "ord", options.ord, NormOrder::kL2);
  needs(kLastAndFill, "last", options.last, false);
  needs(kLastAndFill, "fill_value", options.fill_value, std::nullopt);
  needs(kDdof, "ddof", options.ddof, 0.0);
  needs(kGivenMean, "mean", options.mean, nullptr);
  return first;
}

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
  const auto truncates = [](Op op) { return info_of(op)->reducer == Reducer::kStd; };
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
  drop_strays(op.properties, own);
  if (!op.computes_a_number()) own.dtype.reset();
  if (op.reducer != Reducer::kStd) own.truncate = false;
  return own;
}

Status check_options(const char* name, std::span<const Op> ops, const ReduceOptions& options) {
  unsigned properties = 0;
  for (const Op op : ops) {
    const OpInfo* info = info_of(op);
    if (info == nullptr) {
      return fail(StatusCode::kInvalidArgument, name, "%d is not an operation",
                  static_cast<int>(op));
    }
    properties |= info->properties;
  }
  ReduceOptions taken = options;
  const char* const stray = drop_strays(properties, taken);
  if (stray == nullptr) return check_values(name, ops, options);
  // A function that is told its operation by name says which it was.
  const char* op =
      ops.size() == 1 && std::string_view(name) != name_of(ops[0]) ? name_of(ops[0]) : "";
  return fail(StatusCode::kInvalidArgument, name, "the option '%s' does not apply%s%s", stray,
              *op != 0 ? " to " : "", op);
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
  const auto takes_dtype = [](Op op) { return info_of(op)->computes_a_number(); };
  if (!options.dtype || std::ranges::any_of(ops, takes_dtype)) return {};
  return fail(StatusCode::kInvalidArgument, name, "the option 'dtype' does not apply");
}

}  // namespace ops

const char* name_of(Op op) noexcept {
  const ops::OpInfo* info = ops::info_of(op);
  return info != nullptr ? info->name : nullptr;
}

}  // namespace tenfold
