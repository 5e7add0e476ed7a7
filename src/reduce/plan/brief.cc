#include "reduce/plan/brief.h"

#include "core/arithmetic.h"
#include "engine/tuning.h"

namespace tenfold::plan {
namespace {

// Wide rows are all read at once, which suits only so many, and fewer if they share cache sets.
constexpr std::int64_t kMostWideRows = 16;
constexpr std::int64_t kMostCrowdedRows = 8;
// If they stream, the Column kernel takes more in another order, which may have a say in the bits.
constexpr std::int64_t kMostStreamingRows = 7;
// To repay a call.
constexpr std::int64_t kFewestOutputs = 16;

bool has_one_step(const ReduceNest& nest, const ReduceTraits& traits) {
  return nest.reduced > 0 && nest.reduced == nest.run.extent && nest.steps.rank() == 0 &&
         (!traits.ordered || (nest.form == Form::kColumn &&
                              (!nest.streaming || nest.reduced <= kMostStreamingRows))) &&
         (!traits.keyed || (nest.run.stride[kKey] == 1 && nest.origin[kKey] == 0));
}

}  // namespace

std::optional<BriefPlan> plan_brief(const ReduceNest& nest, const ReduceTraits& traits,
                                    const OutputLoops& order, std::int64_t result_bytes,
                                    std::int64_t longest) {
  if (nest.outputs < kFewestOutputs || nest.reduced > longest || !has_one_step(nest, traits) ||
      order.loops.rank() != 1 || order.loops[0].stride[0] != result_bytes)
    return std::nullopt;
  const std::int64_t width = size_of(traits.input);
  const std::int64_t length = nest.reduced;
  const Loop<kOperands> inner = nest.kept.innermost();
  const bool has_columns = inner.stride[kInput] == width;
  const std::int64_t columns = has_columns ? inner.extent : 1;
  const std::size_t outer_loops = nest.kept.rank() - (has_columns ? 1 : 0);
  const Loop<kOperands> blocks =
      outer_loops > 0 ? nest.kept[outer_loops - 1] : Loop<kOperands>{1, {}};
  if (columns * blocks.extent < kFewestOutputs) return std::nullopt;
  if (columns * width >= kBriefRowBytes) {
    const bool crowded = nest.streaming && crowds_cache_sets(nest.run.stride[kInput]);
    if (length > (crowded ? kMostCrowdedRows : kMostWideRows)) return std::nullopt;
  } else {
    // The transposition reads 16 bytes of each block, which is safe only if another follows
    // closely.
    const bool overruns_safely = blocks.stride[kInput] >= width && blocks.stride[kInput] <= 64;
    if (nest.run.stride[kInput] != columns * width || length * columns > kMaxBriefBlock ||
        (length * columns * width < 16 && !overruns_safely))
      return std::nullopt;
    // Measured on Zen 3: packing suits these blocks of narrow elements better.
    const bool has_pixels = columns == 1 && are_pixels(length, blocks.stride[kInput], width);
    if (width < 4 && !has_pixels && (length * columns * width < 12 || (width == 1 && columns > 8)))
      return std::nullopt;
  }
  const std::int64_t task = 2 * kTaskBytes / (length * width + result_bytes);
  // Whole blocks where those fit a task, and whole vectors of them where those fit a call.
  const std::int64_t blocks_each = columns <= kMaxBriefOutputs / 8 ? 8 : 1;
  return BriefPlan{columns, cut(nest.outputs, task, columns <= task ? blocks_each * columns : 64)};
}

}  // namespace tenfold::plan
