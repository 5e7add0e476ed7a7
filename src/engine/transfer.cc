#include "engine/transfer.h"

#include "runtime/float_mode.h"

namespace tenfold::exec {
namespace {

template <std::int64_t kBytes, class Use>
[[gnu::noinline]] void stage_in(const cpu::Grid& grid, std::int64_t width, const Use& use) {
  Buffer<kBytes> staging;
  for_each_piece(grid, kBytes / width,
                 [&](std::int64_t offset, const cpu::Grid& piece, std::int64_t done) {
                   use(offset, piece, done, staging.data());
                 });
}

// Like for_each_piece, with a buffer for the piece. Results are small, and come here from deep in
// the stack, so only what needs a large buffer gets one.
template <class Use>
void stage(const cpu::Grid& grid, std::int64_t width, const Use& use) {
  constexpr std::int64_t kSmallBytes = 4 << 10;
  if (grid.rows.count * grid.columns.count * width <= kSmallBytes)
    return stage_in<kSmallBytes>(grid, width, use);
  stage_in<2 * kSmallBytes>(grid, width, use);
}

// One long row if the rows follow one another without gaps.
cpu::Grid as_one_row_if_dense(const cpu::Grid& grid) {
  const Positions& columns = grid.columns;
  if (columns.count == 1 && columns.listed == nullptr) return one_row(grid.rows);
  if (columns.listed != nullptr || !grid.rows.has_stride(columns.count * columns.stride))
    return grid;
  return one_row({grid.rows.count * columns.count, columns.stride});
}

}  // namespace

bool Transfer::needs_no_staging(const cpu::Grid& grid) const {
  return !stored_.swapped && grid.columns.has_stride(size_of(stored_.dtype)) &&
         (grid.rows.count == 1 || grid.columns.count >= 64);
}

void Transfer::read(const std::byte* base, const cpu::Grid& given, std::byte* dense) const {
  const cpu::Grid grid = as_one_row_if_dense(given);
  const std::int64_t width = size_of(stored_.dtype);
  const auto fetch = [&](const std::byte* from, const cpu::Grid& piece, std::byte* to) {
    pack_.gather(from, piece, width, to);
    if (stored_.swapped)
      pack_.swap_bytes(stored_.dtype, to, piece.rows.count * piece.columns.count);
  };
  if (stored_.dtype == working_) return fetch(base, grid, dense);

  if (needs_no_staging(grid)) {
    const std::int64_t pitch = grid.columns.count * size_of(working_);
    for (std::int64_t i = 0; i < grid.rows.count; ++i) {
      pack_.convert(stored_.dtype, base + grid.rows[i], working_, dense + i * pitch,
                    grid.columns.count);
    }
    return;
  }
  stage(grid, width,
        [&](std::int64_t offset, const cpu::Grid& piece, std::int64_t done, std::byte* staging) {
          fetch(base + offset, piece, staging);
          pack_.convert(stored_.dtype, staging, working_, dense + done * size_of(working_),
                        piece.rows.count * piece.columns.count);
        });
}

void Transfer::write(const std::byte* dense, std::byte* base, const cpu::Grid& given) const {
  const cpu::Grid grid = as_one_row_if_dense(given);
  const std::int64_t width = size_of(stored_.dtype);
  if (stored_.is_native(working_)) return pack_.scatter(dense, width, base, grid);

  if (needs_no_staging(grid)) {
    const std::int64_t pitch = grid.columns.count * size_of(working_);
    for (std::int64_t i = 0; i < grid.rows.count; ++i) {
      pack_.convert(working_, dense + i * pitch, stored_.dtype, base + grid.rows[i],
                    grid.columns.count);
    }
    return;
  }
  stage(grid, width,
        [&](std::int64_t offset, const cpu::Grid& piece, std::int64_t done, std::byte* staging) {
          const std::int64_t count = piece.rows.count * piece.columns.count;
          pack_.convert(working_, dense + done * size_of(working_), stored_.dtype, staging, count);
          if (stored_.swapped) pack_.swap_bytes(stored_.dtype, staging, count);
          pack_.scatter(staging, width, base + offset, piece);
        });
}

Element identity_in(const cpu::Kernels& isa, double identity, DType dtype) {
  if (dtype == DType::kBool) identity = identity > 0 ? 1 : 0;
  const std::array<double, 2> parts = {identity, identity == 0 ? identity : 0};  // -0 in both
  const runtime::DefaultFloatMode mode;
  Element element = {};
  isa.pack.convert(is_complex(dtype) ? DType::kComplex128 : DType::kFloat64,
                   reinterpret_cast<const std::byte*>(parts.data()), dtype, element.data(), 1);
  return element;
}

}  // namespace tenfold::exec
