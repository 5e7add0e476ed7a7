// Which integers of one type another can hold.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "core/dtypes.h"

namespace tenfold::exec {

// A word is an integer of the type `from`, widened to 64 bits.
class IntegerRange {
 public:
  IntegerRange(DType from, DType to) : words_are_unsigned_(kind_of(from) == Kind::kUnsigned) {
    const bool is_signed = kind_of(to) == Kind::kSigned;
    high_ =
        std::numeric_limits<std::uint64_t>::max() >> (64 - 8 * size_of(to) + (is_signed ? 1 : 0));
    low_ = is_signed && !words_are_unsigned_ ? ~high_ : 0;
  }

  [[nodiscard]] bool holds_all(std::span<const std::int64_t> words) const {
    // The range has a power of two of members, so one test at the end serves for all.
    std::uint64_t bits = 0;
    for (const std::int64_t word : words) bits |= static_cast<std::uint64_t>(word) - low_;
    return bits <= high_ - low_;
  }
  [[nodiscard]] bool holds(std::int64_t word) const { return holds_all({&word, 1}); }
  [[nodiscard]] bool is_below(std::int64_t word) const {
    return !words_are_unsigned_ && word < static_cast<std::int64_t>(low_);
  }
  [[nodiscard]] std::int64_t nearest(std::int64_t word) const {
    return holds(word) ? word : static_cast<std::int64_t>(is_below(word) ? low_ : high_);
  }
  [[nodiscard]] bool is_less(std::int64_t a, std::int64_t b) const {
    return words_are_unsigned_ ? static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b)
                               : a < b;
  }

 private:
  bool words_are_unsigned_;
  std::uint64_t low_;
  std::uint64_t high_;
};

}  // namespace tenfold::exec
