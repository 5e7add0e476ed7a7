#include "reduce/kernels/tables.h"
#include "simd/tiers.h"

namespace tenfold::cpu::TENFOLD_LENDING_ISA {
extern const ReduceCatalogue kReduceCatalogue;
// NOLINTNEXTLINE(readability-redundant-declaration): not if it is borrowed
const BriefKernel* find_brief(Reducer reducer, Gate gate, DType dtype);
}  // namespace tenfold::cpu::TENFOLD_LENDING_ISA

namespace tenfold::cpu::TENFOLD_ISA {
namespace {

const ReduceKernels* find_reduce(Reducer reducer, Gate gate, DType dtype) {
  for (const Table* table :
       {&kExactTable, &kSumTable, &kExtremeTable, &kArgTable, &kNormTable, &kVarianceTable,
        &kIntegerVarianceTable, &kGatedTable, &kCountTable, &kLogSumExpTable}) {
    for (const TableRow& row : *table) {
      const ReduceKernels* kernels = row.kernels[static_cast<std::size_t>(dtype)];
      if (row.reducer == reducer && row.gate == gate && kernels != nullptr) return kernels;
    }
  }
  if constexpr (kRareKernels != RareKernels::kBorrowed) return nullptr;
  return TENFOLD_LENDING_ISA::kReduceCatalogue.find(reducer, gate, dtype);
}

}  // namespace

extern constinit const ReduceCatalogue kReduceCatalogue = {find_reduce,
                                                           TENFOLD_LENDING_ISA::find_brief};

}  // namespace tenfold::cpu::TENFOLD_ISA
