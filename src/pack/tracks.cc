// Moves tracks between any layout and a laid tile, by element width alone.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "pack/entry_points.h"
#include "pack/transpose.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class T>
using NarrowSquares = Transposer<T, std::min<std::size_t>(32 / sizeof(T), kTrackGroup)>;

// A square of whole vectors, which AVX-512 unzips with one instruction for each.
template <class T>
struct UnzippedSquares {
  using D = Full<T>;
  static constexpr std::int64_t kSide = kLanes<D>;
  using Square = Vectors<D, static_cast<std::size_t>(kSide)>;

  template <class Offset>
  static HWY_INLINE Square across_each(const std::byte* from, Offset offset) {
    return unzipped<kSide>(array_from<kSide>([&](std::size_t j) TENFOLD_INLINED {
      return load(D(), from + offset(static_cast<std::int64_t>(j)));
    }));
  }

  template <class Offset>
  static HWY_INLINE void store_across(const Square& square, std::byte* to, Offset offset) {
    const Square lines = unzipped<kSide>(square);
    TENFOLD_UNROLL
    for (std::int64_t j = 0; j < kSide; ++j)
      store(lines[static_cast<std::size_t>(j)], to + offset(j));
  }

  template <std::int64_t kLeft>
  static HWY_INLINE Square unzipped(const Square& lines) {
    const Square once = array_from<kSide>([&](std::size_t i) TENFOLD_INLINED {
      const std::size_t pair = 2 * i % kSide;
      return i < kSide / 2 ? hn::ConcatEven(D(), lines[pair + 1], lines[pair])
                           : hn::ConcatOdd(D(), lines[pair + 1], lines[pair]);
    });
    if constexpr (kLeft > 2) return unzipped<kLeft / 2>(once);
    return once;
  }
};

template <class T>
using WideSquares =
    std::conditional_t<HWY_MAX_BYTES == 64 && sizeof(T) >= 4, UnzippedSquares<T>, NarrowSquares<T>>;

// The two directions differ only in which side of a copy is written.
template <class T, bool kLays>
class TrackMover {
 public:
  using InArray = std::conditional_t<kLays, const std::byte*, std::byte*>;
  using InTile = std::conditional_t<kLays, std::byte*, const std::byte*>;

  static void run(InArray base, const TrackGrid grid, InTile laid) {
    const Positions& tracks = grid.tracks;
    const bool turns = sizeof(T) <= 8 && grid.steps.listed == nullptr &&
                       std::abs(grid.steps.stride) == kBytes<T> && grid.steps.count >= kSide;
    if (!turns && (tracks.count == 1 || follows(tracks, 1) || follows(tracks, 2))) {
      for (std::int64_t first = 0, end = 0; first < tracks.count; first = end) {
        end = tracks.listed == nullptr ? tracks.count : first + 1;
        while (follows(tracks, end)) ++end;
        copy_neighbours(base + tracks[first], grid, grid.first_lane + first, end - first, laid);
      }
      return;
    }
    // Sixteen tracks that lie whole pages apart would not fit the ways of one of L1's sets.
    const bool crowds = sizeof(T) == 4 && tracks.count > 1 && (tracks[1] - tracks[0]) % 4096 == 0;
    for (std::int64_t first = 0; first < tracks.count;) {
      const std::int64_t lane = grid.first_lane + first;
      const std::int64_t count = std::min(tracks.count - first, kTrackGroup - lane % kTrackGroup);
      const InTile tile = place_of(grid, lane, laid);
      bool is_moved = false;
      if constexpr (sizeof(T) <= 8) {
        is_moved = repeats(base, grid, count, tile) ||
                   (turns && !crowds && turned<WideSquares<T>>(base, grid, first, count, tile)) ||
                   (turns && turned<NarrowSquares<T>>(base, grid, first, count, tile));
      }
      if (!is_moved) copy_singly(base, grid, first, count, tile);
      first += count;
    }
  }

 private:
  static constexpr std::int64_t kSide = 16 / kBytes<T>;
  static constexpr std::int64_t kRow = kTrackGroup * kBytes<T>;
  static constexpr std::int64_t kRowsAhead = 6;

  static HWY_INLINE bool follows(const Positions& tracks, std::int64_t j) {
    return j < tracks.count && tracks[j] - tracks[j - 1] == kBytes<T>;
  }

  static HWY_INLINE InTile place_of(const TrackGrid& grid, std::int64_t lane, InTile laid) {
    return laid + lane / kTrackGroup * grid.group_pitch + lane % kTrackGroup * kBytes<T>;
  }

  template <class Copier>
  static HWY_INLINE void move(Copier copy, InArray array, InTile tile) {
    if constexpr (kLays)
      copy(array, tile);
    else
      copy(tile, array);
  }

  // Tracks that lie side by side. Whole groups go a row at a time, in the order of memory.
  static HWY_NOINLINE void copy_neighbours(InArray base, const TrackGrid grid, std::int64_t lane,
                                           std::int64_t count, InTile laid) {
    const Positions steps = grid.steps;
    // Short rows are fetched from further ahead, and so to where they cannot crowd L1.
    const std::int64_t rows_ahead = std::max(kRowsAhead, kBytesInFlight / (count * kBytes<T>));
    const std::int64_t ahead = rows_ahead * steps.stride;
    const bool fetches = grid.ahead != 0;
    while (count > 0) {
      const InTile tile = place_of(grid, lane, laid);
      std::int64_t taken = std::min(count, kTrackGroup - lane % kTrackGroup);
      if (taken < kTrackGroup) {
        with_copier(taken * kBytes<T>, [=](auto copy) HWY_ATTR {
          for (std::int64_t i = 0; i < steps.count; ++i)
            move(copy, base + steps[i], tile + i * kRow);
        });
      } else {
        taken = round_down(count, kTrackGroup);
        for (std::int64_t i = 0; i < steps.count; ++i) {
          const InArray row = base + steps[i];
          for (std::int64_t group = 0; group < taken / kTrackGroup; ++group) {
            if (fetches && rows_ahead == kRowsAhead)
              prefetch_piece<kRow>(row, group * kRow + ahead);
            if (fetches && rows_ahead > kRowsAhead)
              prefetch_piece<kRow, Cache::kL2>(row, group * kRow + ahead);
            move(CopyRow(), row + group * kRow, tile + group * grid.group_pitch + i * kRow);
          }
        }
      }
      base += taken * kBytes<T>;
      lane += taken;
      count -= taken;
    }
  }

  struct CopyRow {
    HWY_INLINE void operator()(const std::byte* from, std::byte* to) const {
      const hn::CappedTag<std::uint8_t, kRow> d;
      TENFOLD_UNROLL
      for (std::int64_t at = 0; at < kRow; at += kLanes<decltype(d)>)
        store(load(d, from + at), to + at);
    }
  };

  static HWY_NOINLINE void copy_singly(InArray base, const TrackGrid grid, std::int64_t first,
                                       std::int64_t count, InTile tile) {
    const auto copy_rows = [&](auto lanes, auto offset) TENFOLD_INLINED {
      for (std::int64_t i = 0; i < grid.steps.count; ++i) {
        const InArray row = base + grid.steps[i];
#pragma GCC unroll 4
        for (std::int64_t j = 0; j < lanes; ++j)
          move(CopyExactly<kBytes<T>>(), row + offset(first + j), tile + i * kRow + j * kBytes<T>);
      }
    };
    if (const std::int64_t* const listed = grid.tracks.listed)
      copy_rows(count, [listed](std::int64_t j) { return listed[j]; });
    else
      copy_rows(count, [stride = grid.tracks.stride](std::int64_t j) { return j * stride; });
  }

  // One track that stands for a whole group, as the series beside a field does.
  static HWY_INLINE bool repeats(InArray base, const TrackGrid& grid, std::int64_t count,
                                 InTile tile) {
    if (count < kTrackGroup || !grid.tracks.has_stride(0)) return false;
    if constexpr (kLays) {
      const hn::CappedTag<T, kTrackGroup> d;
      const Positions steps = grid.steps;
      for (std::int64_t i = 0; i < steps.count; ++i) {
        TENFOLD_UNROLL
        for (std::int64_t lane = 0; lane < kTrackGroup; lane += kLanes<decltype(d)>)
          store(hn::Set(d, read<T>(base + steps[i])), tile + i * kRow + lane * kBytes<T>);
      }
    }
    return kLays;
  }

  // Contiguous tracks, unless they are too few or too short. Squares overlap at ragged edges.
  template <class Squares>
  static HWY_INLINE bool turned(InArray base, const TrackGrid& grid, std::int64_t first,
                                std::int64_t count, InTile tile) {
    constexpr std::int64_t kAtOnce = kLanes<typename Squares::D>;
    if (count < kAtOnce || grid.steps.count < Squares::kSide) return false;
    for (std::int64_t next = 0; next < count; next += kAtOnce) {
      const std::int64_t j = std::min(next, count - kAtOnce);
      turn<Squares>(base, grid, first + j, tile + j * kBytes<T>);
    }
    return true;
  }

  template <class Squares>
  static HWY_NOINLINE void turn(InArray base, const TrackGrid& grid, std::int64_t first,
                                InTile tile) {
    using D = typename Squares::D;
    const auto offsets = array_from<kLanes<D>>([&](std::size_t j) TENFOLD_INLINED {
      return grid.tracks[first + static_cast<std::int64_t>(j)];
    });
    const auto offset = [&](std::int64_t j)
                            TENFOLD_INLINED { return offsets[static_cast<std::size_t>(j)]; };
    const std::int64_t last = grid.steps.count - Squares::kSide;
    const std::int64_t ahead = grid.ahead;
    const std::int64_t pitch = grid.steps.stride < 0 ? -kRow : kRow;
    if (pitch < 0) {
      base -= (grid.steps.count - 1) * kBytes<T>;
      tile += (grid.steps.count - 1) * kRow;
    }
    for (std::int64_t step = 0;; step = std::min(step + Squares::kSide, last)) {
      const InArray from = base + step * kBytes<T>;
      const InTile rows = tile + step * pitch;
      if (ahead != 0 && step * kBytes<T> % kCacheLine == 0) {
        TENFOLD_UNROLL
        for (std::int64_t j = 0; j < kLanes<D>; ++j) prefetch<Cache::kL2>(from, offset(j) + ahead);
      }
      if constexpr (kLays) {
        const auto square = Squares::across_each(from, offset);
        TENFOLD_UNROLL
        for (std::int64_t i = 0; i < Squares::kSide; ++i)
          store(square[static_cast<std::size_t>(i)], rows + i * pitch);
      } else {
        const auto square = array_from<Squares::kSide>([&](std::size_t i) TENFOLD_INLINED {
          return load(D(), rows + static_cast<std::int64_t>(i) * pitch);
        });
        Squares::store_across(square, from, offset);
      }
      if (step == last) break;
    }
  }
};

}  // namespace

void lay(const std::byte* base, const TrackGrid& grid, std::int64_t width, std::byte* laid) {
  with_width(width, [&]<class T>(T) HWY_ATTR { TrackMover<T, true>::run(base, grid, laid); });
}

void unlay(const std::byte* laid, std::int64_t width, std::byte* base, const TrackGrid& grid) {
  with_width(width, [&]<class T>(T) HWY_ATTR { TrackMover<T, false>::run(base, grid, laid); });
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
