// What gathers, scatters and bags have in common: a table, indices that choose slices of it, and a
// dense side with a place for each slice.
//
// An axis of the dense side is shared if only the table moves along it. The others make up the
// positions, each of which has its own index.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

#include "core/arithmetic.h"
#include "engine/nest.h"
#include "tenfold/layout.h"

namespace tenfold::plan {

using Strides = std::array<std::int64_t, kMaxRank>;

// A table may be too large for a Layout, if it exists only in name.
struct Table {
  Dims shape;
  Dims strides;
};

enum class Choice : std::uint8_t {
  kOneAxis,
  kFlattened,    // an index is a row-major position in the whole table
  kCoordinates,  // the indices' last axis has one for each chosen axis
};

// The axes of the dense side, and where each comes from.
struct Indexing {
  static constexpr std::size_t kNone = 255;
  struct Source {
    std::uint8_t table;
    std::uint8_t index;
  };

  void add(std::int64_t extent, std::size_t table_axis, std::size_t index_axis) {
    extents[rank] = extent;
    sources[rank++] = {static_cast<std::uint8_t>(table_axis),
                       static_cast<std::uint8_t>(index_axis)};
  }
  [[nodiscard]] Dims shape() const { return {extents.data(), rank}; }

  std::size_t rank = 0;
  std::array<std::int64_t, kMaxRank> extents;
  std::array<Source, kMaxRank> sources;
  Choice choice = Choice::kOneAxis;
  std::size_t first_chosen = 0;  // among the table's axes
  std::size_t chosen = 1;
};

// How each position finds its slice.
struct IndexMap {
  std::int64_t count;
  // Positions in different blocks of this many never choose the same slice.
  std::int64_t block;
  // These three list the positions in one order, which is row-major for those that may.
  Nest<1> indices;
  Nest<1> dense;
  Nest<1> table;  // what a position adds to its index's offset; no loops if none does

  bool flattened;  // `chosen` has several loops, which one index runs over
  Nest<1> chosen;  // or else one for each coordinate
  std::int64_t coordinate_stride;
};

inline constexpr std::size_t kTableSide = 0;
inline constexpr std::size_t kDenseSide = 1;

// `shared` comes unsorted. The dense side is not empty. `in_strips` leaves the order of memory,
// where that makes more blocks.
void map_indices(const Indexing& indexing, Table table, const Layout& indices, Dims dense_strides,
                 IndexMap& map, Nest<2>& shared, bool in_strips = false);

// A slot is a slice that a position may choose. Returns the table's strides, with those of the axes
// that are not shared changed so that offsets number the slots, and lists the slots' true offsets.
Strides number_slots(const Indexing& indexing, Table table, const Layout& indices, Nest<1>& slots);

// Whether rows lie side by side, and share their cache lines. A task then takes only so many
// columns, so that those lines stay in cache.
inline bool are_transposed(std::int64_t row_stride, std::int64_t column_stride) {
  return row_stride != 0 && std::abs(row_stride) < kCacheLine &&
         std::abs(column_stride) >= kCacheLine;
}
inline constexpr std::int64_t kTransposedColumns = 32;

// The offsets that a nest covers.
struct Reach {
  std::int64_t low;
  std::int64_t bytes;
};
Reach reach_of(const Nest<1>& nest);

}  // namespace tenfold::plan
