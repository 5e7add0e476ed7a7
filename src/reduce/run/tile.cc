#include "reduce/run/tile.h"

#include <algorithm>
#include <cstring>

#include "engine/tasks.h"
#include "reduce/run/feed.h"

namespace tenfold::exec {
namespace {

// Merges `ways` neighbouring sets of `count` states into the first, by halves. The true keys of set
// w are w * `key` more than its states say.
void fold_ways(const cpu::ReduceKernels& kernels, cpu::States states, std::int64_t ways,
               std::int64_t count, std::int64_t key) {
  while (ways > 1) {
    // A merge writes past its end, so the set that has no partner must be the first.
    const std::int64_t half = ways / 2;
    const cpu::States into = advanced(states, ways % 2 * count, kernels.traits);
    kernels.merge(into, advanced(into, half * count, kernels.traits), half * count, half * key);
    ways -= half;
  }
}

// Reorders the states so that the `count` of each iteration of the loop lie together.
void sort_into_ways(const cpu::Kernels& isa, const ReduceTraits& traits, cpu::States states,
                    const plan::FoldedLoops::Loop& loop, std::int64_t count, std::byte* sorted) {
  static_assert(plan::FoldedLoops::kMostInTile * 8 <= kColumnScratchBytes);
  const std::int64_t width = traits.slot_bytes;
  const std::int64_t inner = loop.outputs_inside;
  const Positions outer = {count / inner, loop.extent * inner * width};
  for (std::int64_t slot = slots_in_use(states, loop.extent * count, traits); slot-- > 0;) {
    std::byte* const lanes = states.data + slot * states.pitch;
    if (inner == 1) isa.pack.gather(lanes, {{loop.extent, width}, outer}, width, sorted);
    for (std::int64_t way = 0; inner > 1 && way < loop.extent; ++way) {
      isa.pack.gather(lanes + way * inner * width, {outer, {inner, width}}, width,
                      sorted + way * count * width);
    }
    std::memcpy(lanes, sorted, static_cast<std::size_t>(loop.extent * count * width));
  }
}

// In the Narrow form, and where there are folded loops, each output has several states, called its
// ways. This merges them into one, which gets the initial value if `seeds`. `scratch` is the Column
// kernels'.
void fold_lanes(const Pass& pass, const TileStates& states, std::int64_t outputs, bool seeds,
                std::byte* scratch) {
  const plan::ReduceNest& nest = pass.nest;
  states.pair_with(states, [&](const cpu::ReduceKernels& kernels, cpu::States lanes, auto) {
    std::int64_t count = outputs * nest.folded.lanes;
    fold_ways(kernels, lanes, nest.ways, count, nest.run.stride[plan::kKey]);
    for (const plan::FoldedLoops::Loop& loop : nest.folded.innermost_first()) {
      count /= loop.extent;
      sort_into_ways(*pass.recipes[0].isa, kernels.traits, lanes, loop, count, scratch);
      fold_ways(kernels, lanes, loop.extent, count, loop.key);
    }
  });
  states.for_each([&](const Recipe& recipe, const RecipeStates& own) {
    if (!seeds || !recipe.has_initial) return;
    const cpu::States spare = recipe.from_lane(own, outputs).own;
    recipe.kernels->start(spare, outputs, recipe.initial.data());
    recipe.kernels->merge(own.own, spare, outputs, 0);
  });
}

class TileReducer {
 public:
  TileReducer(const Pass& pass, Range outputs, const Scratch& scratch, const Executor& executor)
      : pass_(pass),
        nest_(pass.nest),
        slot_(scratch),
        outputs_(outputs.count),
        lanes_{outputs.first * nest_.folded.lanes, outputs.count * nest_.folded.lanes},
        feeder_(pass, slot_.data()),
        lookout_(executor, 8) {
    // Columns that are read in place are walked a run of the kept loops at a time, with no list.
    const bool lists = !nest_.reads_columns_in_place();
    auto* listed = reinterpret_cast<std::int64_t*>(slot_.data() + nest_.scratch.listed_at);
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

  bool reduce(Range parts, Callback<const TileStates&, bool> use) {
    const TileStates total = states_at(0);
    const std::int64_t together = nest_.scratch.merges_parts ? 1 : parts.count;
    if (!reduce_as_one({parts.first, together}, total)) return false;
    for (std::int64_t part = parts.first + together; part < parts.end(); ++part) {
      const TileStates later = states_at(nest_.scratch.states_bytes);
      if (!reduce_as_one({part, 1}, later)) return false;
      total.merge(later, outputs_);
    }
    use(total, settled_);
    return true;
  }

 private:
  [[nodiscard]] TileStates states_at(std::int64_t offset) const {
    return {pass_.recipes, slot_.data() + offset, lanes_.count * nest_.ways};
  }

  bool reduce_as_one(Range parts, const TileStates& states) {
    const bool seeds = parts.first == 0 && std::ranges::any_of(pass_.recipes, &Recipe::has_initial);
    // A narrow part may be too short to reach every way.
    step_.first = !seeds && nest_.reduced > 0 && nest_.form != plan::Form::kNarrow;
    // The initial value must count once, so an output with several lanes takes it at the end.
    const bool folds = nest_.ways > 1 || nest_.folded.lanes > 1;
    if (!step_.first) {
      states.for_each([&](const Recipe& recipe, const RecipeStates& own) {
        recipe.start(own, lanes_.count * nest_.ways, seeds && !folds);
      });
    }
    if (nest_.reduced == 0) return true;

    const std::int64_t begin = nest_.first_step_of(parts.first);
    plan::Cursor cursor(nest_.steps, begin);
    std::int64_t seen = 0;
    for (std::int64_t left = nest_.first_step_of(parts.end()) - begin; left > 0; --left) {
      for (std::size_t k = 0; k < kOperands; ++k) step_.data[k] = origin_[k] + cursor.offset(k);
      step_.length = std::min(nest_.segment, nest_.run.extent - cursor.offset(plan::kAlongRun));
      step_.key = nest_.origin[plan::kKey] + cursor.offset(plan::kKey);
      take_step(states);
      if (lookout_.sees_cancellation()) return false;
      seen += step_.length * nest_.piece.extent;
      settled_ = pass_.stops_early && nest_.steps.rank() > 0 &&
                 pass_.recipes[0].kernels->are_settled(states.only().own, outputs_, seen);
      if (settled_) break;
      cursor.advance();
      step_.first = false;
    }
    if (folds) fold_lanes(pass_, states, outputs_, seeds, slot_.data() + nest_.scratch.columns_at);
    return true;
  }

  void take_step(const TileStates& states) {
    const auto show = [&](std::int64_t lane) {
      states.for_each([&](const Recipe& recipe, const RecipeStates& own) {
        feeder_.feed(recipe, step_, recipe.from_lane(own, lane));
      });
    };
    if (!nest_.reads_columns_in_place()) return show(0);

    const plan::PerOperand<const std::byte*> data = step_.data;
    const std::size_t rank = nest_.kept.rank();
    const std::int64_t columns = nest_.kept.innermost().extent;
    const bool in_slabs = nest_.takes_slabs && lanes_.count > columns;
    if (in_slabs) step_.slabs.stride = nest_.kept[rank - 2].stride[kInput];
    plan::Cursor cursor(nest_.kept, lanes_.first);
    for (std::int64_t done = 0; done < lanes_.count;) {
      const std::int64_t left = lanes_.count - done;
      const std::int64_t count = std::min(cursor.run(), left);
      for (std::size_t k = 0; k < kOperands; ++k) {
        step_.data[k] = data[k] + cursor.offset(k);
        step_.kept[k].count = count;
      }
      step_.slabs.count =
          in_slabs && count == columns ? std::min(cursor.runs(), left / columns) : 1;
      show(done);
      if (step_.slabs.count > 1) cursor.skip_runs(step_.slabs.count - 1);
      cursor.advance(count);
      done += count * step_.slabs.count;
    }
  }

  const Pass& pass_;
  const plan::ReduceNest& nest_;
  Slot slot_;
  std::int64_t outputs_;
  Range lanes_;
  plan::PerOperand<const std::byte*> origin_;  // of the tile's outputs, before the reduced loops
  Patch step_;
  Feeder feeder_;
  Lookout lookout_;
  bool settled_ = false;
};

}  // namespace

bool reduce_tile(const Pass& pass, Range outputs, Range parts, const Scratch& scratch,
                 const Executor& executor, Callback<const TileStates&, bool> use) {
  return TileReducer(pass, outputs, scratch, executor).reduce(parts, use);
}

void deliver(const TileStates& total, Range outputs, Sink sink) {
  total.for_each([&](const Recipe& recipe, const RecipeStates& states) {
    recipe.settle(states, outputs.count);
    sink({recipe, states}, outputs);
  });
}

}  // namespace tenfold::exec
