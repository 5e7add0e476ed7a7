// The shape of the batches in which narrow rows of float32 are summed, if slots get few values.
//
// A batch holds all the values of its slots. They are totalled in a small float64 table, and only
// the rows that they touched go on to the target. So the time follows the number of values, and not
// the size of the target.
#pragma once

#include <bit>
#include <cstdint>

#include "index/scatter/plan_buckets.h"

namespace tenfold::plan {

struct BatchPlan {
  // Of a task's table: what stays in L1 beside the lists, and what stays in L2.
  static constexpr std::int64_t kSmallTableBytes = 16 << 10;
  static constexpr std::int64_t kLargestTableBytes = 256 << 10;
  // A batch of fewer positions spends much of its time on starting and stopping.
  static constexpr std::int64_t kFewestPositions = 128;
  static constexpr std::int64_t kUsualPositions = 512;
  static constexpr std::int64_t kMostPositions = 8192;
  // For each position that is hashed. One in twice as many then has to be hashed again.
  static constexpr std::int64_t kCellsEach = 16;

  [[nodiscard]] static std::int64_t cells_for(std::int64_t positions) {
    return static_cast<std::int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(kCellsEach * positions)));
  }
  // A task has five lists of 8 bytes for each position, one of 2 bytes, and cells of 2 bytes.
  [[nodiscard]] std::int64_t lists_bytes() const {
    return round_up((5 * 8 + 2) * capacity + 2 * cells_for(most_hashed), kCacheLine);
  }

  std::int64_t capacity;     // the most positions that are listed at once
  std::int64_t most_hashed;  // and that are hashed at once
  std::int64_t table_rows;

  // A batch is either some whole lines of the positions, or what some buckets hold.
  bool in_buckets;
  bool hashes_lines;  // or else the table has a row for each of their slots
  BucketPlan buckets;
  Cut bucket_cut;  // into tasks
};

// Whether going through all of a table's rows is quicker than going to those of the positions.
// Measured on Zen 3, where finding a row costs about as much as adding two float64.
inline bool is_dense(std::int64_t positions, std::int64_t slots, std::int64_t row_bytes) {
  return slots - positions <= positions / (row_bytes / 8) * 2;
}

}  // namespace tenfold::plan
