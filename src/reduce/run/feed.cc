#include "reduce/run/feed.h"

#include <algorithm>

#include "engine/transfer.h"
#include "reduce/run/absorb.h"

namespace tenfold::exec {
namespace {

using plan::Access;
using plan::Form;

Patch slice_of(const plan::ReduceNest& nest, const Patch& step, Range outputs, std::int64_t first,
               std::int64_t length) {
  Patch patch = {
      {}, {}, length, step.key + first * nest.run.stride[plan::kKey], step.first && first == 0};
  for (std::size_t k = 0; k < kOperands; ++k) {
    const Stretch kept = slice(step.kept[k], outputs.first, outputs.count);
    patch.data[k] = step.data[k] + kept.origin + first * nest.run.stride[k];
    patch.kept[k] = kept.positions;
  }
  return patch;
}

// What a Column kernel should prefetch while it works on this patch.
cpu::Upcoming upcoming(const plan::ReduceNest& nest, const Patch& patch, bool packed) {
  if (nest.form != Form::kColumn) return {};
  const std::int64_t width = size_of(nest.stored[kInput].dtype);
  const std::int64_t along = nest.run.stride[kInput];
  const Positions& kept = patch.kept[kInput];
  // After a dense slab, the next one most likely follows.
  if (!packed && along == kept.count * width) {
    return {patch.data[kInput], patch.length * along, patch.length * width};
  }
  // The transposing pack has fetched the first half of the next tile, and the kernel does the rest.
  if (packed && kept.listed == nullptr && kept.stride <= 2 * patch.length * width &&
      along < kept.stride) {
    return {patch.data[kInput], kept.count * kept.stride * 3 / 2, kept.stride / 2};
  }
  return {};
}

// Tells a Row kernel on packed rows where the next rows come from, as memory would else be idle
// while it works. The kernel prefetches as many bytes as it reads. So it reaches only the start of
// a strided source, and goes over a source of a narrower type more than once.
std::int64_t to_next_source(const plan::ReduceNest& nest, const Patch& patch,
                            const std::byte* packed) {
  const Positions& kept = patch.kept[kInput];
  const std::int64_t along = nest.run.stride[kInput];
  if (kept.listed != nullptr || along <= 0 || along > 4 * size_of(nest.stored[kInput].dtype))
    return 0;
  const std::int64_t row_bytes = patch.length * along;
  const std::int64_t apart = kept.count == 1 ? row_bytes : kept.stride;
  if (apart <= 0 || apart > 2 * row_bytes) return 0;
  return reinterpret_cast<std::intptr_t>(patch.data[kInput]) + kept.count * apart -
         reinterpret_cast<std::intptr_t>(packed);
}

void call_narrow(const plan::ReduceNest& nest, const cpu::ReduceKernels& kernels, cpu::Tile tile,
                 cpu::States states) {
  // The rows follow one another without gaps, so `ways` of them make one row of the kernel.
  const std::int64_t columns = tile.length;
  const std::int64_t rows = tile.rows.count / nest.ways;
  const std::int64_t left = tile.rows.count - rows * nest.ways;
  tile.rows = {rows, tile.rows.stride * nest.ways};
  tile.partner.rows = {rows, tile.partner.rows.stride * nest.ways};
  tile.length = columns * nest.ways;
  tile.key_step *= nest.ways;
  if (rows > 0) kernels.column(tile, states);
  if (left == 0) return;
  tile.data += rows * tile.rows.stride;
  tile.partner.data += rows * tile.partner.rows.stride;
  tile.key += rows * tile.key_step;
  tile.rows.count = tile.partner.rows.count = 1;
  tile.length = columns * left;
  kernels.column(tile, states);
}

}  // namespace

void Feeder::feed(const Recipe& recipe, const Patch& step, const RecipeStates& states) {
  const plan::Route& route = recipe.route;
  const std::int64_t piece = nest_.piece.extent;
  const std::int64_t length = std::min<std::int64_t>(step.length, route.longest);
  std::int64_t outputs = step.outputs();
  if (route.packs && nest_.form != Form::kNarrow && outputs * length * piece > route.elements) {
    outputs = route.elements / (length * piece);
    // Columns are quickest in whole vectors.
    if (nest_.form == Form::kColumn && outputs > 8)
      outputs = round_down(outputs, outputs >= 64 ? 32 : 8);
  } else if (nest_.form == Form::kRow && route.repeats) {
    outputs = std::min(outputs, kMaxColumnRows);
  }
  if (length == step.length && outputs == step.outputs()) return absorb(recipe, step, states);

  const auto absorb_slice = [&](std::int64_t lane, std::int64_t first) {
    const Range range = {lane, std::min(outputs, step.outputs() - lane)};
    absorb(recipe, slice_of(nest_, step, range, first, std::min(length, step.length - first)),
           recipe.from_lane(states, lane));
  };
  // The patches follow the order of memory.
  if (nest_.form == Form::kRow) {
    for (std::int64_t lane = 0; lane < step.outputs(); lane += outputs) {
      for (std::int64_t first = 0; first < step.length; first += length) absorb_slice(lane, first);
    }
  } else {
    for (std::int64_t first = 0; first < step.length; first += length) {
      for (std::int64_t lane = 0; lane < step.outputs(); lane += outputs) absorb_slice(lane, first);
    }
  }
}

cpu::Rows Feeder::fetch(const Recipe& recipe, std::size_t operand, DType dtype, const Patch& patch,
                        std::byte* buffer) {
  const Access access = recipe.route.access[operand];
  // Where the elements lie, as rows of the kernel. This leaves out the nest's `piece` loop.
  const Positions run = {patch.length, nest_.run.stride[operand]};
  cpu::Grid grid = nest_.form == Form::kRow ? cpu::Grid{patch.kept[operand], run}
                                            : cpu::Grid{run, patch.kept[operand]};
  const std::byte* data = patch.data[operand];
  if (access == Access::kInPlace) return {data, grid.rows};

  const std::int64_t rows = grid.rows.count;
  if (access == Access::kRepeated) grid.columns = {cpu::repeated_elements(dtype), 0};
  if (access == Access::kShared) grid.rows = {1, 0};
  const std::int64_t pitch = grid.columns.count * nest_.piece.extent * size_of(dtype);
  const cpu::Rows packed = {buffer, {rows, access == Access::kShared ? 0 : pitch}};
  const Held wanted = {data, patch.kept[operand].listed, patch.outputs(), patch.length, dtype};
  if (operand == kInput && held_ == wanted) return packed;
  if (operand == kInput) held_ = wanted;

  const Transfer transfer(*recipe.isa, nest_.stored[operand], dtype);
  if (nest_.piece.extent == 1) {
    transfer.read(data, grid, buffer);
    return packed;
  }
  const cpu::Grid pieces = {grid.columns, {nest_.piece.extent, nest_.piece.stride[operand]}};
  for (std::int64_t i = 0; i < grid.rows.count; ++i) {
    transfer.read(data + grid.rows[i], pieces, buffer + i * pitch);
  }
  return packed;
}

void Feeder::absorb(const Recipe& recipe, const Patch& patch, const RecipeStates& states) {
  const plan::Route& route = recipe.route;
  const bool fetched_in_place = route.access[kInput] == Access::kInPlace;
  const bool in_place = fetched_in_place && !recipe.screens_input;
  // This recipe's other buffers may cover the input that an earlier recipe has packed.
  if (fetched_in_place && (recipe.partner != PartnerIs::kNone || recipe.screens())) held_ = {};

  cpu::Tile tile;  // GCC would clear a braced one first, with a slow instruction
  tile.length = (nest_.form == Form::kRow ? patch.length : patch.outputs()) * nest_.piece.extent;
  tile.key = patch.key;
  tile.key_step = nest_.run.stride[plan::kKey];
  tile.first = patch.first;
  tile.concludes = recipe.narrows && patch.first && nest_.steps.rank() == 0 &&
                   patch.length == nest_.run.extent && nest_.folded.lanes == 1;
  tile.may_estimate = may_estimate_;
  tile.scratch = column_area_;
  tile.streaming = nest_.streaming && in_place;
  tile.upcoming = upcoming(nest_, patch, !in_place);
  tile.partner.repeats = route.repeats;
  tile.partner.is_unsigned = nest_.stored[kOther].dtype == DType::kUInt64;
  tile.zero_point = zero_point_;
  if (!in_place && nest_.form == Form::kRow)
    tile.to_next_source = to_next_source(nest_, patch, pack_area_ + route.buffer_at[kInput]);
  absorb_tile(
      recipe, pack_area_, tile, states,
      [&](std::size_t k, DType dtype, std::byte* buffer) {
        return fetch(recipe, k, dtype, patch, buffer);
      },
      [&](const cpu::ReduceKernels& kernels, const cpu::Tile& shown, cpu::States into) {
        if (nest_.form == Form::kNarrow) return call_narrow(nest_, kernels, shown, into);
        (nest_.form == Form::kRow ? kernels.row : kernels.column)(shown, into);
      });
  if (recipe.screens_input) held_ = {};
  for (std::int64_t slab = 1; slab < patch.slabs.count; ++slab) {
    tile.data += patch.slabs.stride;
    if (tile.upcoming.base != nullptr) tile.upcoming.base = tile.data;
    recipe.kernels->column(tile, recipe.from_lane(states, slab * tile.length).own);
  }
}

}  // namespace tenfold::exec
