// Moves tiles between an array, however it is stored, and a dense buffer of the type a kernel
// wants.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtypes.h"
#include "engine/kernels.h"

namespace tenfold::exec {

// Uninitialised stack space.
template <std::int64_t kSize>
struct alignas(kCacheLine) Buffer {
  std::byte* data() { return bytes.data(); }
  std::array<std::byte, static_cast<std::size_t>(kSize)> bytes;
};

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

inline void fill(const cpu::Kernels& isa, const std::byte* element, DType dtype, std::int64_t count,
                 std::byte* dense) {
  isa.pack.gather(element, one_row({count, 0}), size_of(dtype), dense);
}

}  // namespace tenfold::exec
