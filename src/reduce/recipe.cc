#include "reduce/recipe.h"

#include <cinttypes>
#include <limits>

#include "engine/checks.h"
#include "engine/dispatch.h"
#include "engine/transfer.h"
#include "reduce/types.h"
#include "runtime/float_mode.h"

namespace tenfold::ops {
namespace {

using cpu::Gate;
using cpu::Reducer;
using exec::IfEmpty;
using exec::PartnerIs;

// Floating sums and means of float32 are, since that costs next to nothing.
bool is_exact_by_default(const Wanted& wanted) {
  const auto& [op, options, in, out, reduced, grouped] = wanted;
  return (op.reducer == Reducer::kSum || op.reducer == Reducer::kMean) &&
         real_of(in) == DType::kFloat32 && !grouped && options.weights == nullptr &&
         !is_exact(options.dtype.value_or(out.dtype));
}

Reducer reducer_for(const Wanted& wanted, DType working, DType result) {
  const auto& [op, options, in, out, reduced, grouped] = wanted;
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

void screen_input(double neutral, exec::Recipe& recipe) {
  recipe.screens_input = true;
  recipe.neutral = exec::identity_in(*recipe.isa, neutral, recipe.kernels->traits.input);
}

double value_of(Neutral neutral) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (neutral == Neutral::kLowest) return -kInfinity;
  if (neutral == Neutral::kHighest) return kInfinity;
  return neutral == Neutral::kOne ? 1 : 0;
}

// For a reduction whose kernels let every element in, when a mask or NaN must leave some out.
void leave_out(const Wanted& wanted, Reducer reducer, bool prefers_gate, exec::Recipe& recipe) {
  const cpu::Kernels& isa = *recipe.isa;
  const OpInfo& op = wanted.op;
  const DType input = recipe.kernels->traits.input;
  if (reducer == Reducer::kTruncatedStd) return screen_input(value_of(Neutral::kLowest), recipe);
  // With no element to stand in, the kernels have to read the mask, either as it is or as weights.
  const bool must_gate = op.neutral == Neutral::kNone && recipe.partner == PartnerIs::kNone;
  const cpu::ReduceKernels* gated = nullptr;
  if (must_gate) {
    gated = find(isa, reducer, Gate::kMask, input);
  } else if (prefers_gate) {
    gated = isa.reduce.find(reducer, Gate::kMask, input);
  }
  if (gated != nullptr) {
    recipe.kernels = gated;
    recipe.partner = PartnerIs::kMask;
  } else if (must_gate) {
    recipe.kernels = find(isa, reducer, Gate::kWeights, input);
    recipe.partner = PartnerIs::kKept;
    return;  // these total their own weights
  } else {
    screen_input(value_of(op.neutral), recipe);
  }
  if (op.gives == Gives::kIndex) {
    recipe.tally = isa.reduce.find(Reducer::kArgMax, Gate::kOpen, DType::kBool);
  } else if ((op.may_use_count() && !is_variance(reducer)) || op.lacks_initial(wanted.options)) {
    // Screening turns an inverted mask round first, but a gate reads it as it is.
    const bool counts_zeros = recipe.inverts_mask && !recipe.screens();
    recipe.tally = isa.reduce.find(counts_zeros ? Reducer::kCountZeros : Reducer::kSum, Gate::kOpen,
                                   DType::kBool);
  }
}

// Prefers kernels whose own gate leaves out what must be, and screens the rest. The recipe has no
// kernels if the tables lack them.
void choose_kernels(const Wanted& wanted, Reducer reducer, DType working, exec::Recipe& recipe) {
  const auto& [op, options, in, out, reduced, grouped] = wanted;
  const bool masked = recipe.masked = options.where != nullptr;
  const bool weighted = options.weights != nullptr;
  const bool skips_nan = op.has(kSkipsNan) && !is_exact(working);
  const bool paired = weighted || reads_second_operand(wanted, reducer);
  recipe.inverts_mask = masked && options.invert_where;
  if (paired) recipe.partner = PartnerIs::kOther;
  if (skips_nan) {
    recipe.kernels =
        find(*recipe.isa, reducer, weighted ? Gate::kWeightedNumbers : Gate::kNumbers, working);
  }
  if (recipe.kernels != nullptr && !weighted) {
    if (masked) screen_input(std::numeric_limits<double>::quiet_NaN(), recipe);
    return;
  }
  if (recipe.kernels == nullptr) {
    // The screen cannot find NaN among 16-bit floats.
    if (skips_nan && is_half(working)) working = DType::kFloat32;
    recipe.kernels = find(*recipe.isa, reducer, weighted ? Gate::kWeights : Gate::kOpen, working);
    recipe.screens_nan = skips_nan;
  }
  if (recipe.kernels == nullptr || (!masked && !recipe.screens_nan)) return;
  recipe.screens_partner = paired;
  if (weighted) return;  // a weight of zero leaves its element out
  // The Listed kernels of groups have no gate for a mask.
  leave_out(wanted, reducer, !grouped && !skips_nan, recipe);
}

Status set_initial(const Wanted& wanted, DType result, exec::Recipe& recipe) {
  const DType working = recipe.kernels->result;
  // A wrapping total starts from a value of the result's type, whatever its own signedness, and so
  // does an exact one.
  const bool wraps = wanted.op.gives == Gives::kTotal && is_exact(working);
  const DType checked = wraps || (wanted.options.exact && !is_exact(result)) ? result : working;
  exec::Element element;
  TENFOLD_RETURN_IF_ERROR(convert_scalar(wanted.op.name, "initial", *recipe.isa,
                                         *wanted.options.initial, checked, element.data()));
  const runtime::DefaultFloatMode mode;
  recipe.isa->pack.convert(checked, element.data(), working, recipe.initial.data(), 1);
  recipe.has_initial = true;
  return {};
}

// Says what becomes of outputs with no element. Where that is no error and there is no fill value,
// their states finish as the identity or NaN.
Status set_empty_results(const cpu::Kernels& isa, const Wanted& wanted, DType working,
                         exec::Outlet& outlet) {
  const auto& [op, options, in, out, reduced, grouped] = wanted;
  const bool holds_nan = !is_exact(outlet.result) && !is_exact(out.dtype);
  std::optional<Scalar> fill = options.fill_value;
  if (!fill && grouped && op.gives == Gives::kExtreme && holds_nan)
    fill = std::numeric_limits<double>::quiet_NaN();
  const IfEmpty lacking = fill ? IfEmpty::kFill : IfEmpty::kFail;

  const bool masked = options.where != nullptr;
  const bool skips_nan = op.has(kSkipsNan) && !is_exact(working);
  if (op.gives == Gives::kIndex ? masked || skips_nan
                                : masked && !skips_nan && op.lacks_initial(options)) {
    outlet.if_empty = lacking;
  }
  if (fill || op.needs_an_element(options) || (op.gives == Gives::kMean && !holds_nan))
    outlet.if_no_member = lacking;
  if (!fill) return {};
  TENFOLD_RETURN_IF_ERROR(
      convert_scalar(op.name, "fill_value", isa, *fill, out.dtype, outlet.fill.data()));
  return convert_scalar(op.name, "fill_value", isa, *fill, outlet.result, outlet.fill.data());
}

}  // namespace

Status choose_recipe(const Wanted& wanted, exec::Recipe& recipe, exec::Outlet& outlet) {
  const auto& [op, options, in, out, reduced, grouped] = wanted;
  if (!options.exact && is_exact_by_default(wanted)) {
    ReduceOptions exactly = options;
    exactly.exact = true;
    return choose_recipe({op, exactly, in, out, reduced, grouped}, recipe, outlet);
  }
  recipe = {};
  recipe.isa = cpu::active_kernels();
  if (recipe.isa == nullptr) return cpu::dispatch_error();
  const DType result = options.dtype.value_or(out.dtype);
  TENFOLD_RETURN_IF_ERROR(check_types(op, in, result, out.dtype, options));
  const DType working = working_type(op, in, result, reduced, options);
  recipe.reducer = reducer_for(wanted, working, result);
  choose_kernels(wanted, recipe.reducer, working, recipe);
  if (recipe.kernels == nullptr) {
    return fail(StatusCode::kUnsupported, op.name, "there are no kernels for %s%s",
                name_of(working), recipe.partner == PartnerIs::kKept ? " that read a mask" : "");
  }
  recipe.narrows = real_of(result) != DType::kFloat64;
  if (options.initial) TENFOLD_RETURN_IF_ERROR(set_initial(wanted, result, recipe));
  const bool narrow = result == DType::kInt32 || out.dtype == DType::kInt32;
  if (op.gives == Gives::kIndex && narrow &&
      reduced - 1 > std::numeric_limits<std::int32_t>::max()) {
    return fail(StatusCode::kOverflow, op.name,
                "int32 cannot hold every index into %" PRId64 " elements", reduced);
  }

  outlet = {.kernels = recipe.kernels,
            .first_slot = 0,
            .finishing = {.reduced = reduced,
                          .counts = nullptr,
                          .ddof = options.ddof,
                          .needs_freedom = op.has(kSkipsNan) && !is_exact(in),
                          .narrows = recipe.narrows},
            .result = result,
            .out = out,
            .accumulate = options.accumulate,
            .if_empty = IfEmpty::kFinish,
            .if_no_member = IfEmpty::kFinish,
            .fill = {}};
  return set_empty_results(*recipe.isa, wanted, working, outlet);
}

void allow_estimates(const Wanted& wanted, exec::Recipe& recipe, exec::Outlet& outlet) {
  // Shorter sums often lie just halfway between two float32, which no estimate can settle.
  constexpr std::int64_t kFewestElements = 256;
  const bool is_exact_sum = recipe.reducer == Reducer::kExactSum;
  const DType input = recipe.kernels->traits.input;
  if ((!is_exact_sum && recipe.reducer != Reducer::kExactMean) ||
      wanted.reduced < kFewestElements || real_of(input) != DType::kFloat32 ||
      real_of(outlet.result) != DType::kFloat32 || outlet.accumulate)
    return;
  const Reducer checked = is_exact_sum ? Reducer::kCheckedSum : Reducer::kCheckedMean;
  for (const Gate gate : {Gate::kOpen, Gate::kMask, Gate::kNumbers}) {
    if (recipe.isa->reduce.find(recipe.reducer, gate, input) != recipe.kernels) continue;
    recipe.kernels = outlet.kernels = recipe.isa->reduce.find(checked, gate, input);
    recipe.reducer = checked;
    if (gate == Gate::kMask) recipe.tally = nullptr;  // these kernels count for themselves
    return;
  }
}

Status empty_slice(const OpInfo& op) {
  return fail(StatusCode::kEmptySlice, op.name, "%s; give %s for such slices",
              op.has(kSkipsNan) ? "All-NaN slice encountered, or one that where leaves empty"
                                : "where leaves a slice with no element",
              op.gives == Gives::kIndex ? "a fill_value" : "an initial value");
}

}  // namespace tenfold::ops
