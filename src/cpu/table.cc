#include "cpu/entry_points.h"

#define TENFOLD_QUOTE_EXPANDED(name) #name
#define TENFOLD_QUOTE(name) TENFOLD_QUOTE_EXPANDED(name)

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

const ReduceKernels* find_reduce(Reducer reducer, DType dtype) {
  for (const auto find : {find_sum, find_extreme, find_arg_extreme, find_norm}) {
    if (const ReduceKernels* kernels = find(reducer, dtype)) return kernels;
  }
  return nullptr;
}

}  // namespace

constinit const Kernels kKernels = {
    .isa = TENFOLD_QUOTE(TENFOLD_ISA),
    .reduce = find_reduce,
    .binary = find_binary,
    .pack = {gather_grid, scatter_grid, swap_bytes, convert},
    .index = {resolve_indices, gather_chunks},
};

}  // namespace tenfold::cpu::TENFOLD_ISA
