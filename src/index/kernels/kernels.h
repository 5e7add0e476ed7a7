// The untyped face of the indexing kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "pack/kernels.h"
#include "tenfold/index_mode.h"

namespace tenfold::cpu {

// Stands for an index that selects nothing.
inline constexpr std::int64_t kMissing = std::numeric_limits<std::int64_t>::min();

struct IndexRule {
  std::int64_t length;  // of the axis; positive for kClip and kWrap
  std::int64_t stride;
  IndexMode mode;
  bool is_unsigned;
};

// For each row r and index i, copies `chunk` bytes from `in + r * in_row + offsets[i]` to
// `out + r * out_row + i * out_index`.
struct GatherTile {
  const std::byte* in;
  std::byte* out;
  const std::int64_t* offsets;
  std::int64_t indices;
  std::int64_t out_index;
  std::int64_t rows;
  std::int64_t in_row;
  std::int64_t out_row;
  std::int64_t chunk;
  bool index_by_index;  // the rows are the inner loop
  bool rows_follow;     // the next call will read `in_row` further on
  bool revisits;        // the last call has read the same lines
  bool bypasses_cache;  // the output is dense, and will not be read again soon
  // Every offset is in [reach_low, reach_low + reach_bytes); these only guide prefetching.
  std::int64_t reach_low;
  std::int64_t reach_bytes;
};

// Copies single elements between a table and a dense side, by indices that are not resolved first.
// Element j of row r lies at `index * stride + r * rows.stride + columns[j]` in the table.
// The indices follow one another, and so do the dense side's elements, `dense_stride` apart.
struct AlongTile {
  std::byte* table;
  std::byte* dense;
  std::int64_t dense_stride;
  const std::byte* indices;
  std::int64_t index_bytes;  // 4 or 8; they are signed
  std::int64_t limit;
  std::int64_t stride;
  Positions rows;
  Positions columns;
  std::int64_t width;
  bool into_table;
};

enum class Combine : std::uint8_t {
  kSum,
  kProd,
  kMin,
  kMax,
  kAssign,
  kWeightedSum,  // into float64
  // A second plane keeps what the roundings of float64 lost, or what 64-bit integers carried.
  kCompensatedSum,
  kCompensatedWeightedSum,
};

// The same work again, in further slabs of both arrays.
struct Slabs {
  std::int64_t count;
  std::int64_t into;
  std::int64_t from;
};

struct Bytes {
  std::int64_t first;
  std::int64_t count;
};

// Combines each row of `from` in turn, `length` contiguous elements, into those at
// `into + places[i]`.
struct CombineTile {
  std::byte* into;
  const std::int64_t* places;
  Rows from;
  std::int64_t length;
  const double* weights = nullptr;  // one for each row
  std::int64_t plane = 0;           // bytes from a total to its compensation
  Slabs slabs = {1, 0, 0};          // only for rows of one element
  // These only guide speed.
  bool in_runs = false;  // neighbouring rows often share their place
  bool far_into = false;
  bool far_from = false;
  const std::byte* upcoming = nullptr;  // the next tile's indices
  Bytes next_into = {0, 0};             // what it will write most lines of
};

using CombineKernel = void (*)(const CombineTile&);

inline constexpr std::int64_t kLongestWholeBag = 1024;

// Bag b has the members [starts[b], starts[b + 1]), and member i is the `length` contiguous
// elements at `table + rows[i]`. Its sum or mean, in the table's type, goes to `out + b *
// out_stride`.
struct BagTile {
  const std::byte* table;
  const std::int64_t* rows;
  const double* weights;  // one for each member
  const std::int64_t* starts;
  std::int64_t bags;
  std::int64_t length;
  std::byte* out;
  std::int64_t out_stride;
  bool averages;
  std::int64_t ahead;  // 0, or how many members early a row is fetched; `rows` has that many more
};

using BagKernel = void (*)(const BagTile&);

inline constexpr std::int64_t kLongestNarrowRow = 16;

// Adds row i of `from`, `length` contiguous elements, to as many float64 at
// `into + indices[i] * pitch + i * step`.
struct NarrowTile {
  std::byte* into = nullptr;
  const std::byte* indices;  // contiguous and signed
  std::int64_t index_bytes;  // 4 or 8
  std::int64_t limit;
  std::int64_t pitch;
  std::int64_t step = 0;
  Rows from;
  std::int64_t length = 1;
  Slabs slabs = {1, 0, 0};
  bool far = false;  // only guides speed
};

// Adds `count` float64 totals of each part in turn to as many contiguous elements, and rounds once.
// An element whose totals are all -0 keeps its bits.
struct SettleTile {
  std::byte* target;
  std::byte* totals;
  std::int64_t count;
  std::int64_t parts;
  std::int64_t part_stride;
  bool adds;            // or else the elements count as +0
  bool clears = false;  // the first part's totals, to -0
};

// For each i in turn, adds row `rows[i]` of the float64 totals to the `length` contiguous elements
// at `target + slots[i] * pitch`, rounds once, and sets that row to -0.
struct ListedSettleTile {
  std::byte* target;
  const std::int64_t* slots;
  std::int64_t pitch;
  std::byte* totals;
  const std::int64_t* rows;
  std::int64_t count;
  std::int64_t length;  // at most kLongestNarrowRow
  Slabs slabs;
  // These only guide speed.
  bool far;
  Bytes next = {0, 0};  // what the next tile will write most lines of
};

// Adds row i of `from` to the `length` contiguous float32 at `target + slots[i] * pitch`, if no
// other row has the same slot. The sum of two float32 is the same whether or not it passes through
// float64.
struct SinglesTile {
  static constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;

  std::byte* target;
  const std::int64_t* slots;
  std::int64_t pitch;
  Rows from;            // fewer than 2^16
  std::int64_t length;  // at most kLongestNarrowRow
  Slabs slabs;
  // Scratch. A slot's cell is its product with kMultiplier, shifted right.
  std::uint16_t* cells;
  int shift;
  bool far;             // only guides speed
  std::uint16_t* rest;  // receives the numbers of the rows that share a cell, which are not added
};

// Slot s is the `length` contiguous elements at `target + places[s]`, and receives the values
// [starts[s], starts[s + 1]). Value i lies at `values + rows[i]`. Neighbours of the same part are
// totalled first.
struct SlotTile {
  std::byte* target;
  const std::int64_t* places;
  std::int64_t slots;
  const std::int64_t* starts;
  const std::byte* values;
  const std::int64_t* rows;
  const std::uint8_t* parts;
  std::int64_t length;
  bool adds;  // or else the elements count as `zero`
  double zero;
  std::int64_t ahead;  // how early a row is fetched; `places` and `rows` have that many more
};

// For one real floating type.
struct ScatterSumKernels {
  // Stops at the first index that is not in [0, limit), and returns how many rows it added.
  std::int64_t (*add_narrow_rows)(const NarrowTile& tile);
  void (*settle)(const SettleTile& tile);
  void (*total_slots)(const SlotTile& tile);
  // Only float32 has these. The first returns how many rows it left, and the last sets the tile's
  // elements of the target to -0.
  std::int64_t (*add_singles)(const SinglesTile& tile) = nullptr;
  void (*settle_listed)(const ListedSettleTile& tile) = nullptr;
  void (*forget_listed)(const ListedSettleTile& tile) = nullptr;
};

struct IndexKernels {
  // Turns float64 indices into 64-bit ones. It fails, and says so, on NaN and from 2^51 on.
  bool (*truncate)(const std::byte* floats, std::int64_t count, std::byte* indices);
  // Turns 64-bit indices into offsets, and says whether any of them is kMissing.
  bool (*resolve)(const std::byte* indices, std::int64_t count, const IndexRule& rule,
                  std::int64_t* offsets);
  void (*gather)(const GatherTile& tile);
  // Stops at the first index that is not in [0, limit), and returns how many it copied.
  std::int64_t (*copy_along)(const AlongTile& tile);
  // Null if there is no kernel between those types.
  CombineKernel (*combine)(Combine op, DType from, DType into);
  BagKernel (*bag)(DType dtype, bool weighted);          // likewise
  const ScatterSumKernels* (*scatter_sum)(DType dtype);  // likewise
};

}  // namespace tenfold::cpu
