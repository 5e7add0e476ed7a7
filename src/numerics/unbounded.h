// Numbers that neither overflow nor underflow, for the rare totals that float64 cannot hold.
//
// Kernels keep a total as a pair of float64, a high part and its compensation. A pair whose value
// is out of range is packed: its high part is scaled, and its low part is a NaN whose payload holds
// the exponent and the compensation. So states need no further slot, and vector code finds out that
// it must come here from the NaN that it computes.
#pragma once

#include <array>

namespace tenfold::numerics {

// (high + low) * 2^exponent. Sums keep about twice the digits of a float64, and products and
// quotients are rounded to those of one. Infinities and NaN behave as usual.
class Unbounded {
 public:
  Unbounded() = default;
  explicit Unbounded(double high, double low = 0, int exponent = 0);

  static Unbounded of_pair(double high, double low);
  // Packed only if it must be.
  [[nodiscard]] std::array<double, 2> pair() const;
  // Never packed, for a value that is known to be in range.
  [[nodiscard]] std::array<double, 2> plain_pair() const;

  [[nodiscard]] double rounded() const;
  // For a mean or a deviation, which only its own roundings can have pushed just past the range.
  [[nodiscard]] double rounded_within_range() const;

  // The value times some power of two.
  [[nodiscard]] double scaled() const { return high_; }

  Unbounded operator-() const { return Unbounded(-high_, -low_, exponent_); }
  friend Unbounded operator+(const Unbounded& a, const Unbounded& b);
  friend Unbounded operator-(const Unbounded& a, const Unbounded& b) { return a + -b; }
  friend Unbounded operator*(const Unbounded& a, const Unbounded& b);
  friend Unbounded operator/(const Unbounded& a, const Unbounded& b);
  [[nodiscard]] Unbounded square_root() const;

  // Exponents are multiples of this.
  static constexpr int kStep = 256;

 private:
  double high_ = 0;
  double low_ = 0;
  int exponent_ = 0;
};

// What a variance knows of some elements, real or complex.
struct UnboundedMoments {
  Unbounded weight;
  Unbounded squares;  // of the deviations from the mean
  std::array<Unbounded, 2> mean;

  void merge(const UnboundedMoments& other);
};

}  // namespace tenfold::numerics
