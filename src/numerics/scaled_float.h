// Floating-point numbers that round as Real does, but neither overflow nor underflow. They redo
// a loop that did, with the bits that it would otherwise have had.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace tenfold::numerics {

template <class Real>
class ScaledFloat {
 public:
  ScaledFloat() = default;
  // value * 2^exponent, rounded to the digits of Real.
  explicit ScaledFloat(double value, std::int64_t exponent = 0) {
    // What frexp does, which is quicker by hand for a normal number.
    constexpr std::uint64_t kField = std::uint64_t{0x7FF} << 52;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    if (std::isnormal(value)) {
      fraction_ =
          static_cast<Real>(std::bit_cast<double>((bits & ~kField) | std::uint64_t{1022} << 52));
      exponent_ = exponent + static_cast<std::int64_t>((bits & kField) >> 52) - 1022;
      return;
    }
    int own = 0;
    fraction_ = static_cast<Real>(std::frexp(value, &own));
    exponent_ = is_ordinary() ? exponent + own : 0;
  }

  [[nodiscard]] Real fraction() const { return fraction_; }
  [[nodiscard]] std::int64_t exponent() const { return exponent_; }
  // Infinite or zero beyond the range of float64.
  [[nodiscard]] double value() const { return shifted(exponent_); }

  friend ScaledFloat operator*(ScaledFloat a, ScaledFloat b) {
    return ScaledFloat(a.fraction_ * b.fraction_, a.exponent_ + b.exponent_);
  }
  friend ScaledFloat operator+(ScaledFloat a, ScaledFloat b) {
    std::int64_t top = std::max(a.exponent_, b.exponent_);
    if (!a.is_ordinary()) top = b.exponent_;
    if (!b.is_ordinary()) top = a.exponent_;
    // A term that this shift makes vanish could not have changed the other.
    return ScaledFloat(a.shifted(a.exponent_ - top) + b.shifted(b.exponent_ - top), top);
  }
  friend ScaledFloat operator-(ScaledFloat a, ScaledFloat b) {
    b.fraction_ = -b.fraction_;
    return a + b;
  }

 private:
  [[nodiscard]] bool is_ordinary() const { return std::isfinite(fraction_) && fraction_ != 0; }
  [[nodiscard]] double shifted(std::int64_t by) const {
    return std::ldexp(double{fraction_},
                      static_cast<int>(std::clamp<std::int64_t>(by, -4096, 4096)));
  }

  Real fraction_ = 0;  // of magnitude 1/2 to 1, if it is ordinary
  std::int64_t exponent_ = 0;
};

}  // namespace tenfold::numerics
