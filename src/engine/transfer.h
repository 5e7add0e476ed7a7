// Moves tiles between an array, however it is stored, and a dense buffer of the type a kernel
// wants.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtypes.h"
#include "engine/kernels.h"
#include "engine/memory.h"

namespace tenfold::exec {

// Uninitialised stack space.
template <std::int64_t kSize>
struct alignas(kCacheLine) Buffer {
  std::byte* data() { return bytes.data(); }
  std::array<std::byte, static_cast<std::size_t>(kSize)> bytes;
};

// Calls use(offset, piece, elements before it) on pieces of at most `most` elements, in order.
template <class Use>
void for_each_piece(const cpu::Grid& grid, std::int64_t most, const Use& use) {
  const std::int64_t columns = grid.columns.count;
  if (grid.rows.count * columns <= most) return use(0, grid, 0);
  const std::int64_t height = std::max<std::int64_t>(most / columns, 1);
  for (std::int64_t i = 0; i < grid.rows.count; i += height) {
    const Stretch down = slice(grid.rows, i, std::min(height, grid.rows.count - i));
    for (std::int64_t j = 0; j < columns; j += most) {
      const Stretch across = slice(grid.columns, j, std::min(most, columns - j));
      use(down.origin + across.origin, cpu::Grid{down.positions, across.positions},
          i * columns + j);
    }
  }
}

class Transfer {
 public:
  Transfer(const cpu::Kernels& kernels, Encoding stored, DType working)
      : pack_(kernels.pack), stored_(stored), working_(working) {}

  void read(const std::byte* base, const cpu::Grid& given, std::byte* dense) const;
  void write(const std::byte* dense, std::byte* base, const cpu::Grid& given) const;

 private:
  [[nodiscard]] bool needs_no_staging(const cpu::Grid& grid) const;

  const cpu::PackKernels& pack_;
  Encoding stored_;
  DType working_;
};

inline cpu::Grid one_row(const Positions& columns) { return {{1, 0}, columns}; }

// An operation's identity in any type. An infinity becomes that end of the type's range.
Element identity_in(const cpu::Kernels& isa, double identity, DType dtype);

inline void fill(const cpu::Kernels& isa, const std::byte* element, DType dtype, std::int64_t count,
                 std::byte* dense) {
  isa.pack.gather(element, one_row({count, 0}), size_of(dtype), dense);
}

}  // namespace tenfold::exec
