// The loops that combine rows into listed places, one after another. A row's ragged end is done in
// ever smaller vectors.
#pragma once

#include <algorithm>

#include "index/kernels/combine_rules.h"
#include "index/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

// How far ahead to fetch. Measured on Zen 3, 4 and 5.
inline constexpr std::int64_t kElementsAhead = 48;
HWY_INLINE std::int64_t bytes_of_rows_ahead() {
  return HWY_MAX_BYTES == 64 && !prefers_near_fetches ? 12288 : 4096;
}

// kVectors vectors of kCount lanes, from `lane` on in one place, held in registers.
template <class R, std::int64_t kCount, std::size_t kVectors = 1>
class Held {
 public:
  static constexpr std::int64_t kFromBytes = kCount * kBytes<typename R::From>;

  HWY_INLINE Held(const CombineTile& tile, std::int64_t row, std::int64_t lane)
      : into_(tile.into + tile.places[row] + lane * kBytes<typename R::Lane>) {
    each_vector(tile, [](auto& total, std::byte* at) TENFOLD_INLINED { total = load(D(), at); });
  }

  HWY_INLINE void add(const CombineTile& tile, std::int64_t row, const std::byte* from) {
    const double weight = R::kWeighted ? tile.weights[row] : 0;
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kVectors; ++i, from += kFromBytes) {
      totals_[i] = R::step(D(), totals_[i], R::term(D(), from, weight));
    }
  }

  HWY_INLINE void put_back(const CombineTile& tile) {
    each_vector(tile, [](auto total, std::byte* at) TENFOLD_INLINED { store(total, at); });
  }

 private:
  using D = hn::FixedTag<typename R::Lane, kCount>;

  template <class Use>
  HWY_INLINE void each_vector(const CombineTile& tile, const Use& use) {
    TENFOLD_UNROLL
    for (std::size_t i = 0; i < kVectors; ++i) {
      std::byte* at = into_ + i * kCount * sizeof(typename R::Lane);
      use(totals_[i][0], at);
      if constexpr (R::kPlanes > 1) use(totals_[i][1], at + tile.plane);
    }
  }

  std::byte* into_;
  std::array<std::array<hn::Vec<D>, R::kPlanes>, kVectors> totals_;
};

// Calls use.operator()<kCount, kVectors>(lane) on pieces that cover [lane, lanes), largest first.
template <class R, std::int64_t kCount, std::size_t kVectors, class Use>
HWY_INLINE void cover_rest(std::int64_t lane, std::int64_t lanes, const Use& use) {
  if constexpr (constexpr std::int64_t kPiece = kCount * kVectors; kPiece >= R::kUnit) {
    if ((lanes & kPiece) != 0) {
      use.template operator()<kCount, kVectors>(lane);
      lane += kPiece;
    }
    cover_rest<R, (kVectors > 1 ? kCount : kCount / 2), (kVectors + 1) / 2>(lane, lanes, use);
  }
}

template <class R, std::size_t kVectors, class Use>
HWY_INLINE void cover(std::int64_t lanes, const Use& use) {
  constexpr std::int64_t kCount = kLanes<Full<typename R::Lane>>;
  constexpr std::int64_t kPiece = kCount * kVectors;
  std::int64_t lane = 0;
  for (; lane + kPiece <= lanes; lane += kPiece) use.template operator()<kCount, kVectors>(lane);
  if (lane < lanes) cover_rest<R, kCount, kVectors / 2>(lane, lanes, use);
}

// Whether kCount neighbours all share one place. Its total is then kept in a register, as each
// would else wait for the last one's store. Unsorted places cost only the first comparison.
template <std::int64_t kCount, class PlaceOf>
HWY_INLINE bool is_one_run(const PlaceOf& place_of) {
  if (HWY_LIKELY(((place_of(0) ^ place_of(kCount - 1)) | (place_of(1) ^ place_of(kCount / 2))) !=
                 0))
    return false;
  TENFOLD_UNROLL
  for (std::int64_t j = 1; j < kCount - 1; ++j) {
    if (place_of(j) != place_of(0)) return false;
  }
  return true;
}

template <class R>
HWY_INLINE void combine_slab(const CombineTile& tile) {
  constexpr std::int64_t kGroup = 8;
  const Positions rows = tile.from.rows;
  const auto combine = [&](std::int64_t i, std::int64_t offset) TENFOLD_INLINED {
    Held<R, R::kUnit> held(tile, i, 0);
    held.add(tile, i, tile.from.data + offset);
    held.put_back(tile);
  };
  std::int64_t i = 0;
  if (rows.listed == nullptr && (!tile.far_into || tile.next_into.count > 0)) {
    const std::int64_t lines_each =
        ceil_div(tile.next_into.count * kGroup, rows.count * kCacheLine);
    std::int64_t fetched = tile.next_into.first;
    const bool has_runs = std::is_floating_point_v<typename R::Lane> && !R::kIsRare &&
                          rows.count >= kGroup &&
                          tile.places[rows.count / 2] == tile.places[rows.count / 2 + 1];
    for (; i + kGroup <= rows.count; i += kGroup) {
      prefetch(tile.upcoming, 8 * i);
      prefetch(tile.from.data, (i + 16 * kGroup) * rows.stride);
      for (std::int64_t line = 0; line < lines_each; ++line, fetched += kCacheLine) {
        prefetch(tile.into, fetched);
      }
      if (has_runs &&
          is_one_run<kGroup>([&](std::int64_t j) TENFOLD_INLINED { return tile.places[i + j]; })) {
        Held<R, R::kUnit> held(tile, i, 0);
        for (std::int64_t j = i; j < i + kGroup; ++j)
          held.add(tile, j, tile.from.data + j * rows.stride);
        held.put_back(tile);
        continue;
      }
      TENFOLD_UNROLL
      for (std::int64_t j = 0; j < kGroup; ++j) combine(i + j, (i + j) * rows.stride);
    }
  }
  if (tile.far_into || rows.count - i >= kElementsAhead) {
    const auto fetch = [&](std::int64_t row) TENFOLD_INLINED {
      prefetch(tile.into, tile.places[row]);
      prefetch(tile.from.data, rows[row]);
    };
    for (std::int64_t row = i; row < std::min(kElementsAhead, rows.count); ++row) fetch(row);
    if (rows.listed != nullptr && !tile.far_from) {
      for (; i + kElementsAhead < rows.count; ++i) {
        prefetch(tile.into, tile.places[i + kElementsAhead]);
        combine(i, rows.listed[i]);
      }
    }
    for (; i + kElementsAhead < rows.count; ++i) {
      fetch(i + kElementsAhead);
      prefetch(tile.upcoming, 8 * i);
      combine(i, rows[i]);
    }
  }
  for (; i < rows.count; ++i) combine(i, rows[i]);
}

template <class R>
HWY_NOINLINE void combine_elements(const CombineTile& given) {
  CombineTile tile = given;  // stores to the totals cannot alias a copy
  for (std::int64_t left = tile.slabs.count; left > 0; --left) {
    combine_slab<R>(tile);
    if (left == 1) break;
    tile.into += tile.slabs.into;
    tile.from.data += tile.slabs.from;
  }
}

// Fetches the first rows, and returns how many rows ahead the others are to be fetched. That is
// done a piece for each piece that is combined: in bursts the requests would wait for one another.
// It returns 0 for rows so long that the CPU follows them by itself.
inline HWY_NOINLINE std::int64_t start_fetching(const CombineTile& tile, std::int64_t from_bytes,
                                                std::int64_t into_bytes, std::int64_t fewest) {
  if (from_bytes > bytes_of_rows_ahead()) return 0;
  const std::int64_t distance =
      std::clamp<std::int64_t>(bytes_of_rows_ahead() / from_bytes, fewest, kElementsAhead);
  for (std::int64_t i = 0; i < std::min(distance, tile.from.rows.count); ++i) {
    if (tile.far_from) prefetch_bytes(tile.from.data, tile.from.rows[i], from_bytes);
    if (tile.far_into) prefetch_bytes(tile.into, tile.places[i], into_bytes);
  }
  return distance;
}

template <class R, std::int64_t kFrom = kBytes<typename R::From>,
          std::int64_t kInto = kBytes<typename R::Lane>>
HWY_NOINLINE void combine_row_by_row(const CombineTile& given) {
  const std::int64_t lanes = given.length * R::kUnit;
  const std::int64_t ahead = start_fetching(given, lanes * kFrom, lanes * kInto, 2);
  const CombineTile tile = given;
  for (std::int64_t i = 0; i < tile.from.rows.count; ++i) {
    const std::byte* from = tile.from.data + tile.from.rows[i];
    const std::int64_t next = std::min(i + ahead, tile.from.rows.count - 1);
    const std::int64_t next_from = tile.from.rows[next];
    const std::int64_t next_into = tile.places[next];
    prefetch(tile.from.data, next_from);
    prefetch(tile.into, next_into);
    cover<R, 2>(lanes, [&]<std::int64_t kCount, std::size_t kVectors>(auto lane) TENFOLD_INLINED {
      prefetch_piece<kCount * kVectors * kFrom>(tile.from.data, next_from + lane * kFrom);
      prefetch_piece<kCount * kVectors * kInto>(tile.into, next_into + lane * kInto);
      Held<R, kCount, kVectors> held(tile, i, lane);
      held.add(tile, i, from + lane * kFrom);
      held.put_back(tile);
    });
  }
}

// Narrow rows whose places are in cache would be bound by choosing their pieces, so each piece goes
// down all the rows.
template <class R>
HWY_NOINLINE void combine_piece_by_piece(const CombineTile& given) {
  const CombineTile tile = given;
  const Positions rows = tile.from.rows;
  cover_rest<R, kLanes<Full<typename R::Lane>>, 1>(
      0, tile.length, [&]<std::int64_t kCount, std::size_t>(auto lane) TENFOLD_INLINED {
        const std::byte* from = tile.from.data + lane * kBytes<typename R::From>;
        for (std::int64_t i = 0; i < rows.count; ++i, from += rows.stride) {
          prefetch(from, kBytesInFlight / 2);
          Held<R, kCount> held(tile, i, lane);
          held.add(tile, i, from);
          held.put_back(tile);
        }
      });
}

// Neighbouring rows mostly share their place, whose totals then stay in registers.
template <class R, std::int64_t kFrom = kBytes<typename R::From>>
HWY_NOINLINE void combine_run_by_run(const CombineTile& given) {
  const std::int64_t lanes = given.length;
  const std::int64_t ahead =
      start_fetching(given, lanes * kFrom, lanes * kBytes<typename R::Lane>, 4);
  const CombineTile tile = given;
  const Positions rows = tile.from.rows;
  const std::int64_t longest =
      tile.far_from ? std::max<std::int64_t>(ahead / 2, 4) : kElementsAhead;
  for (std::int64_t first = 0, end = 1; first < tile.from.rows.count; first = end++) {
    const std::int64_t most = std::min(first + longest, tile.from.rows.count);
    while (end < most && tile.places[end] == tile.places[first]) ++end;
    cover<R, 8 / R::kPlanes>(
        lanes, [&]<std::int64_t kCount, std::size_t kVectors>(auto lane) TENFOLD_INLINED {
          const std::byte* from = tile.from.data + lane * kFrom;
          Held<R, kCount, kVectors> held(tile, first, lane);
          for (std::int64_t i = first; i < end; ++i) {
            if (tile.far_from) {
              const std::int64_t next = rows[std::min(i + ahead, tile.from.rows.count - 1)];
              prefetch(from, next);
              prefetch_piece<kCount * kVectors * kFrom>(from, next);
            }
            held.add(tile, i, from + rows[i]);
          }
          held.put_back(tile);
        });
  }
}

template <class R>
void combine_rows(const CombineTile& tile) {
  // Only floating totals are common enough in runs to be worth the code.
  if constexpr (std::is_floating_point_v<typename R::Lane> && R::kUnit == 1) {
    if (tile.in_runs) return combine_run_by_run<R>(tile);
    const bool is_narrow = tile.length > 1 && tile.length < 2 * kLanes<Full<typename R::Lane>>;
    if (is_narrow && !tile.far_into && tile.from.rows.listed == nullptr)
      return combine_piece_by_piece<R>(tile);
  }
  tile.length == 1 ? combine_elements<R>(tile) : combine_row_by_row<R>(tile);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
