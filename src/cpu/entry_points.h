// What each kernel source contributes to its instruction set's table.
#pragma once

#include "cpu/kernels.h"
#include "cpu/reduce/tables.h"

namespace tenfold::cpu::TENFOLD_ISA {

BinaryKernel find_binary(Arithmetic op, DType dtype);

void gather_grid(const std::byte* base, const Grid& grid, std::int64_t width, std::byte* dense);
void scatter_grid(const std::byte* dense, std::int64_t width, std::byte* base, const Grid& grid);
void swap_bytes(DType dtype, std::byte* data, std::int64_t count);
void convert(DType from, const std::byte* in, DType to, std::byte* out, std::int64_t count);

void select(const Screen& screen, std::int64_t width, const std::byte* filler, std::byte* dense);
void invert(const Rows& bytes, std::int64_t length, std::byte* dense);
void mark_numbers(const Screen& screen, DType dtype, std::byte* dense);

bool truncate_indices(const std::byte* floats, std::int64_t count, std::byte* indices);
bool resolve_indices(const std::byte* indices, std::int64_t count, const IndexRule& rule,
                     std::int64_t* offsets);
void gather_chunks(const GatherTile& tile);
CombineKernel find_combine(Combine op, DType from, DType into);
BagKernel find_bag(DType dtype, bool weighted);
const ScatterSumKernels* find_scatter_sum(DType dtype);

extern const Kernels kKernels;

}  // namespace tenfold::cpu::TENFOLD_ISA
