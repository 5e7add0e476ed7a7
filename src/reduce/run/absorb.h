// The last stretch from the operands to the kernels, which reductions and groups share.
#pragma once

#include <cstdint>

#include "reduce/run/recipe.h"

namespace tenfold::exec {

// The same rows of the input, the mask and the partner, in the kernels' types. Those that a recipe
// does not read are null.
using OperandRows = plan::PerOperand<cpu::Rows>;

// Replaces what the recipe must leave out by elements that change nothing. The operands that this
// changes then lie in their buffers in `pack_area`, where they may have been before.
void screen(const Recipe& recipe, std::int64_t length, std::byte* pack_area, OperandRows& rows);

// Shows one tile to a recipe's kernels. fetch(operand, dtype, buffer) returns an operand's rows,
// where they lie or packed into the buffer, and call(kernels, tile, states) runs one of the
// kernels. This sets the tile's data, rows, flip and partner, and the caller has set the rest.
template <class Fetch, class Call>
void absorb_tile(const Recipe& recipe, std::byte* pack_area, cpu::Tile& tile,
                 const RecipeStates& states, const Fetch& fetch, const Call& call) {
  const plan::Route& route = recipe.route;
  const auto operand = [&](std::size_t k, DType dtype) {
    if (route.access[k] == plan::Access::kUnread) return cpu::Rows{};
    return fetch(k, dtype, pack_area + route.buffer_at[k]);
  };
  OperandRows rows;  // GCC would clear a braced array first, with a slow instruction
  rows[kInput] = operand(kInput, recipe.kernels->traits.input);
  rows[kMask] = operand(kMask, DType::kBool);
  rows[kOther] = operand(kOther, recipe.kernels->traits.partner);
  if (recipe.screens()) screen(recipe, tile.length, pack_area, rows);

  const cpu::Rows& partner = rows[recipe.partner == PartnerIs::kMask ? kMask : kOther];
  tile.partner.data = partner.data;
  tile.partner.rows = partner.rows;
  tile.partner.inverted = recipe.inverts_mask && !recipe.screens();  // which turns it round
  const auto show = [&](const cpu::ReduceKernels& kernels, cpu::Tile& shown, const cpu::Rows& from,
                        cpu::States into) {
    shown.data = from.data;
    shown.rows = from.rows;
    shown.flip = kernels.flip;
    call(kernels, shown, into);
  };
  // The tally goes first. Its work then hides behind the wait for the mask, and that of the kernels
  // behind the wait for the input.
  if (recipe.tally != nullptr) {
    cpu::Tile of_mask = tile;
    of_mask.upcoming = {};
    of_mask.to_next_source = 0;
    show(*recipe.tally, of_mask, rows[kMask], states.tally);
  }
  show(*recipe.kernels, tile, rows[kInput], states.own);
}

}  // namespace tenfold::exec
