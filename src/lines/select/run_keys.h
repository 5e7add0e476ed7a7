// Reads lines as keys, for the kernels that order them.
#pragma once

#include <limits>

#include "lines/run_reader.h"
#include "lines/select/kernels/kernels.h"

namespace tenfold::exec {

inline std::int64_t greatest_integer_in(std::int64_t bytes) {
  return std::numeric_limits<std::int64_t>::max() >> (64 - 8 * bytes);
}

// How one type of element becomes keys of one width.
struct KeyPlan {
  // Keys are as wide as the elements, or else `least_bytes`.
  void choose(const cpu::Kernels& isa, DType element, std::int64_t least_bytes, bool dates);

  [[nodiscard]] std::int64_t bytes() const { return size_of(dtype); }
  // The greatest key. Its complement is the least.
  [[nodiscard]] std::int64_t last() const { return greatest_integer_in(bytes()); }

  const cpu::KeyKernels* kernels;
  cpu::KeyOrder order;
  DType dtype;
  DType bits;  // the elements' type, or for floats the signed integer of their width
};

// The lines that a plan orders, and which of their elements count.
struct KeyedLines {
  const cpu::Kernels* isa;
  plan::LineNest nest;
  bool masked;
  bool inverts_mask;
};

// Buffers for elements and their mask, where those cannot be read in place.
struct KeyRoom {
  std::byte* elements;
  std::byte* mask;
};

class KeyReader : public LineReader {
 public:
  KeyReader(const KeyedLines& lines, const plan::PerOperand<const std::byte*>& data)
      : LineReader(*lines.isa, lines.nest, data), lines_(lines) {}

  // As LineReader::across and LineReader::along.
  cpu::KeySource source_across(const KeyPlan& keys, Range lines, Members members, KeyRoom room);
  cpu::KeySource source_along(const KeyPlan& keys, Range lines, Members members, KeyRoom room);

  // Leaves the keys of one line in `room.elements`.
  cpu::Gaps read(const KeyPlan& keys, std::int64_t line, Members members, KeyRoom room) {
    return read_row(keys, source_along(keys, {line, 1}, members, room), 0, room.elements);
  }
  static cpu::Gaps read_row(const KeyPlan& keys, cpu::KeySource source, std::int64_t row,
                            std::byte* to);

 private:
  template <class Fetch>
  cpu::KeySource source(const KeyPlan& keys, std::int64_t length, KeyRoom room, const Fetch& fetch);

  const KeyedLines& lines_;
};

// How many lines of so many members are packed at once, since they share their cache lines.
std::int64_t lines_packed_together(const plan::LineNest& nest, std::int64_t members,
                                   std::int64_t key_bytes, bool are_listed);
inline constexpr std::int64_t kPackedLinesBytes = 256 << 10;
inline constexpr std::int64_t kMostPackedLinesBytes = 1280 << 10;

// Long lines get more room, so that most of each cache line that is fetched is used.
inline std::int64_t packed_lines_bytes(std::int64_t members) {
  return std::clamp(members, kPackedLinesBytes / kCacheLine, kMostPackedLinesBytes / kCacheLine) *
         kCacheLine;
}

// The shape of a tile of lines that are ordered in lanes.
struct LaneTile {
  LaneTile(const KeyPlan& keys, std::int64_t count, std::int64_t all_lines);

  [[nodiscard]] cpu::LaneBlocks blocks(std::byte* memory, std::int64_t count) const {
    return {memory, pitch, count, members, padded};
  }

  std::int64_t members;
  std::int64_t padded;
  std::int64_t pitch;
  std::int64_t lines;
  std::int64_t bytes;  // of its blocks, which is also enough for its packed elements
};

}  // namespace tenfold::exec
