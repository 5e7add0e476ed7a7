// The line driver's way to the data: any members of any lines, in the order that a kernel wants.
#pragma once

#include <array>
#include <cstdint>

#include "engine/cut.h"
#include "engine/transfer.h"
#include "lines/plan.h"

namespace tenfold::exec {

using plan::Range;

// The first `count` of a line's, or those whose numbers are listed.
struct Members {
  Range range;
  const std::int64_t* listed = nullptr;

  [[nodiscard]] std::int64_t count() const { return range.count; }
  // At most `most` of these, after the first `skipped`.
  [[nodiscard]] Members piece(std::int64_t skipped, std::int64_t most) const {
    return {range.piece(range.first + skipped, most), listed};
  }
};

// How an operand is wanted: what its stored elements count as, and what they are converted to.
struct Reading {
  std::size_t operand;
  DType stored;
  DType wanted;
};

// Each of these gives rows of contiguous elements: where they lie if it can, and else packed into
// `buffer`. It is large, and so lives in a scratch slot.
class LineReader {
 public:
  LineReader(const cpu::Kernels& isa, const plan::LineNest& nest,
             const plan::PerOperand<const std::byte*>& data)
      : isa_(isa), nest_(nest), data_(data) {}

  // A row for each member, with a lane for each line.
  cpu::Rows across(const Reading& reading, Range lines, Members members, std::byte* buffer);
  // A row for each line. Only a single line may have more than kMostListedMembers that are not
  // evenly spaced.
  cpu::Rows along(const Reading& reading, Range lines, Members members, std::byte* buffer);

  // Whether `along` needs no buffer for any piece of these members.
  [[nodiscard]] bool lies_in_place(const Reading& reading, Members members) const;

  // Where some lines lie in an operand or an output, until the next call for any but the mask.
  Stretch locate(std::size_t array, Range lines) {
    return stretch_of(nest_.lines, array, lines.first, lines.count, tables_for(array).lines.data());
  }
  [[nodiscard]] const std::byte* start_of(std::size_t operand) const {
    return data_[operand] + nest_.origin[operand];
  }
  [[nodiscard]] std::int64_t offset_of(std::size_t operand, std::int64_t member) const {
    if (nest_.members.rank() <= 1) return member * nest_.members.innermost().stride[operand];
    return plan::Cursor(nest_.members, member).offset(operand);
  }

  // The next tile of at most `most` of these lines. It ends with a long run of the innermost loop,
  // so that it can be read in place.
  [[nodiscard]] Range tile(Range rest, std::int64_t most) const;

 private:
  struct Tables {
    std::array<std::int64_t, plan::kMostLinesAtOnce> lines;
    std::array<std::int64_t, plan::kMostListedMembers> members;
  };

  // A mask is in use together with its elements.
  Tables& tables_for(std::size_t array) { return tables_[array == plan::kMask ? 1 : 0]; }
  Stretch locate(std::size_t operand, Members members);
  std::int64_t pack_whole_runs(const Reading& reading, std::int64_t line_offset, Range members,
                               std::byte* buffer) const;
  [[nodiscard]] Encoding encoding_of(const Reading& reading) const {
    return {reading.stored, nest_.stored[reading.operand].swapped};
  }
  cpu::Rows fetch(const Reading& reading, const Stretch& rows, const Stretch& columns,
                  std::byte* buffer) const;

  const cpu::Kernels& isa_;
  const plan::LineNest& nest_;
  plan::PerOperand<const std::byte*> data_;
  std::array<Tables, 2> tables_;
};

// Hands out the buffers of a task. With no memory it only measures them, for the plan.
class Carver {
 public:
  explicit Carver(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T = std::byte>
  T* take(std::int64_t count) {
    std::byte* const start = memory_ != nullptr ? memory_ + used_ : nullptr;
    used_ += round_up(count * static_cast<std::int64_t>(sizeof(T)), kCacheLine);
    return reinterpret_cast<T*>(start);
  }

  [[nodiscard]] std::int64_t used() const { return used_; }

 private:
  std::byte* memory_;
  std::int64_t used_ = 0;
};

}  // namespace tenfold::exec
