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

// Rarer types have no kernels of their own, and are converted to a wider one.
const cpu::ReduceKernels* find(const cpu::Kernels& isa, Reducer reducer, Gate gate, DType working) {
  const cpu::ReduceKernels* own = isa.reduce.find(reducer, gate, working);
  return own != nullptr ? own
                        : isa.reduce.find(reducer, gate,
                                          is_half(working) ? DType::kFloat32 : widest_of(working));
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

// Prefers kernels whose own gate leaves out what must be, and screens the rest.
void choose_kernels(const cpu::Kernels& isa, const Wanted& wanted, Reducer reducer, DType working,
                    MaskIs mask, exec::Recipe& recipe) {
  const auto& [op, options, in, out, reduced] = wanted;
  const bool masked = options.where != nullptr;
  const bool weighted = options.weights != nullptr;
  const bool skips_nan = op.skips_nan && !is_exact(working);
  recipe.inverts_mask = masked && options.invert_where;
  if (weighted) recipe.partner = PartnerIs::kOther;
  if (skips_nan) {
    recipe.kernels =
        find(isa, reducer, weighted ? Gate::kWeightedNumbers : Gate::kNumbers, working);
  }
  if (recipe.kernels != nullptr && !weighted) {
    if (masked) screen_input(isa, std::numeric_limits<double>::quiet_NaN(), recipe);
    return;
  }
  if (recipe.kernels == nullptr) {
    recipe.kernels = find(isa, reducer, weighted ? Gate::kWeights : Gate::kOpen, working);
    recipe.screens_nan = skips_nan;
  }
  const bool paired = cpu::takes_partner(reducer);
  if (paired) recipe.partner = PartnerIs::kOther;
  if (!masked && !recipe.screens_nan) return;

  const DType input = recipe.kernels->traits.input;
  recipe.screens_partner = weighted || paired;
  if (weighted) return;
  if (reducer == Reducer::kTruncatedStd)
    return screen_input(isa, value_of(Neutral::kLowest), recipe);
  if (op.neutral == Neutral::kNone && !paired) {
    const auto* gated = recipe.screens_nan ? nullptr : find(isa, reducer, Gate::kMask, input);
    recipe.kernels = gated != nullptr ? gated : find(isa, reducer, Gate::kWeights, input);
    recipe.partner = gated != nullptr ? PartnerIs::kMask : PartnerIs::kKept;
    return;
  }
  const bool gates = mask == MaskIs::kGatedIfPossible && !skips_nan;
  if (const auto* gated = gates ? isa.reduce.find(reducer, Gate::kMask, input) : nullptr) {
    recipe.kernels = gated;
    recipe.partner = PartnerIs::kMask;
  } else {
    screen_input(isa, value_of(op.neutral), recipe);
  }
  if (op.family == Family::kArg) {
    recipe.tally = isa.reduce.find(Reducer::kArgMax, Gate::kOpen, DType::kBool);
  } else if (op.family == Family::kMean || op.family == Family::kSpread ||
             (op.family == Family::kExtreme && !options.initial)) {
    // Screening turns an inverted mask round first, but a gate reads it as it is.
    const bool counts_zeros = recipe.inverts_mask && !recipe.screens();
    recipe.tally = isa.reduce.find(counts_zeros ? Reducer::kCountZeros : Reducer::kSum, Gate::kOpen,
                                   DType::kBool);
  }
}

Status set_initial(const cpu::Kernels& isa, const Wanted& wanted, const Scalar& initial,
                   DType result, exec::Recipe& recipe) {
  const DType working = recipe.kernels->result;
  // A wrapping total starts from a value of the result's type, whatever its own signedness, and so
  // does an exact one.
  const bool wraps = wanted.op.family == Family::kTotal && is_exact(working);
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
  const bool skips_nan = op.skips_nan && !is_exact(working);
  if (op.family == Family::kArg && (skips_nan || options.where != nullptr)) {
    return options.fill_value ? exec::IfEmpty::kFill : exec::IfEmpty::kFail;
  }
  const bool needs_an_element = op.family == Family::kExtreme && !options.initial && !skips_nan;
  return needs_an_element ? exec::IfEmpty::kFail : exec::IfEmpty::kFinish;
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
  if (options.initial) {
    TENFOLD_RETURN_IF_ERROR(set_initial(isa, wanted, *options.initial, result, recipe));
  }

  outlet.kernels = recipe.kernels;
  outlet.first_slot = 0;
  outlet.out = out;
  outlet.result = result;
  outlet.accumulate = options.accumulate;
  outlet.needs_freedom = op.skips_nan && !is_exact(in);
  outlet.if_empty = if_empty(wanted, working);
  outlet.ddof = options.ddof;
  outlet.fill = 0;
  return op.family == Family::kArg ? check_indices(isa, wanted, outlet) : Status();
}

plan::ReduceNeeds needs_of(std::span<const exec::Recipe> recipes,
                           const plan::ReduceOperands& operands, bool masked) {
  plan::ReduceNeeds needs;
  needs.reads[plan::kMask] = masked;
  needs.gates_mask = std::ranges::all_of(
      recipes, [](const exec::Recipe& recipe) { return recipe.partner == PartnerIs::kMask; });
  for (const exec::Recipe& recipe : recipes) {
    const ReduceTraits& traits = recipe.kernels->traits;
    needs.include(traits);
    if (recipe.tally != nullptr) needs.include(recipe.tally->traits);
    needs.row_lanes = std::max(needs.row_lanes, traits.row_lanes);
    if (recipe.partner == PartnerIs::kOther) needs.reads[plan::kOther] = true;
    needs.packs = needs.packs || masked || recipe.partner != PartnerIs::kNone ||
                  recipe.screens_nan || !operands.encoding[plan::kInput].is_native(traits.input);
  }
  return needs;
}

Status empty_slice(const OpInfo& op) {
  return fail(StatusCode::kEmptySlice, op.name, "%s; give %s for such slices",
              op.skips_nan ? "All-NaN slice encountered, or one that where leaves empty"
                           : "where leaves a slice with no element",
              op.family == Family::kArg ? "a fill_value" : "an initial value");
}

}  // namespace tenfold::ops
