#include "cpu/entry_points.h"

#define TENFOLD_QUOTE_EXPANDED(name) #name
#define TENFOLD_QUOTE(name) TENFOLD_QUOTE_EXPANDED(name)

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

const ReduceKernels* find_reduce(Reducer reducer, Gate gate, DType dtype) {
  for (const Table* table : {&kSumTable, &kExtremeTable, &kArgTable, &kNormTable, &kVarianceTable,
                             &kIntegerVarianceTable, &kGatedTable, &kCountTable, &kExactTable,
                             &kLogSumExpTable, &kQuantizedTable}) {
    for (const TableRow& row : *table) {
      const ReduceKernels* kernels = row.kernels[static_cast<std::size_t>(dtype)];
      if (row.reducer == reducer && row.gate == gate && kernels != nullptr) return kernels;
    }
  }
  return nullptr;
}

}  // namespace

constinit const Kernels kKernels = {
    .isa = TENFOLD_QUOTE(TENFOLD_ISA),
    .reduce = find_reduce,
    .binary = find_binary,
    .pack = {gather_grid, scatter_grid, swap_bytes, convert, select, mark_numbers, invert},
    .index = {truncate_indices, resolve_indices, gather_chunks, find_combine, find_bag,
              find_scatter_sum},
};

}  // namespace tenfold::cpu::TENFOLD_ISA
