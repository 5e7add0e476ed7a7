// Packs a tile whose rows are neighbours in memory, by shuffling 16-byte squares.
#pragma once

#include <algorithm>
#include <array>

#include "pack/kernels.h"
#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// A vector holds one square or two side by side; interleaving never crosses between them.
template <class T, std::size_t kMostLanes = 32 / sizeof(T)>
class Transposer {
 public:
  using D = hn::CappedTag<T, kMostLanes>;
  static constexpr std::int64_t kSide = 16 / kBytes<T>;

  using Square = std::array<hn::Vec<D>, static_cast<std::size_t>(kSide)>;

  // Vector i has element i of each of the lines that lie `stride` apart.
  static HWY_INLINE Square across(const std::byte* from, std::int64_t stride) {
    return across_each(from, [stride](std::int64_t j) { return j * stride; });
  }

  // The same for lines that lie at offset(j).
  template <class Offset>
  static HWY_INLINE Square across_each(const std::byte* from, Offset offset) {
    return turn<kSide>(fetch(from, offset, 0));
  }

  // The way back from that.
  template <class Offset>
  static HWY_INLINE void store_across(const Square& square, std::byte* to, Offset offset) {
    const Square lines = turn<kSide>(square);
    const hn::Full128<T> line;
    TENFOLD_UNROLL
    for (std::int64_t j = 0; j < kSide; ++j) {
      const auto both = lines[static_cast<std::size_t>(j)];
      if constexpr (kLanes<D> == kSide) {
        store(both, to + offset(j));
      } else {
        store(hn::LowerHalf(line, both), to + offset(j));
        store(hn::UpperHalf(line, both), to + offset(j + kSide));
      }
    }
  }

  // Whether run() may be used. If columns are shorter than a square's side, loads pass their ends,
  // which is safe only where another column follows at once.
  static bool accepts(const Grid& grid) {
    const bool overruns_safely = grid.columns.listed == nullptr &&
                                 grid.columns.stride >= kBytes<T> && grid.columns.stride <= 64;
    return grid.rows.count > 1 && grid.rows.has_stride(kBytes<T>) &&
           (grid.rows.count >= kSide || overruns_safely) && safe_columns(grid) >= kLanes<D>;
  }

  // Returns how many leading columns it packed, into rows that lie `pitch` apart.
  static std::int64_t run(const std::byte* base, const Grid& grid, std::byte* dense,
                          std::int64_t pitch) {
    const std::int64_t columns = safe_columns(grid);
    const std::int64_t rows = grid.rows.count;
    if (grid.columns.listed != nullptr) {
      const std::int64_t* listed = grid.columns.listed;
      sweep(
          base, [=](std::int64_t j) { return listed[j]; }, rows, columns, dense, pitch, 0);
      return columns;
    }
    const auto spaced = [stride = grid.columns.stride](std::int64_t j) { return j * stride; };
    if (std::abs(grid.columns.stride) > 256) {
      sweep(base, spaced, rows, columns, dense, pitch, kColumnsAhead * grid.columns.stride);
      return columns;
    }
    // Close columns stay in L1, so each band of rows can cross them all in one tight loop. In a
    // thin band the compiler drops the shuffles that only the other rows need.
    // The bands also fetch about the first half of the tile that follows.
    std::int64_t ahead = grid.columns.count * grid.columns.stride;
    for (std::int64_t row = 0; row < rows; row += kSide) {
      const std::int64_t top = std::min(row, std::max<std::int64_t>(rows - kSide, 0));
      const auto band = rows == 2   ? cross<2>
                        : rows == 3 ? cross<3>
                        : rows == 4 ? cross<4>
                                    : cross<kSide>;
      band(base + top * kBytes<T>, grid.columns.stride, std::min(rows, kSide), columns,
           dense + top * pitch, pitch, ahead);
      ahead += columns / kLanes<D> * kFetched;
    }
    return columns;
  }

 private:
  static constexpr std::int64_t kColumnsAhead = 24;
  static constexpr std::int64_t kFetched =
      kLanes<D> * 16 / 2;  // half of what a vector of squares reads

  static std::int64_t safe_columns(const Grid& grid) {
    const std::int64_t overrun = 16 - grid.rows.count * kBytes<T>;
    return grid.columns.count - (overrun > 0 ? ceil_div(overrun, grid.columns.stride) : 0);
  }

  // Ragged edges are covered by squares that overlap their neighbours. Distant columns are fetched
  // `ahead` bytes early.
  template <class Offset>
  static HWY_NOINLINE void sweep(const std::byte* base, Offset offset, std::int64_t rows,
                                 std::int64_t columns, std::byte* dense, std::int64_t pitch,
                                 std::int64_t ahead) {
    for (std::int64_t next_column = 0; next_column < columns; next_column += kLanes<D>) {
      const std::int64_t column = std::min(next_column, columns - kLanes<D>);
      for (std::int64_t j = 0; ahead != 0 && j < kLanes<D>; ++j) {
        prefetch_bytes(base, offset(column + j) + ahead,
                       std::min(rows * kBytes<T>, 2 * kCacheLine));
      }
      for (std::int64_t next_row = 0; next_row < rows; next_row += kSide) {
        const std::int64_t row = std::min(next_row, rows - kSide);
        const Square square = turn<kSide>(fetch(base + row * kBytes<T>, offset, column));
        put(square, kSide, dense + row * pitch + column * kBytes<T>, pitch);
      }
    }
  }

  template <std::int64_t kMostRows>
  static HWY_NOINLINE void cross(const std::byte* base, std::int64_t stride, std::int64_t rows,
                                 std::int64_t columns, std::byte* dense, std::int64_t pitch,
                                 std::int64_t ahead) {
    const std::int64_t last = columns - kLanes<D>;
    for (std::int64_t next = 0; next < columns; next += kLanes<D>) {
      const std::int64_t column = std::min(next, last);
      for (std::int64_t at = 0; at < kFetched; at += kCacheLine) prefetch(base, ahead + at);
      ahead += kFetched;
      put(across(base + column * stride, stride), kMostRows <= 4 ? kMostRows : rows,
          dense + column * kBytes<T>, pitch);
    }
  }

  static HWY_INLINE void put(const Square& square, std::int64_t rows, std::byte* to,
                             std::int64_t pitch) {
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < kSide; ++i) {
      if (i < rows) store(square[static_cast<std::size_t>(i)], to + i * pitch);
    }
  }

  template <class Offset>
  static HWY_INLINE Square fetch(const std::byte* from, Offset offset, std::int64_t column) {
    return array_from<kSide>([&](std::size_t i) TENFOLD_INLINED {
      const std::int64_t j = column + static_cast<std::int64_t>(i);
      const hn::Full128<T> line;
      if constexpr (kLanes<D> == kSide) {
        return load(line, from + offset(j));
      } else {
        return hn::Combine(D(), load(line, from + offset(j + kSide)), load(line, from + offset(j)));
      }
    });
  }

  // Riffling the top half of the lines with the bottom half log2(side) times transposes them.
  template <std::int64_t kLeft>
  static HWY_INLINE Square turn(const Square& lines) {
    const Square riffled = array_from<kSide>([&](std::size_t i) TENFOLD_INLINED {
      return i % 2 == 0 ? hn::InterleaveLower(D(), lines[i / 2], lines[(i + kSide) / 2])
                        : hn::InterleaveUpper(D(), lines[i / 2], lines[(i + kSide) / 2]);
    });
    if constexpr (kLeft > 2) return turn<kLeft / 2>(riffled);
    return riffled;
  }
};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
