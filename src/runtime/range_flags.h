// Tells, for nearly nothing, whether some floating-point work left the range of its type.
#pragma once

#include <cfenv>

namespace tenfold::runtime {

// Watches this thread from its construction on. The work must be done by calls that the compiler
// cannot see into, such as those to kernels, or it could be moved past the questions.
class RangeFlags {
 public:
  // Clearing is slow, and reading is not.
  RangeFlags() {
    if (std::fetestexcept(kBoth) != 0) std::feclearexcept(kBoth);
  }

  // NOLINTBEGIN(readability-convert-member-functions-to-static): they answer for an object's life
  [[nodiscard]] bool overflowed() const { return std::fetestexcept(FE_OVERFLOW) != 0; }
  // Whether a result was too small to be normal, and lost digits.
  [[nodiscard]] bool underflowed() const { return std::fetestexcept(FE_UNDERFLOW) != 0; }
  // NOLINTEND(readability-convert-member-functions-to-static)

 private:
  static constexpr int kBoth = FE_OVERFLOW | FE_UNDERFLOW;
};

}  // namespace tenfold::runtime
