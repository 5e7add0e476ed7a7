// Copies elements along an axis, straight from their indices.
#include "index/kernels/kernels.h"
#include "simd/memory.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// The loop is bound by its instructions, so it is made for each way in which a row lies in the
// table.
enum class RowLayout : std::uint8_t { kDenseAxis, kSpaced, kListed };

template <class T, class Index, bool kIntoTable, RowLayout kRow>
HWY_NOINLINE std::int64_t copy_rows_along(const AlongTile tile) {
  constexpr std::int64_t kGroup = 4;
  constexpr std::int64_t kIndicesAhead = 1024;  // bytes
  const auto limit = static_cast<std::uint64_t>(tile.limit);
  // The rows that come next are fetched in order, a share with each group of elements.
  const std::int64_t ahead = std::max(tile.rows.stride, kBytesInFlight / 2);
  const std::int64_t share = tile.rows.stride * kGroup / tile.columns.count;
  const std::byte* index = tile.indices;
  std::byte* dense = tile.dense;
  for (std::int64_t row = 0; row < tile.rows.count; ++row) {
    std::byte* table = tile.table + row * tile.rows.stride;
    std::int64_t fetched = row * tile.rows.stride + ahead;
    const std::int64_t* listed = tile.columns.listed;
    const auto copy = [&]() TENFOLD_INLINED {
      const std::int64_t chosen = read<Index>(index);
      if (HWY_UNLIKELY(static_cast<std::uint64_t>(chosen) >= limit)) return false;
      std::byte* own = table + chosen * (kRow == RowLayout::kDenseAxis ? kBytes<T> : tile.stride);
      if constexpr (kRow == RowLayout::kListed) own += *listed++;
      kIntoTable ? write(read<T>(dense), own) : write(read<T>(own), dense);
      index += kBytes<Index>;
      dense += tile.dense_stride;
      if constexpr (kRow == RowLayout::kSpaced) table += tile.columns.stride;
      return true;
    };
    std::int64_t left = tile.columns.count;
    for (; left >= kGroup; left -= kGroup, fetched += share) {
      prefetch(tile.table, fetched);
      prefetch(index, kIndicesAhead);
      TENFOLD_UNROLL
      for (std::int64_t i = 0; i < kGroup; ++i) {
        if (!copy()) return (index - tile.indices) / kBytes<Index>;
      }
    }
    for (; left > 0; --left) {
      if (!copy()) return (index - tile.indices) / kBytes<Index>;
    }
  }
  return tile.rows.count * tile.columns.count;
}

template <class T, class Index, bool kIntoTable>
HWY_INLINE std::int64_t copy_as_it_lies(const AlongTile& tile) {
  if (tile.columns.listed != nullptr)
    return copy_rows_along<T, Index, kIntoTable, RowLayout::kListed>(tile);
  return tile.columns.stride == 0 && tile.stride == kBytes<T>
             ? copy_rows_along<T, Index, kIntoTable, RowLayout::kDenseAxis>(tile)
             : copy_rows_along<T, Index, kIntoTable, RowLayout::kSpaced>(tile);
}

template <class T, class Index>
HWY_INLINE std::int64_t copy_either_way(const AlongTile& tile) {
  return tile.into_table ? copy_as_it_lies<T, Index, true>(tile)
                         : copy_as_it_lies<T, Index, false>(tile);
}

}  // namespace

std::int64_t copy_along(const AlongTile& tile) {
  std::int64_t copied = 0;
  with_width(tile.width, [&]<class T>(T) HWY_ATTR {
    copied = tile.index_bytes == 8 ? copy_either_way<T, std::int64_t>(tile)
                                   : copy_either_way<T, std::int32_t>(tile);
  });
  return copied;
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
