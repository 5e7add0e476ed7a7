// Cutting a range of work into pieces.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "core/arithmetic.h"

namespace tenfold::plan {

struct Range {
  std::int64_t first;
  std::int64_t count;

  [[nodiscard]] std::int64_t end() const { return first + count; }
  // At most `most` of it, from `from` on.
  [[nodiscard]] Range piece(std::int64_t from, std::int64_t most) const {
    return {from, std::min(most, end() - from)};
  }

  // For a loop over all such pieces, in order.
  struct Pieces {
    [[nodiscard]] Pieces begin() const { return *this; }
    [[nodiscard]] static std::default_sentinel_t end() { return {}; }
    bool operator==(std::default_sentinel_t) const { return from >= to; }
    Range operator*() const { return {from, std::min(most, to - from)}; }
    void operator++() { from += most; }

    std::int64_t from;
    std::int64_t to;
    std::int64_t most;
  };
  [[nodiscard]] Pieces pieces(std::int64_t most) const { return {first, end(), most}; }
};

// Pieces of `size`; the last takes what is left of `total`.
struct Cut {
  std::int64_t total;
  std::int64_t size;
  std::int64_t count;

  Range operator[](std::int64_t piece) const { return Range{0, total}.piece(piece * size, size); }

  // Takes the lowest digit off a task's number, and returns the piece that it names.
  Range peel(std::int64_t& task) const {
    if (count == 1) return {0, total};
    const std::int64_t piece = task % count;
    task /= count;
    return (*this)[piece];
  }

  // To the next piece. After the last it goes back to the first, and returns false.
  bool advance(Range& piece) const {
    piece = Range{0, total}.piece(piece.end() < total ? piece.end() : 0, size);
    return piece.first > 0;
  }
};

inline Cut cut_every(std::int64_t total, std::int64_t size) {
  return {total, std::min(size, total), ceil_div(total, size)};
}

// Pieces of nearly equal size: a multiple of `grain`, and no more than `most` rounded up to one.
inline Cut cut(std::int64_t total, std::int64_t most, std::int64_t grain = 1) {
  if (total <= most || total == 0) return {total, total, 1};
  const std::int64_t size =
      round_up(ceil_div(total, ceil_div(total, std::max<std::int64_t>(most, 1))), grain);
  return {total, size, ceil_div(total, size)};
}

}  // namespace tenfold::plan
