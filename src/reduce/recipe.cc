#include "reduce/recipe.h"

#include <cinttypes>
#include <limits>

#include "engine/checks.h"
#include "reduce/types.h"
#include "runtime/float_mode.h"

namespace tenfold::ops {
namespace {

using cpu::Gate;
using cpu::Reducer;
using exec::PartnerIs;

Reducer reducer_for(const Wanted& wanted, DType working, DType result) {
  const auto& [op, options, in, out, reduced] = wanted;
  const bool mean = op.reducer == Reducer::kMean;
  if (options.ord != NormOrder::kL2) {
    return options.ord == NormOrder::kL1 ? Reducer::kNorm1 : Reducer::kNormInf;
  }
  if (options.truncate) return Reducer::kTruncatedStd;
  if (options.mean != nullptr && is_exact(working) && is_integer(options.mean->dtype())) {
    return op.reducer == Reducer::kVar ? Reducer::kVarAboutInteger : Reducer::kStdAboutInteger;
  }
  if (options.mean != nullptr) {
    return op.reducer == Reducer::kVar ? Reducer::kVarAbout : Reducer::kStdAbout;
  }
  if (options.exact && !is_exact(working)) return mean ? Reducer::kExactMean : Reducer::kExactSum;
  if (options.exact && !mean && !is_exact(result)) return Reducer::kExactIntegerSum;
  if (mean && is_exact(working) && is_integer(result)) return Reducer::kTruncatedMean;
  if (mean && is_long_integer_mean(working, result, reduced)) return Reducer::kLongIntegerMean;
  return op.reducer;
}

// Whether the kernels read a second operand of their own: a given mean, or the other factor.
bool reads_second_operand(const Wanted& wanted, Reducer reducer) {
  return wanted.options.mean != nullptr || reducer == Reducer::kSumProduct ||
         reducer == Reducer::kSumProductConjugatePartner ||
         reducer == Reducer::kSumProductConjugateInput;
}

// A type with no kernels of its own is converted to the next wider one that has some.
const cpu::ReduceKernels* find(const cpu::Kernels& isa, Reducer reducer, Gate gate, DType working) {
  const DType four_bytes = is_half(working) ? DType::kFloat32 : DType::kInt32;
  for (const DType dtype :
       {working, size_of(working) < 4 ? four_bytes : working, widest_of(working)}) {
    if (const cpu::ReduceKernels* kernels = isa.reduce.find(reducer, gate, dtype)) return kernels;
  }
  return nullptr;
}

void screen_input(const cpu::Kernels& isa, double neutral, exec::Recipe& recipe) {
  const DType dtype = recipe.kernels->traits.input;
  if (dtype == DType::kBool) neutral = neutral > 0 ? 1 : 0;
  recipe.screens_input = true;
  isa.pack.convert(DType::kFloat64, reinterpret_cast<const std::byte*>(&neutral), dtype,
                   recipe.neutral.data(), 1);
}

double value_of(Neutral neutral) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (neutral == Neutral::kLowest) return -kInfinity;
  if (neutral == Neutral::kHighest) return kInfinity;
  return neutral == Neutral::kOne ? 1 : 0;
}

// For a reduction whose kernels let every element in, when a mask or NaN must leave some out.
void leave_out(const cpu::Kernels& isa, const Wanted& wanted, Reducer reducer, bool prefers_gate,
               exec::Recipe& recipe) {
  const OpInfo& op = wanted.op;
  const DType input = recipe.kernels->traits.input;
  if (reducer == Reducer::kTruncatedStd)
    return screen_input(isa, value_of(Neutral::kLowest), recipe);
  // With no element to stand in, the kernels have to read the mask, either as it is or as weights.
  if (op.neutral == Neutral::kNone && recipe.partner == PartnerIs::kNone) {
    const auto* gated = find(isa, reducer, Gate::kMask, input);
    recipe.kernels = gated != nullptr ? gated : find(isa, reducer, Gate::kWeights, input);
    recipe.partner = gated != nullptr ? PartnerIs::kMask : PartnerIs::kKept;
    return;
  }
  if (const auto* gated = prefers_gate ? isa.reduce.find(reducer, Gate::kMask, input) : nullptr) {
    recipe.kernels = gated;
    recipe.partner = PartnerIs::kMask;
  } else {
    screen_input(isa, value_of(op.neutral), recipe);
  }
  if (op.gives == Gives::kIndex) {
    recipe.tally = isa.reduce.find(Reducer::kArgMax, Gate::kOpen, DType::kBool);
  } else if (op.gives == Gives::kMean || op.gives == Gives::kVariance ||
             op.needs_an_element(wanted.options)) {
    // Screening turns an inverted mask round first, but a gate reads it as it is.
    const bool counts_zeros = recipe.inverts_mask && !recipe.screens();
    recipe.tally = isa.reduce.find(counts_zeros ? Reducer::kCountZeros : Reducer::kSum, Gate::kOpen,
                                   DType::kBool);
  }
}

// Prefers kernels whose own gate leaves out what must be, and screens the rest. The recipe has no
// kernels if the tables lack them.
void choose_kernels(const cpu::Kernels& isa, const Wanted& wanted, Reducer reducer, DType working,
                    MaskIs mask, exec::Recipe& recipe) {
  const auto& [op, options, in, out, reduced] = wanted;
  const bool masked = options.where != nullptr;
  const bool weighted = options.weights != nullptr;
  const bool skips_nan = op.has(kSkipsNan) && !is_exact(working);
  const bool paired = weighted || reads_second_operand(wanted, reducer);
  recipe.inverts_mask = masked && options.invert_where;
  if (paired) recipe.partner = PartnerIs::kOther;
  if (skips_nan) {
    recipe.kernels =
        find(isa, reducer, weighted ? Gate::kWeightedNumbers : Gate::kNumbers, working);
  }
  if (recipe.kernels != nullptr && !weighted) {
    if (masked) screen_input(isa, std::numeric_limits<double>::quiet_NaN(), recipe);
    return;
  }
  if (recipe.kernels == nullptr) {
    // The screen cannot find NaN among 16-bit floats.
    if (skips_nan && is_half(working)) working = DType::kFloat32;
    recipe.kernels = find(isa, reducer, weighted ? Gate::kWeights : Gate::kOpen, working);
    recipe.screens_nan = skips_nan;
  }
  if (recipe.kernels == nullptr || (!masked && !recipe.screens_nan)) return;
  recipe.screens_partner = paired;
  if (weighted) return;  // a weight of zero leaves its element out
  leave_out(isa, wanted, reducer, mask == MaskIs::kGatedIfPossible && !skips_nan, recipe);
}

Status set_initial(const cpu::Kernels& isa, const Wanted& wanted, const Scalar& initial,
                   DType result, exec::Recipe& recipe) {
  const DType working = recipe.kernels->result;
  // A wrapping total starts from a value of the result's type, whatever its own signedness, and so
  // does an exact one.
  const bool wraps = wanted.op.gives == Gives::kTotal && is_exact(working);
  const DType checked = wraps || (wanted.options.exact && !is_exact(result)) ? result : working;
  exec::Element element;
  TENFOLD_RETURN_IF_ERROR(
      convert_scalar(wanted.op.name, "initial", isa, initial, checked, element.data()));
  const runtime::DefaultFloatMode mode;
  isa.pack.convert(checked, element.data(), working, recipe.initial.data(), 1);
  recipe.has_initial = true;
  return {};
}

Status check_indices(const cpu::Kernels& isa, const Wanted& wanted, exec::Outlet& outlet) {
  const bool narrow = outlet.result == DType::kInt32 || wanted.out.dtype == DType::kInt32;
  if (narrow && wanted.reduced - 1 > std::numeric_limits<std::int32_t>::max()) {
    return fail(StatusCode::kOverflow, wanted.op.name,
                "int32 cannot hold every index into %" PRId64 " elements", wanted.reduced);
  }
  if (!wanted.options.fill_value) return {};
  const DType dtype = narrow ? DType::kInt32 : DType::kInt64;
  exec::Element element;
  TENFOLD_RETURN_IF_ERROR(convert_scalar(wanted.op.name, "fill_value", isa,
                                         *wanted.options.fill_value, dtype, element.data()));
  isa.pack.convert(dtype, element.data(), DType::kInt64, reinterpret_cast<std::byte*>(&outlet.fill),
                   1);
  return {};
}

exec::IfEmpty if_empty(const Wanted& wanted, DType working) {
  const auto& [op, options, in, out, reduced] = wanted;
  const bool skips_nan = op.has(kSkipsNan) && !is_exact(working);
  if (op.gives == Gives::kIndex && (skips_nan || options.where != nullptr)) {
    return options.fill_value ? exec::IfEmpty::kFill : exec::IfEmpty::kFail;
  }
  return op.lacks_initial(options) && !skips_nan ? exec::IfEmpty::kFail : exec::IfEmpty::kFinish;
}

}  // namespace

Status choose_recipe(const cpu::Kernels& isa, const Wanted& wanted, exec::Recipe& recipe,
                     exec::Outlet& outlet, MaskIs mask) {
  const auto& [op, options, in, out, reduced] = wanted;
  const DType result = options.dtype.value_or(out.dtype);
  TENFOLD_RETURN_IF_ERROR(check_types(op, in, result, out.dtype, options));
  const DType working = working_type(op, in, result, reduced, options);
  recipe = {};
  choose_kernels(isa, wanted, reducer_for(wanted, working, result), working, mask, recipe);
  if (recipe.kernels == nullptr) {
    return fail(StatusCode::kUnsupported, op.name, "there are no kernels for %s%s",
                name_of(working), recipe.partner == PartnerIs::kKept ? " that read a mask" : "");
  }
  if (options.initial) {
    TENFOLD_RETURN_IF_ERROR(set_initial(isa, wanted, *options.initial, result, recipe));
  }

  outlet.kernels = recipe.kernels;
  outlet.first_slot = 0;
  outlet.out = out;
  outlet.result = result;
  outlet.accumulate = options.accumulate;
  outlet.needs_freedom = op.has(kSkipsNan) && !is_exact(in);
  outlet.if_empty = if_empty(wanted, working);
  outlet.ddof = options.ddof;
  outlet.fill = 0;
  return op.gives == Gives::kIndex ? check_indices(isa, wanted, outlet) : Status();
}

Status empty_slice(const OpInfo& op) {
  return fail(StatusCode::kEmptySlice, op.name, "%s; give %s for such slices",
              op.has(kSkipsNan) ? "All-NaN slice encountered, or one that where leaves empty"
                                : "where leaves a slice with no element",
              op.gives == Gives::kIndex ? "a fill_value" : "an initial value");
}

}  // namespace tenfold::ops
