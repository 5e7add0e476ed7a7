#include "reduce/run/absorb.h"

#include "engine/transfer.h"

namespace tenfold::exec {

static_assert(cpu::kRowLookBackBytes <= plan::kBufferLeadBytes);

void screen(const Recipe& recipe, std::int64_t length, std::byte* pack_area, OperandRows& rows) {
  static constexpr Element kZero = {};
  const cpu::Kernels& isa = *recipe.isa;
  const ReduceTraits& traits = recipe.kernels->traits;
  const auto buffer = [&](std::size_t k) { return pack_area + recipe.route.buffer_at[k]; };
  const auto now_in_buffer = [&](std::size_t k, DType dtype) {
    rows[k] = {buffer(k), {rows[kInput].rows.count, length * size_of(dtype)}};
  };
  const auto select = [&](std::size_t k, DType dtype, const Element& filler) {
    isa.pack.select({rows[k], rows[kMask], length}, size_of(dtype), filler.data(), buffer(k));
    now_in_buffer(k, dtype);
  };
  if (recipe.inverts_mask) {
    isa.pack.invert(rows[kMask], length, buffer(kMask));
    now_in_buffer(kMask, DType::kBool);
  }
  if (recipe.screens_nan) {
    isa.pack.mark_numbers({rows[kInput], rows[kMask], length}, traits.input, buffer(kMask));
    now_in_buffer(kMask, DType::kBool);
  }
  if (recipe.screens_input) select(kInput, traits.input, recipe.neutral);
  if (recipe.partner == PartnerIs::kOther && recipe.screens_partner) {
    select(kOther, traits.partner, kZero);
  } else if (recipe.partner == PartnerIs::kKept) {
    Transfer(isa, {DType::kBool, false}, traits.partner)
        .read(rows[kMask].data, {rows[kMask].rows, {length, 1}}, buffer(kOther));
    now_in_buffer(kOther, traits.partner);
  }
}

}  // namespace tenfold::exec
