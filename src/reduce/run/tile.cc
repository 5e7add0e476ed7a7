#include "reduce/run/tile.h"

#include <algorithm>

#include "reduce/run/fold.h"

namespace tenfold::exec {

using plan::kOperands;

TileReducer::TileReducer(const Pass& pass, plan::OutputRange outputs, const ReduceScratch& scratch,
                         const Executor& executor)
    : pass_(pass),
      nest_(pass.nest),
      outputs_(outputs.count),
      lanes_{outputs.first * nest_.folded.lanes, outputs.count * nest_.folded.lanes},
      column_area_(scratch.column_area()),
      feeder_(pass, scratch.pack_area(), column_area_),
      lookout_(executor, 8) {
  // Columns that are read in place are walked a run of the kept loops at a time, with no list.
  const bool lists = !nest_.reads_columns_in_place();
  std::int64_t* listed = scratch.listed();
  for (std::size_t k = 0; k < kOperands; ++k) {
    Stretch kept = {0, {lanes_.count, nest_.kept.innermost().stride[k]}};
    if (nest_.reads[k] && lists) {
      kept = stretch_of(nest_.kept, k, lanes_.first, lanes_.count, listed);
      if (nest_.kept.rank() > 1) listed += nest_.scratch.listed;
    }
    origin_[k] = pass.data[k] + nest_.origin[k] + kept.origin;
    step_.kept[k] = kept.positions;
  }
}

bool TileReducer::reduce(std::int64_t first, std::int64_t end, const TileStates& states) {
  const bool seeds = first == 0 && std::ranges::any_of(pass_.recipes, &Recipe::has_initial);
  // A narrow part may be too short to reach every way.
  step_.first = !seeds && nest_.reduced > 0 && nest_.form != plan::Form::kNarrow;
  // The initial value must count once, so an output with several lanes takes it at the end.
  const bool folds = nest_.ways > 1 || nest_.folded.lanes > 1;
  if (!step_.first) start(states, seeds && !folds);
  if (nest_.reduced == 0) return true;

  const std::int64_t begin = nest_.first_step_of(first);
  plan::Cursor cursor(nest_.steps, begin);
  for (std::int64_t left = nest_.first_step_of(end) - begin; left > 0; --left) {
    for (std::size_t k = 0; k < kOperands; ++k) step_.data[k] = origin_[k] + cursor.offset(k);
    step_.length = std::min(nest_.segment, nest_.run.extent - cursor.offset(plan::kAlongRun));
    step_.key = nest_.origin[plan::kKey] + cursor.offset(plan::kKey);
    take_step(states);
    if (lookout_.sees_cancellation()) return false;
    cursor.advance();
    step_.first = false;
  }
  if (folds) fold_lanes(pass_, states, outputs_, seeds, column_area_);
  return true;
}

void TileReducer::start(const TileStates& states, bool seeds) const {
  const std::int64_t lanes = lanes_.count * nest_.ways;
  states.for_each([&](const Recipe& recipe, const RecipeStates& own) {
    recipe.kernels->start(own.own, lanes, seeds ? recipe.initial_or_null() : nullptr);
    if (recipe.tally != nullptr) recipe.tally->start(own.tally, lanes, nullptr);
  });
}

void TileReducer::take_step(const TileStates& states) {
  const auto show = [&](std::int64_t lane) {
    states.for_each([&](const Recipe& recipe, const RecipeStates& own) {
      feeder_.feed(recipe, step_, own.at(lane, recipe));
    });
  };
  if (!nest_.reads_columns_in_place()) return show(0);

  const plan::PerOperand<const std::byte*> data = step_.data;
  const std::size_t rank = nest_.kept.rank();
  const std::int64_t columns = nest_.kept.innermost().extent;
  const bool in_slabs = rank > 1 && lanes_.count > columns && feeder_.takes_slabs();
  if (in_slabs) step_.slabs.stride = nest_.kept[rank - 2].stride[plan::kInput];
  plan::Cursor cursor(nest_.kept, lanes_.first);
  for (std::int64_t done = 0; done < lanes_.count;) {
    const std::int64_t left = lanes_.count - done;
    const std::int64_t count = std::min(cursor.run(), left);
    for (std::size_t k = 0; k < kOperands; ++k) {
      step_.data[k] = data[k] + cursor.offset(k);
      step_.kept[k].count = count;
    }
    step_.slabs.count = in_slabs && count == columns ? std::min(cursor.runs(), left / columns) : 1;
    show(done);
    if (step_.slabs.count > 1) cursor.skip_runs(step_.slabs.count - 1);
    cursor.advance(count);
    done += count * step_.slabs.count;
  }
}

}  // namespace tenfold::exec
