// What each kernel source contributes to its instruction set's table.
#pragma once

#include <array>
#include <span>

#include "cpu/kernels.h"

namespace tenfold::cpu::TENFOLD_ISA {

// One reduction with one gate: its kernels by input type, null where it has none.
struct TableRow {
  Reducer reducer;
  Gate gate;
  std::array<const ReduceKernels*, static_cast<std::size_t>(DType::kComplex128) + 1> kernels;
};

using Table = std::span<const TableRow>;
extern const Table kSumTable, kExtremeTable, kArgTable, kNormTable, kGatedTable, kVarianceTable,
    kCountTable, kExactTable, kLogSumExpTable;

BinaryKernel find_binary(Arithmetic op, DType dtype);

void gather_grid(const std::byte* base, const Grid& grid, std::int64_t width, std::byte* dense);
void scatter_grid(const std::byte* dense, std::int64_t width, std::byte* base, const Grid& grid);
// Copies rows of `bytes` to rows of `pitch`, and fills those up with zeros.
void pad_rows(const std::byte* base, Positions rows, std::int64_t bytes, std::byte* padded,
              std::int64_t pitch);
void swap_bytes(DType dtype, std::byte* data, std::int64_t count);
void convert(DType from, const std::byte* in, DType to, std::byte* out, std::int64_t count);

void select(const Screen& screen, std::int64_t width, const std::byte* filler, std::byte* dense);
void mark_numbers(const Screen& screen, DType dtype, std::byte* dense);

bool resolve_indices(const std::byte* indices, std::int64_t count, const IndexRule& rule,
                     std::int64_t* offsets);
void gather_chunks(const GatherTile& tile);

extern const Kernels kKernels;

}  // namespace tenfold::cpu::TENFOLD_ISA
