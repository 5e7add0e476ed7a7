// What each source of reduction kernels contributes to its instruction set's table.
#pragma once

#include <array>
#include <span>

#include "cpu/reduce/kernels.h"

namespace tenfold::cpu::TENFOLD_ISA {

// One reduction with one gate: its kernels by input type, null where it has none.
struct TableRow {
  Reducer reducer;
  Gate gate;
  std::array<const ReduceKernels*, static_cast<std::size_t>(DType::kComplex128) + 1> kernels;
};

using Table = std::span<const TableRow>;
extern const Table kSumTable, kExtremeTable, kArgTable, kNormTable, kGatedTable, kVarianceTable,
    kIntegerVarianceTable, kCountTable, kExactTable, kLogSumExpTable, kQuantizedTable;

// Copies rows of `bytes` to rows of `pitch`, and fills those up with zeros. In pack/move.cc.
void pad_rows(const std::byte* base, Positions rows, std::int64_t bytes, std::byte* padded,
              std::int64_t pitch);

}  // namespace tenfold::cpu::TENFOLD_ISA
