// How many private tables to spread some positions over. It has a say in a sum's bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tenfold::plan {

// A position costs `bytes_each` to read, and a slot takes `slot_bytes` of each table.
inline std::int64_t count_tables(std::int64_t positions, std::int64_t bytes_each,
                                 std::int64_t slots, std::int64_t slot_bytes) {
  constexpr std::int64_t kMostTables = 64;
  constexpr std::int64_t kLeastBytesRead = 256 << 10;
  constexpr std::int64_t kValuesPerSlot = 32;    // in each table, to repay clearing and merging it
  constexpr std::int64_t kMostBytes = 32 << 20;  // of more than four tables
  const std::int64_t each = positions / slots;
  // Threads that share out the slots instead each read every index, and most lines of narrow rows.
  const std::int64_t values_per_table = std::max<std::int64_t>(2 * slot_bytes / bytes_each, 2);
  const std::int64_t few = bytes_each > 256 ? 1 : (each >= 16 * values_per_table ? 4 : 2);
  const std::int64_t worthwhile =
      std::max(each / kValuesPerSlot, std::min(few, each / values_per_table));
  const std::int64_t tables =
      std::min({worthwhile, kMostTables, positions / (kLeastBytesRead / bytes_each + 1),
                std::max<std::int64_t>(kMostBytes / slot_bytes / slots, 4)});
  return static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(tables, 1))));
}

}  // namespace tenfold::plan
