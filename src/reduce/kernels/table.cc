#include "reduce/kernels/tables.h"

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

extern constinit const ReduceCatalogue kReduceCatalogue = {find_reduce};

}  // namespace tenfold::cpu::TENFOLD_ISA
