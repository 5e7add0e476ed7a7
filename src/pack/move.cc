// Moves tiles between any layout and a dense buffer, by element width alone.
#include <algorithm>
#include <optional>

#include "core/dtypes.h"
#include "pack/entry_points.h"
#include "pack/transpose.h"
#include "simd/memory.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// The compiler turns a constant stride into shuffles.
template <class T, class Stride>
HWY_INLINE void copy_spaced(const std::byte* HWY_RESTRICT from, Stride stride, std::int64_t count,
                            std::byte* HWY_RESTRICT to) {
  for (std::int64_t i = 0; i < count; ++i) write(read<T>(from + i * stride), to + i * kBytes<T>);
}

template <std::int64_t kEvery, class D>
HWY_INLINE hn::Vec<D> load_every(D d, const std::byte* from) {
  if constexpr (kEvery == 1) {
    return load(d, from);
  } else {
    const std::byte* const upper = from + kEvery / 2 * kLanes<D> * kBytes<hn::TFromD<D>>;
    return hn::ConcatEven(d, load_every<kEvery / 2>(d, upper), load_every<kEvery / 2>(d, from));
  }
}

// Every kEvery-th element, from both halves of the line at once, which draws more from memory.
// Returns how many it copied: a vector reaches past its last element, so never the line's last.
template <class T, std::int64_t kEvery>
std::int64_t copy_every(const std::byte* from, std::int64_t count, std::byte* to) {
  const auto copy = [&](auto d, std::int64_t i) TENFOLD_INLINED {
    store(load_every<kEvery>(d, from + i * kEvery * kBytes<T>), to + i * kBytes<T>);
  };
  constexpr std::int64_t kStep = kLanes<Full<T>>;
  const std::int64_t half = round_down((count - 1) / 2, kStep);
  for (std::int64_t done = 0; done < half; done += kStep) {
    TENFOLD_UNROLL
    for (std::int64_t side = 0; side < 2; ++side) {
      const std::int64_t i = done + side * half;
      for (std::int64_t line = 0; line < kEvery * HWY_MAX_BYTES; line += kCacheLine)
        prefetch(from, i * kEvery * kBytes<T> + line + kBytesInFlight / 2);
      copy(Full<T>(), i);
    }
  }
  constexpr std::int64_t kSmallStep = kLanes<hn::Full128<T>>;
  if (count <= kSmallStep) return 0;
  for (std::int64_t i = 2 * half; i < count - 1; i += kSmallStep)
    copy(hn::Full128<T>(), std::min(i, count - 1 - kSmallStep));
  return count - 1;
}

template <class T>
void gather_line(const std::byte* HWY_RESTRICT from, Positions line, std::byte* HWY_RESTRICT to) {
  if (line.listed != nullptr) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < line.count; ++i) {
      write(read<T>(from + line.listed[i]), to + i * kBytes<T>);
    }
    return;
  }
  if constexpr (sizeof(T) <= 8) {
    if (line.stride == 2 * kBytes<T> || line.stride == 4 * kBytes<T>) {
      const std::int64_t done =
          (line.stride == 2 * kBytes<T> ? copy_every<T, 2> : copy_every<T, 4>)(from, line.count,
                                                                               to);
      return copy_spaced<T>(from + done * line.stride, line.stride, line.count - done,
                            to + done * kBytes<T>);
    }
  }
  switch (line.stride) {
    case 0: return copy_spaced<T>(from, Constant<0>(), line.count, to);
    case -kBytes<T>: return copy_spaced<T>(from, Constant<-kBytes<T>>(), line.count, to);
    case 3 * kBytes<T>: return copy_spaced<T>(from, Constant<3 * kBytes<T>>(), line.count, to);
    default: return copy_spaced<T>(from, line.stride, line.count, to);
  }
}

// Column by column, from `first` on: the way to go when rows are very short.
template <class T>
void gather_down(const std::byte* base, Grid grid, std::int64_t first, std::byte* dense) {
  const std::int64_t pitch = grid.columns.count * kBytes<T>;
  for (std::int64_t j = first; j < grid.columns.count; ++j) {
    const std::byte* from = base + grid.columns[j];
    std::byte* to = dense + j * kBytes<T>;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < grid.rows.count; ++i)
      write(read<T>(from + grid.rows[i]), to + i * pitch);
  }
}

constexpr std::int64_t kLongestRepeatedRow = 128;  // in bytes, for the next two

// Short rows of one repeated element. Each vector runs on into the next rows, which overwrite it,
// so the last few are left. Returns how many rows it packed.
template <class T>
std::int64_t broadcast_rows(const std::byte* base, Grid grid, std::byte* dense) {
  const hn::Full128<T> d;
  const std::int64_t pitch = grid.columns.count * kBytes<T>;
  const std::int64_t rows = std::max<std::int64_t>(grid.rows.count - ceil_div(16, pitch), 0);
  for (std::int64_t at = round_down(pitch - 1, 16); at >= 0; at -= 16) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < rows; ++i) {
      store(hn::Set(d, read<T>(base + i * grid.rows.stride)), dense + i * pitch + at);
    }
  }
  return rows;
}

// Likewise if those elements are contiguous: one vector of them is permuted into several.
template <class T>
HWY_NOINLINE std::int64_t permute_rows(const std::byte* base, Grid grid, std::byte* dense) {
  const Full<T> d;
  constexpr std::int64_t kStep = kLanes<Full<T>>;
  const std::int64_t copies = grid.columns.count;
  const std::int64_t rows = round_down(grid.rows.count, kStep);
  std::array<hwy::MakeSigned<T>, kLongestRepeatedRow / sizeof(T) * kStep> lanes;
  for (std::int64_t row = 0; row < kStep; ++row)
    std::fill_n(lanes.begin() + row * copies, copies, static_cast<hwy::MakeSigned<T>>(row));
  for (std::int64_t i = 0; i < rows; i += kStep) {
    prefetch(base, (rows + i) * kBytes<T>);
    const auto elements = load(d, base + i * kBytes<T>);
    for (std::int64_t part = 0; part < copies; ++part, dense += HWY_MAX_BYTES)
      store(hn::TableLookupLanes(elements, hn::SetTableIndices(d, lanes.data() + part * kStep)),
            dense);
  }
  return rows;
}

template <class T>
std::int64_t repeat_along_rows(const std::byte* base, const Grid& grid, std::byte* dense) {
  if constexpr (sizeof(T) >= 4 && HWY_MAX_BYTES > 16) {
    if (grid.rows.stride == kBytes<T> && grid.rows.count >= 8 * kLanes<Full<T>>)
      return permute_rows<T>(base, grid, dense);
  }
  return broadcast_rows<T>(base, grid, dense);
}

void copy_rows(const std::byte* base, Positions rows, std::int64_t bytes, std::byte* to,
               std::int64_t pitch) {
  // A few short rows at a time are too brief a stream for the CPU to run ahead of.
  const bool fetches = rows.listed == nullptr && rows.stride >= 16 && rows.stride <= 2 * kCacheLine;
  with_copier(bytes, [=](auto copy) HWY_ATTR {
    if (!fetches) {
      for (std::int64_t i = 0; i < rows.count; ++i) copy(base + rows[i], to + i * pitch);
      return;
    }
    for (std::int64_t i = 0; i < rows.count; ++i) {
      prefetch(base, i * rows.stride + kBytesInFlight / 2);
      copy(base + i * rows.stride, to + i * pitch);
    }
  });
}

// Listed columns that are contiguous in runs of `period`, after a first run of `head`.
struct Runs {
  std::int64_t head;
  std::int64_t period;
};

// Runs of varying lengths would cost more in wrong guesses than copying them whole saves.
std::optional<Runs> even_runs(const Positions& columns, std::int64_t width) {
  const auto [count, stride, listed] = columns;
  const auto breaks_at = [listed = listed, width](std::int64_t i) {
    return listed[i] - listed[i - 1] != width;
  };
  const auto end_of_run = [&, count = count](std::int64_t i) {
    while (++i < count && !breaks_at(i)) {
    }
    return i;
  };
  const std::int64_t head = end_of_run(0);
  const std::int64_t period = end_of_run(head) - head;
  if (period == 1 && head < 4) return std::nullopt;
  std::int64_t unexpected = 0;
  for (std::int64_t i = head; i < count; i += period) {
    if (!breaks_at(i)) return std::nullopt;
    --unexpected;
  }
  for (std::int64_t i = head; i < count; ++i) unexpected += breaks_at(i) ? 1 : 0;
  return unexpected == 0 ? std::optional(Runs{head, period}) : std::nullopt;
}

void gather_runs(const std::byte* base, const Grid& grid, Runs runs, std::int64_t width,
                 std::byte* dense) {
  const std::int64_t count = grid.columns.count;
  const std::int64_t* const listed = grid.columns.listed;
  const std::int64_t pitch = count * width;
  const std::int64_t tail = runs.head + round_down(count - runs.head, runs.period);
  const auto copy_run = [&](std::int64_t first, std::int64_t length) {
    copy_rows(base + listed[first], grid.rows, length * width, dense + first * width, pitch);
  };
  copy_run(0, runs.head);
  // The longer loop goes inside.
  if (grid.rows.count >= 12) {
    for (std::int64_t j = runs.head; j < tail; j += runs.period) copy_run(j, runs.period);
  } else {
    with_copier(runs.period * width, [=, rows = grid.rows](auto copy) HWY_ATTR {
      for (std::int64_t i = 0; i < rows.count; ++i) {
        const std::byte* const from = base + rows[i];
        for (std::int64_t j = runs.head; j < tail; j += runs.period)
          copy(from + listed[j], dense + i * pitch + j * width);
      }
    });
  }
  if (tail < count) copy_run(tail, count - tail);
}

// Two to four contiguous columns, such as the planes of an image. Returns how many rows it packed.
template <class T>
std::int64_t interleave_columns(const std::byte* base, const Grid grid, std::byte* dense) {
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  const std::int64_t count = grid.columns.count;
  const std::int64_t rows = round_down(grid.rows.count, kLanes<decltype(d)>);
  const auto offsets = array_from<4>([&](std::size_t j) TENFOLD_INLINED {
    return grid.columns[std::min(static_cast<std::int64_t>(j), count - 1)];
  });
  for (std::int64_t i = 0; i < rows; i += kLanes<decltype(d)>) {
    const auto column = [&](std::size_t j) TENFOLD_INLINED {
      prefetch(base, offsets[j] + i * kBytes<T> + kBytesInFlight / 4);
      return load(d, base + offsets[j] + i * kBytes<T>);
    };
    T* const to = reinterpret_cast<T*>(dense + i * count * kBytes<T>);  // for unaligned stores only
    if (count == 2) hn::StoreInterleaved2(column(0), column(1), d, to);
    if (count == 3) hn::StoreInterleaved3(column(0), column(1), column(2), d, to);
    if (count == 4) hn::StoreInterleaved4(column(0), column(1), column(2), column(3), d, to);
  }
  return rows;
}

template <class T>
void gather_elements(const std::byte* base, const Grid& grid, std::byte* dense) {
  if constexpr (sizeof(T) <= 8) {
    const auto [rows, columns] = grid;
    if (columns.has_stride(0) && columns.count > 1 &&
        columns.count * kBytes<T> < kLongestRepeatedRow && rows.listed == nullptr &&
        rows.count > 16) {
      const std::int64_t done = repeat_along_rows<T>(base, grid, dense);
      return gather_down<T>(base + done * rows.stride, {{rows.count - done, rows.stride}, columns},
                            0, dense + done * columns.count * kBytes<T>);
    }
    if (columns.count > 1 && columns.count <= 4 && rows.count > 1 && rows.has_stride(kBytes<T>)) {
      const std::int64_t done = interleave_columns<T>(base, grid, dense);
      return gather_down<T>(base + done * rows.stride, {{rows.count - done, rows.stride}, columns},
                            0, dense + done * columns.count * kBytes<T>);
    }
    if (Transposer<T>::accepts(grid)) {
      return gather_down<T>(
          base, grid, Transposer<T>::run(base, grid, dense, columns.count * kBytes<T>), dense);
    }
  }
  if (grid.columns.count < 16 && grid.columns.count < grid.rows.count) {
    return gather_down<T>(base, grid, 0, dense);
  }
  for (std::int64_t i = 0; i < grid.rows.count; ++i) {
    gather_line<T>(base + grid.rows[i], grid.columns, dense + i * grid.columns.count * kBytes<T>);
  }
}

template <class T>
void scatter_line(const std::byte* HWY_RESTRICT from, std::byte* HWY_RESTRICT to, Positions line) {
  const auto copy_to = [&](auto place) TENFOLD_INLINED {
    for (std::int64_t i = 0; i < line.count; ++i)
      write(read<T>(from + i * kBytes<T>), to + place(i));
  };
  if (line.listed != nullptr) return copy_to([&](std::int64_t i) { return line.listed[i]; });
  if (line.stride != -kBytes<T>) return copy_to([&](std::int64_t i) { return i * line.stride; });
  const std::int64_t last = (line.count - 1) * kBytes<T>;
  gather_line<T>(from + last, line, to - last);
}

template <class T>
HWY_INLINE void swap_each(std::byte* data, std::int64_t bytes, T (*swapped)(T)) {
  for (std::int64_t at = 0; at < bytes; at += kBytes<T>)
    write(swapped(read<T>(data + at)), data + at);
}

}  // namespace

void pad_rows(const std::byte* base, Positions rows, std::int64_t bytes, std::byte* padded,
              std::int64_t pitch) {
  std::memset(padded, 0, static_cast<std::size_t>(rows.count * pitch));
  copy_rows(base, rows, bytes, padded, pitch);
}

void gather_grid(const std::byte* base, const Grid& grid, std::int64_t width, std::byte* dense) {
  const std::int64_t pitch = grid.columns.count * width;
  if (const std::int64_t rows = grid.rows.count; rows >= 8 && grid.rows.has_stride(0)) {
    gather_grid(base, {{1, 0}, grid.columns}, width, dense);
    for (std::int64_t done = 1; done < rows; done *= 2) {
      std::memcpy(dense + done * pitch, dense,
                  static_cast<std::size_t>(std::min(done, rows - done) * pitch));
    }
    return;
  }
  if (grid.columns.has_stride(width)) return copy_rows(base, grid.rows, pitch, dense, pitch);
  if (grid.columns.listed != nullptr && grid.rows.count > 1) {
    if (const auto runs = even_runs(grid.columns, width))
      return gather_runs(base, grid, *runs, width, dense);
  }
  with_width(width, [&]<class T>(T) HWY_ATTR { gather_elements<T>(base, grid, dense); });
}

void scatter_grid(const std::byte* dense, std::int64_t width, std::byte* base, const Grid& grid) {
  const std::int64_t pitch = grid.columns.count * width;
  if (grid.columns.has_stride(width)) {
    return with_copier(pitch, [=, rows = grid.rows](auto copy) HWY_ATTR {
      for (std::int64_t i = 0; i < rows.count; ++i) copy(dense + i * pitch, base + rows[i]);
    });
  }
  with_width(width, [&]<class T>(T) HWY_ATTR {
    const auto [rows, columns] = grid;
    for (std::int64_t i = 0; i < rows.count; ++i)
      scatter_line<T>(dense + i * pitch, base + rows[i], columns);
  });
}

void swap_bytes(DType dtype, std::byte* data, std::int64_t count) {
  const std::int64_t bytes = count * size_of(dtype);
  switch (size_of(real_of(dtype))) {
    case 2:
      return swap_each<std::uint16_t>(data, bytes, [](auto x) { return __builtin_bswap16(x); });
    case 4:
      return swap_each<std::uint32_t>(data, bytes, [](auto x) { return __builtin_bswap32(x); });
    case 8:
      return swap_each<std::uint64_t>(data, bytes, [](auto x) { return __builtin_bswap64(x); });
    default: return;
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
