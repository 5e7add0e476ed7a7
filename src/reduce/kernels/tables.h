// What each source of reduction kernels contributes to its instruction set's table.
#pragma once

#include <array>
#include <span>

#include "reduce/kernels/kernels.h"

namespace tenfold::cpu::TENFOLD_ISA {

// One reduction with one gate: its kernels by input type, null where it has none.
struct TableRow {
  Reducer reducer;
  Gate gate;
  std::array<const ReduceKernels*, static_cast<std::size_t>(DType::kComplex128) + 1> kernels;
};

using Table = std::span<const TableRow>;
extern const Table kExactTable, kSumTable, kExtremeTable, kArgTable, kNormTable, kGatedTable,
    kVarianceTable, kIntegerVarianceTable, kCountTable, kLogSumExpTable;

const BriefKernel* find_brief(Reducer reducer, Gate gate, DType dtype);

}  // namespace tenfold::cpu::TENFOLD_ISA
