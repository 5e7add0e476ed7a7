#include "reduce/explain.h"

#include "engine/strategies.h"

namespace tenfold::ops {
namespace {

Strategy strategy_of(const plan::ReduceNest& nest) {
  if (nest.folded.lanes > 1) return strategy::kFoldedAxes;
  if (nest.form == plan::Form::kNarrow) return strategy::kNarrowColumns;
  if (nest.form == plan::Form::kRow) return nest.direct ? strategy::kRows : strategy::kGatheredRows;
  if (nest.direct) return strategy::kColumns;
  return nest.columns == 1 ? strategy::kShortRows : strategy::kGatheredColumns;
}

}  // namespace

Explanation explain_pass(const exec::Pass& pass) {
  const plan::ReduceNest& nest = pass.nest;
  if (nest.outputs == 0 || nest.reduced == 0) return {};
  const auto packs = [&](const exec::Recipe& recipe) { return recipe.route.packs; };
  return {.strategy = strategy_of(nest),
          .packs = std::ranges::any_of(pass.recipes, packs),
          .parts = nest.parts,
          .tasks = nest.tiling.tiles * (nest.parts_bytes > 0 ? nest.parts : 1),
          .parallel = nest.parallel};
}

}  // namespace tenfold::ops
