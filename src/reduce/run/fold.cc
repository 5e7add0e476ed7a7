#include "reduce/run/fold.h"

#include <cstring>

namespace tenfold::exec {
namespace {

// Way w has `count` states, of elements whose keys are w * `key` more than they say.
void fold_ways(const cpu::ReduceKernels& kernels, cpu::States states, std::int64_t ways,
               std::int64_t count, std::int64_t key) {
  while (ways > 1) {
    // A merge runs over its end, so an odd way out has to be the first.
    const std::int64_t half = ways / 2;
    const cpu::States into = advanced(states, ways % 2 * count, kernels.traits);
    kernels.merge(into, advanced(into, half * count, kernels.traits), half * count, half * key);
    ways -= half;
  }
}

// Makes a way of `count` states from each iteration of the loop.
void sort_into_ways(const cpu::Kernels& isa, const ReduceTraits& traits, cpu::States states,
                    const plan::FoldedLoops::Loop& loop, std::int64_t count, std::byte* sorted) {
  static_assert(plan::FoldedLoops::kMostInTile * 8 <= kColumnScratchBytes);
  const std::int64_t width = traits.slot_bytes;
  const std::int64_t inner = loop.outputs_inside;
  const Positions outer = {count / inner, loop.extent * inner * width};
  for (std::int64_t slot = 0; slot < traits.slots; ++slot) {
    std::byte* const lanes = states.data + slot * states.pitch;
    if (inner == 1) isa.pack.gather(lanes, {{loop.extent, width}, outer}, width, sorted);
    for (std::int64_t way = 0; inner > 1 && way < loop.extent; ++way) {
      isa.pack.gather(lanes + way * inner * width, {outer, {inner, width}}, width,
                      sorted + way * count * width);
    }
    std::memcpy(lanes, sorted, static_cast<std::size_t>(loop.extent * count * width));
  }
}

}  // namespace

void fold_lanes(const Pass& pass, const TileStates& states, std::int64_t outputs, bool seeds,
                std::byte* scratch) {
  const plan::ReduceNest& nest = pass.nest;
  states.pair_with(states, [&](const cpu::ReduceKernels& kernels, cpu::States lanes, auto) {
    std::int64_t count = outputs * nest.folded.lanes;
    fold_ways(kernels, lanes, nest.ways, count, nest.run.stride[plan::kKey]);
    for (const plan::FoldedLoops::Loop& loop : nest.folded.innermost_first()) {
      count /= loop.extent;
      sort_into_ways(pass.isa, kernels.traits, lanes, loop, count, scratch);
      fold_ways(kernels, lanes, loop.extent, count, loop.key);
    }
  });
  states.for_each([&](const Recipe& recipe, const RecipeStates& own) {
    if (!seeds || !recipe.has_initial) return;
    const cpu::States spare = own.at(outputs, recipe).own;
    recipe.kernels->start(spare, outputs, recipe.initial.data());
    recipe.kernels->merge(own.own, spare, outputs, 0);
  });
}

}  // namespace tenfold::exec
