// The rows and weights that a tile of a bag's indices stands for.
#pragma once

#include <array>
#include <cstdint>

#include "engine/transfer.h"
#include "index/bag/run.h"

namespace tenfold::exec {

// The most bags that a task handles at once.
inline constexpr std::int64_t kMaxBags = 256;

class BagMembers {
 public:
  // Long bags are added up in tiles of this many, so it has a say in their bits.
  static constexpr std::int64_t kMost = cpu::kLongestWholeBag;
  static constexpr std::int64_t kMostAhead = 48;

  BagMembers(const Bag& bag, const BagData& data) : bag_(bag), data_(data) {}

  // Returns false if an index was refused.
  [[nodiscard]] bool read(Range tile) {
    const plan::IndexMap& map = bag_.nest.map;
    if (bag_.weights) {
      const Stretch where = stretch_of(map.dense, 0, tile.first, tile.count, rows());
      Transfer(*bag_.isa, *bag_.weights, DType::kFloat64)
          .read(data_.weights + where.origin, one_row(where.positions),
                reinterpret_cast<std::byte*>(weights()));
    }
    const IndexReader reader = {*bag_.isa, bag_.indices, map, data_.indices};
    return reader.resolve(tile, rows()) != Resolved::kRefused;
  }

  // Moves those of [first, end) that are not padding to follow the `kept` before them, and returns
  // how many are kept in all. Only then are their rows offsets.
  std::int64_t keep(std::int64_t first, std::int64_t end, std::int64_t kept) {
    const std::int64_t padding = bag_.padding;
    if (padding < 0) return end;
    const std::int64_t row_stride = bag_.nest.row_stride;
    std::int64_t* const offsets = rows();
    double* const factors = weights();
    for (std::int64_t i = first; i < end; ++i) {
      const std::int64_t row = offsets[i];
      offsets[kept] = row * row_stride;
      if (factors != nullptr) factors[kept] = factors[i];
      kept += row != padding ? 1 : 0;
    }
    return kept;
  }

  std::int64_t* rows() { return rows_.data(); }
  double* weights() { return bag_.weights ? weights_.data() : nullptr; }

 private:
  const Bag& bag_;
  const BagData& data_;
  std::array<std::int64_t, kMost + kMostAhead> rows_;
  std::array<double, kMost> weights_;
};

}  // namespace tenfold::exec
