#include "reduce/run/screen.h"

#include "engine/transfer.h"

namespace tenfold::exec {

using plan::kInput;
using plan::kMask;
using plan::kOther;

void screen(const cpu::Kernels& isa, const Recipe& recipe, std::int64_t length,
            const plan::PerOperand<std::byte*>& buffers, OperandRows& rows) {
  static constexpr Element kZero = {};
  const ReduceTraits& traits = recipe.kernels->traits;
  const auto now_in_buffer = [&](std::size_t k, DType dtype) {
    rows[k] = {buffers[k], {rows[kInput].rows.count, length * size_of(dtype)}};
  };
  const auto select = [&](std::size_t k, DType dtype, const Element& filler) {
    isa.pack.select({rows[k], rows[kMask], length}, size_of(dtype), filler.data(), buffers[k]);
    now_in_buffer(k, dtype);
  };
  if (recipe.inverts_mask) {
    isa.pack.invert(rows[kMask], length, buffers[kMask]);
    now_in_buffer(kMask, DType::kBool);
  }
  if (recipe.screens_nan) {
    isa.pack.mark_numbers({rows[kInput], rows[kMask], length}, traits.input, buffers[kMask]);
    now_in_buffer(kMask, DType::kBool);
  }
  if (recipe.screens_input) select(kInput, traits.input, recipe.neutral);
  if (recipe.partner == PartnerIs::kOther && recipe.screens_partner) {
    select(kOther, traits.partner, kZero);
  } else if (recipe.partner == PartnerIs::kKept) {
    Transfer(isa, {DType::kBool, false}, traits.partner)
        .read(rows[kMask].data, {rows[kMask].rows, {length, 1}}, buffers[kOther]);
    now_in_buffer(kOther, traits.partner);
  }
}

}  // namespace tenfold::exec
