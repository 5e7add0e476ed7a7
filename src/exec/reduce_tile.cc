#include "exec/reduce_tile.h"

#include <algorithm>

namespace tenfold::exec {

using plan::kOperands;

TileReducer::TileReducer(const Pass& pass, plan::OutputRange outputs, ReduceScratch& scratch,
                         const Executor& executor)
    : pass_(pass),
      nest_(pass.nest),
      outputs_(outputs),
      feeder_(pass, scratch.pack_area()),
      lookout_(executor, 8) {
  // Columns that are read in place are walked a run of the kept loops at a time, with no list.
  std::int64_t* listed = nest_.reads_columns_in_place() ? nullptr : scratch.listed();
  for (std::size_t k = 0; k < kOperands; ++k) {
    Stretch kept = {0, {outputs.count, nest_.kept.innermost().stride[k]}};
    if (nest_.reads[k] && listed != nullptr) {
      kept = stretch_of(nest_.kept, k, outputs.first, outputs.count, listed);
      listed += nest_.scratch.listed;
    }
    whole_.data[k] = pass.data[k] + nest_.origin[k] + kept.origin;
    whole_.kept[k] = kept.positions;
  }
}

bool TileReducer::reduce(std::int64_t first, std::int64_t end, const TileStates& states) {
  const bool seeds = first == 0 && std::ranges::any_of(pass_.members, &Member::has_initial);
  Patch step = whole_;
  // A narrow part may be too short to reach every way.
  step.first = !seeds && nest_.reduced > 0 && nest_.form != plan::Form::kNarrow;
  // Seeding writes whole vectors, so only a form with one way can take the initial value here.
  if (!step.first) start(states, seeds && nest_.ways == 1);
  if (nest_.reduced == 0) return true;

  const std::int64_t begin = nest_.first_step_of(first);
  plan::Cursor cursor(nest_.steps, begin);
  for (std::int64_t left = nest_.first_step_of(end) - begin; left > 0; --left) {
    for (std::size_t k = 0; k < kOperands; ++k) step.data[k] = whole_.data[k] + cursor.offset(k);
    step.length = std::min(nest_.segment, nest_.run.extent - cursor.offset(plan::kAlongRun));
    step.key = nest_.origin[plan::kKey] + cursor.offset(plan::kKey);
    take_step(step, states);
    if (lookout_.sees_cancellation()) return false;
    cursor.advance();
    step.first = false;
  }
  if (nest_.ways > 1) fold_ways(states, seeds);
  return true;
}

void TileReducer::start(const TileStates& states, bool seeds) const {
  const std::int64_t lanes = outputs_.count * nest_.ways;
  states.for_each([&](const Member& member, const MemberStates& own) {
    member.kernels->start(own.own, lanes, seeds ? member.initial_or_null() : nullptr);
    if (member.tally != nullptr) member.tally->start(own.tally, lanes, nullptr);
  });
}

void TileReducer::take_step(Patch step, const TileStates& states) {
  const auto show = [&](std::int64_t lane) {
    states.for_each([&](const Member& member, const MemberStates& own) {
      feeder_.feed(member, step, own.at(lane, member));
    });
  };
  if (!nest_.reads_columns_in_place()) return show(0);

  const plan::PerOperand<const std::byte*> data = step.data;
  plan::Cursor cursor(nest_.kept, outputs_.first);
  for (std::int64_t done = 0; done < outputs_.count;) {
    const std::int64_t count = std::min(cursor.run(), outputs_.count - done);
    for (std::size_t k = 0; k < kOperands; ++k) {
      step.data[k] = data[k] + cursor.offset(k);
      step.kept[k].count = count;
    }
    show(done);
    cursor.advance(count);
    done += count;
  }
}

// Way w holds elements that lie w further along the run than their keys say.
void TileReducer::fold_ways(const TileStates& states, bool seeds) const {
  states.pair_with(states, [&](const cpu::ReduceKernels& kernels, cpu::States ways, auto) {
    for (std::int64_t half = nest_.ways / 2; half > 0; half /= 2) {
      const std::int64_t count = half * outputs_.count;
      kernels.merge(ways, advanced(ways, count, kernels.traits), count,
                    half * nest_.run.stride[plan::kKey]);
    }
  });
  states.for_each([&](const Member& member, const MemberStates& own) {
    if (!seeds || !member.has_initial) return;
    const cpu::States spare = own.at(outputs_.count, member).own;
    member.kernels->start(spare, outputs_.count, member.initial.data());
    member.kernels->merge(own.own, spare, outputs_.count, 0);
  });
}

}  // namespace tenfold::exec
