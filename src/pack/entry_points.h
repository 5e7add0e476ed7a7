// What each source of packing kernels contributes to its instruction set's table.
#pragma once

#include "pack/kernels.h"

namespace tenfold::cpu::TENFOLD_ISA {

void gather_grid(const std::byte* base, const Grid& grid, std::int64_t width, std::byte* dense);
void scatter_grid(const std::byte* dense, std::int64_t width, std::byte* base, const Grid& grid);
void swap_bytes(DType dtype, std::byte* data, std::int64_t count);
void convert(DType from, const std::byte* in, DType to, std::byte* out, std::int64_t count);

void select(const Screen& screen, std::int64_t width, const std::byte* filler, std::byte* dense);
void invert(const Rows& bytes, std::int64_t length, std::byte* dense);
void mark_numbers(const Screen& screen, DType dtype, std::byte* dense);

void lay(const std::byte* base, const TrackGrid& grid, std::int64_t width, std::byte* laid);
void unlay(const std::byte* laid, std::int64_t width, std::byte* base, const TrackGrid& grid);
void split_integers(bool is_signed, std::byte* data, std::byte* rests, std::int64_t count);

// For other kernels: copies rows of `bytes` to rows of `pitch`, and fills those up with zeros.
void pad_rows(const std::byte* base, Positions rows, std::int64_t bytes, std::byte* padded,
              std::int64_t pitch);

}  // namespace tenfold::cpu::TENFOLD_ISA
