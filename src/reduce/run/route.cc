#include "reduce/run/route.h"

#include "core/arithmetic.h"
#include "engine/tuning.h"

namespace tenfold::exec {
namespace {

using plan::Form;
using plan::kInput;
using plan::kMask;
using plan::kOther;

std::int64_t partner_width(const Recipe& recipe) {
  const bool own_buffer = recipe.partner == PartnerIs::kOther || recipe.partner == PartnerIs::kKept;
  return own_buffer ? size_of(recipe.kernels->traits.partner) : 0;
}

Access access_for(const Pass& pass, std::size_t operand, DType dtype, const ReduceTraits& traits) {
  const plan::ReduceNest& nest = pass.nest;
  const Encoding stored = pass.encoding[operand];
  const std::int64_t width = size_of(dtype);
  const std::int64_t along = nest.run.stride[operand];
  // With no outputs inside the run this is an outer loop's, but a single column is never cut.
  static_assert(plan::kPackedOperandBytes / (16 + 1 + 16) >= kMaxColumnRows);
  const std::int64_t across = nest.kept.innermost().stride[operand];
  const bool native = stored.is_native(dtype);
  switch (nest.form) {
    case Form::kRow:
      if (nest.piece.extent > 1 || nest.run.extent < traits.row_lanes) return Access::kPacked;
      if (along == 0) return Access::kRepeated;
      return native && along == width ? Access::kInPlace : Access::kPacked;
    case Form::kColumn:
      if (across == 0) return Access::kRepeated;
      return native && across == width ? Access::kInPlace : Access::kPacked;
    default:
      return native && across == width && along == nest.columns * width ? Access::kInPlace
                                                                        : Access::kPacked;
  }
}

// Kernels that are fused must get the same answer
// as each would alone, so it does not look at their states.
std::int64_t longest_cut(const plan::ReduceNest& nest, const ReduceTraits& traits,
                         std::int64_t elements) {
  switch (nest.form) {
    case Form::kRow:
      return nest.piece.extent > 1 ? elements / nest.piece.extent : round_down(elements, 64);
    case Form::kNarrow: return round_down(elements / nest.columns, nest.ways);
    default: {
      // Fewer rows pack more of each, but commit more often.
      const std::int64_t least = traits.ordered ? 32 : (traits.keyed ? 16 : 8);
      return std::max(elements / nest.columns, least);
    }
  }
}

}  // namespace

Route route_for(const Pass& pass, const Recipe& recipe) {
  const ReduceTraits& traits = recipe.kernels->traits;
  const plan::ReduceNest& nest = pass.nest;
  Route route = {};
  route.reads_mask = nest.reads[kMask] && (recipe.screens() || recipe.partner == PartnerIs::kMask);
  route.access[kInput] = access_for(pass, kInput, traits.input, traits);
  if (route.reads_mask) {
    route.access[kMask] = access_for(pass, kMask, DType::kBool,
                                     recipe.tally != nullptr ? recipe.tally->traits : traits);
  }
  if (recipe.partner == PartnerIs::kOther)
    route.access[kOther] = access_for(pass, kOther, traits.partner, traits);

  // Only a partner can repeat, and a tally needs the whole mask.
  const bool heavy = recipe.screens() || route.access[kInput] != Access::kInPlace ||
                     (recipe.tally != nullptr && route.access[kMask] != Access::kInPlace);
  const bool cuts_run = heavy || route.has(Access::kPacked);
  // Columns that are not read in place may be listed.
  const bool scattered = nest.form == Form::kColumn && !nest.direct;
  route.packs = heavy || scattered;
  for (std::size_t k = 0; k < plan::kOperands; ++k) {
    Access& how = route.access[k];
    if (scattered || (heavy && how == Access::kRepeated)) how = Access::kPacked;
    if (route.packs || how != Access::kPacked) continue;
    const bool same_for_all =
        std::ranges::all_of(nest.kept, [k](const auto& loop) { return loop.stride[k] == 0; });
    if (nest.form == Form::kRow && same_for_all) how = Access::kShared;
    route.packs = how == Access::kPacked;
  }
  const std::int64_t width = size_of(traits.input);
  const std::int64_t keep_width = route.reads_mask || recipe.screens_nan ? 1 : 0;
  route.elements =
      std::min(plan::kPackBytes / width,
               plan::kPackedOperandBytes / (width + keep_width + partner_width(recipe)));
  route.longest = cuts_run ? longest_cut(nest, traits, route.elements) : nest.segment;
  return route;
}

}  // namespace tenfold::exec
