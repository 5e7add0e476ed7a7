// Wording errors without allocating.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tenfold/status.h"

namespace tenfold {

// The message is "<operation>: <formatted text>".
[[gnu::cold, gnu::format(printf, 3, 4)]] Status fail(StatusCode code, const char* operation,
                                                     const char* format, ...);

// A shape or a position as Python prints it: "(2, 3)", "(2,)". A very long one ends in "...".
class TupleText {
 public:
  explicit TupleText(std::span<const std::int64_t> values);
  [[nodiscard]] const char* c_str() const { return text_.data(); }

 private:
  std::array<char, 104> text_;
};

class NumberText {
 public:
  explicit NumberText(std::int64_t bits, bool is_unsigned = false);
  explicit NumberText(double value);
  [[nodiscard]] const char* c_str() const { return text_.data(); }

 private:
  std::array<char, 24> text_;
};

#define TENFOLD_RETURN_IF_ERROR(expression)                              \
  do {                                                                   \
    if (const Status status = (expression); !status.ok()) return status; \
  } while (false)

}  // namespace tenfold
