#include "reduce/run/feed.h"

#include <algorithm>

#include "engine/transfer.h"
#include "numerics/requantization.h"
#include "reduce/run/screen.h"

namespace tenfold::exec {

using plan::Form;
using plan::kInput;
using plan::kMask;
using plan::kOther;

const Route& Feeder::route_of(const Recipe& recipe) {
  if (routed_ != &recipe) route_ = route_for(pass_, recipe);
  routed_ = &recipe;
  return route_;
}

bool Feeder::takes_slabs() {
  const auto packs = [this](const Recipe& recipe) { return route_of(recipe).packs; };
  return !nest_.reads[kMask] && !nest_.reads[kOther] && std::ranges::none_of(pass_.recipes, packs);
}

void Feeder::feed(const Recipe& recipe, const Patch& step, const RecipeStates& states) {
  const Route& route = route_of(recipe);
  const std::int64_t piece = nest_.piece.extent;
  const std::int64_t length = std::min(step.length, route.longest);
  std::int64_t outputs = step.outputs();
  if (route.packs && nest_.form != Form::kNarrow && outputs * length * piece > route.elements) {
    outputs = route.elements / (length * piece);
    if (nest_.form == Form::kColumn && outputs > 8)
      outputs = round_down(outputs, outputs >= 64 ? 32 : 8);
  } else if (nest_.form == Form::kRow && route.has(Access::kRepeated)) {
    outputs = std::min(outputs, kMaxColumnRows);
  }
  if (length == step.length && outputs == step.outputs())
    return absorb(recipe, route, step, states);

  const auto absorb_slice = [&](std::int64_t lane, std::int64_t first) {
    const plan::OutputRange range = {lane, std::min(outputs, step.outputs() - lane)};
    absorb(recipe, route, slice_of(step, range, first, std::min(length, step.length - first)),
           states.at(lane, recipe));
  };
  // In the order of memory.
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

Patch Feeder::slice_of(const Patch& step, plan::OutputRange outputs, std::int64_t first,
                       std::int64_t length) const {
  Patch patch = {
      {}, {}, length, step.key + first * nest_.run.stride[plan::kKey], step.first && first == 0};
  for (std::size_t k = 0; k < plan::kOperands; ++k) {
    const Stretch kept = slice(step.kept[k], outputs.first, outputs.count);
    patch.data[k] = step.data[k] + kept.origin + first * nest_.run.stride[k];
    patch.kept[k] = kept.positions;
  }
  return patch;
}

// The input's, the mask's and the partner's buffers follow one another, each after some room for
// Row kernels to look back into. A repeated partner is alone, and takes more than its share.
std::byte* Feeder::buffer_for(std::size_t operand, const Recipe& recipe, const Route& route) const {
  std::byte* buffer = pack_area_ + cpu::kRowLookBackBytes;
  const auto skip = [&](std::int64_t width) {
    buffer += round_up(route.elements * width, kCacheLine) + cpu::kRowLookBackBytes;
  };
  if (operand == kInput || route.access[operand] == Access::kRepeated) return buffer;
  skip(size_of(recipe.kernels->traits.input));
  if (operand == kOther && (route.reads_mask || recipe.screens_nan)) skip(1);
  return buffer;
}

// With the kernel's rows as its rows. Pieces are left out.
cpu::Grid Feeder::grid_of(std::size_t operand, const Patch& patch) const {
  const Positions run = {patch.length, nest_.run.stride[operand]};
  return nest_.form == Form::kRow ? cpu::Grid{patch.kept[operand], run}
                                  : cpu::Grid{run, patch.kept[operand]};
}

cpu::Rows Feeder::fetch(std::size_t operand, Access how, DType dtype, const Patch& patch,
                        std::byte* buffer) {
  cpu::Grid grid = grid_of(operand, patch);
  const std::byte* data = patch.data[operand];
  if (how == Access::kInPlace) return {data, grid.rows};

  const std::int64_t rows = grid.rows.count;
  if (how == Access::kRepeated) grid.columns = {cpu::repeated_elements(dtype), 0};
  if (how == Access::kShared) grid.rows = {1, 0};
  const std::int64_t pitch = grid.columns.count * nest_.piece.extent * size_of(dtype);
  const cpu::Rows packed = {buffer, {rows, how == Access::kShared ? 0 : pitch}};
  const Held wanted = {data, patch.kept[operand].listed, patch.outputs(), patch.length, dtype};
  if (operand == kInput && held_ == wanted) return packed;
  if (operand == kInput) held_ = wanted;

  const Transfer transfer(pass_.isa, pass_.encoding[operand], dtype);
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

void Feeder::absorb(const Recipe& recipe, const Route& route, const Patch& patch,
                    const RecipeStates& states) {
  const ReduceTraits& traits = recipe.kernels->traits;
  const cpu::Grid grid = grid_of(kInput, patch);
  const std::int64_t length = grid.columns.count * nest_.piece.extent;
  const auto buffer = [&](std::size_t operand) { return buffer_for(operand, recipe, route); };
  const auto operand = [&](std::size_t k, DType dtype) {
    return fetch(k, route.access[k], dtype, patch, buffer(k));
  };
  // Another recipe's buffers lie elsewhere, so they may cover what was held.
  const bool alone = recipe.partner == PartnerIs::kNone && !recipe.screens();
  if (!alone && route.access[kInput] == Access::kInPlace) held_ = {};

  // These and the tile are filled in one by one. GCC would clear them first, with a slow
  // instruction.
  OperandRows rows;
  rows[kInput] = operand(kInput, traits.input);
  rows[kMask] = route.reads_mask ? operand(kMask, DType::kBool) : cpu::Rows{};
  rows[kOther] =
      recipe.partner == PartnerIs::kOther ? operand(kOther, traits.partner) : cpu::Rows{};
  if (recipe.screens()) {
    screen(pass_.isa, recipe, length, {buffer(kInput), buffer(kMask), buffer(kOther)}, rows);
    if (recipe.screens_input) held_ = {};
  }
  const cpu::Rows& input = rows[kInput];
  const cpu::Rows& keep = rows[kMask];
  const cpu::Rows& partner = recipe.partner == PartnerIs::kMask ? keep : rows[kOther];

  const bool in_place = route.access[kInput] == Access::kInPlace && !recipe.screens_input;
  cpu::Tile tile;
  tile.data = input.data;
  tile.rows = input.rows;
  tile.length = length;
  tile.key = patch.key;
  tile.key_step = nest_.run.stride[plan::kKey];
  tile.first = patch.first;
  tile.scratch = column_area_;
  tile.streaming = nest_.streaming && in_place;
  tile.upcoming = upcoming(patch, !in_place);
  tile.partner.data = partner.data;
  tile.partner.rows = partner.rows;
  tile.partner.repeats = route.has(Access::kRepeated);
  tile.partner.is_unsigned = pass_.encoding[kOther].dtype == DType::kUInt64;
  tile.partner.inverted = recipe.inverts_mask && !recipe.screens();
  if (pass_.requantization != nullptr) tile.zero_point = pass_.requantization->zero_point;
  if (!in_place && nest_.form == Form::kRow) tile.to_next_source = to_next_source(patch, tile.data);
  // The tally goes first. Its work then hides behind the wait for the mask, and that of the kernels
  // behind the wait for the input.
  if (recipe.tally != nullptr) {
    cpu::Tile of_mask = tile;
    of_mask.data = keep.data;
    of_mask.rows = keep.rows;
    of_mask.upcoming = {};
    of_mask.to_next_source = 0;
    call(*recipe.tally, of_mask, states.tally);
  }
  call(*recipe.kernels, tile, states.own);
  for (std::int64_t slab = 1; slab < patch.slabs.count; ++slab) {
    tile.data += patch.slabs.stride;
    if (tile.upcoming.base != nullptr) tile.upcoming.base = tile.data;
    recipe.kernels->column(tile, advanced(states.own, slab * length, traits));
  }
}

cpu::Upcoming Feeder::upcoming(const Patch& patch, bool packed) const {
  if (nest_.form != Form::kColumn) return {};
  const std::int64_t width = size_of(pass_.encoding[kInput].dtype);
  const std::int64_t along = nest_.run.stride[kInput];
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

// Memory would else be idle while the kernel works on the packed copy. It fetches as many bytes as
// it reads, so of a strided source only the start, and of a narrower type some twice.
std::int64_t Feeder::to_next_source(const Patch& patch, const std::byte* packed) const {
  const Positions& kept = patch.kept[kInput];
  const std::int64_t along = nest_.run.stride[kInput];
  if (kept.listed != nullptr || along <= 0 || along > 4 * size_of(pass_.encoding[kInput].dtype))
    return 0;
  const std::int64_t row_bytes = patch.length * along;
  const std::int64_t apart = kept.count == 1 ? row_bytes : kept.stride;
  if (apart <= 0 || apart > 2 * row_bytes) return 0;
  return reinterpret_cast<std::intptr_t>(patch.data[kInput]) + kept.count * apart -
         reinterpret_cast<std::intptr_t>(packed);
}

void Feeder::call(const cpu::ReduceKernels& kernels, cpu::Tile& tile, cpu::States states) const {
  tile.flip = kernels.flip;
  if (nest_.form == Form::kNarrow) return call_narrow(kernels, tile, states);
  (nest_.form == Form::kRow ? kernels.row : kernels.column)(tile, states);
}

void Feeder::call_narrow(const cpu::ReduceKernels& kernels, cpu::Tile tile,
                         cpu::States states) const {
  // The rows are dense, so `ways` of them make one.
  const std::int64_t columns = tile.length;
  const std::int64_t rows = tile.rows.count / nest_.ways;
  const std::int64_t left = tile.rows.count - rows * nest_.ways;
  tile.rows = {rows, tile.rows.stride * nest_.ways};
  tile.partner.rows = {rows, tile.partner.rows.stride * nest_.ways};
  tile.length = columns * nest_.ways;
  tile.key_step *= nest_.ways;
  if (rows > 0) kernels.column(tile, states);
  if (left == 0) return;
  tile.data += rows * tile.rows.stride;
  tile.partner.data += rows * tile.partner.rows.stride;
  tile.key += rows * tile.key_step;
  tile.rows.count = tile.partner.rows.count = 1;
  tile.length = columns * left;
  kernels.column(tile, states);
}

}  // namespace tenfold::exec
