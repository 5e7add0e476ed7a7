#include "numerics/unbounded.h"

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace tenfold::numerics {
namespace {

constexpr double kUp = 0x1p256;
constexpr double kDown = 0x1p-256;
constexpr std::uint64_t kQuietNan = std::uint64_t{0x7FF8} << 48;

std::array<double, 2> two_sum(double a, double b) {
  const double sum = a + b;
  const double b_taken = sum - a;
  return {sum, (a - (sum - b_taken)) + (b - b_taken)};
}

}  // namespace

// The high part stays within 2^-128 and 2^128, so that no operation on two of them leaves the
// range.
Unbounded::Unbounded(double high, double low, int exponent) : high_(high) {
  if (!std::isfinite(high)) return;
  if (std::abs(high) > kUp || std::abs(low) > kUp) {
    high *= kDown;
    low *= kDown;
    exponent += kStep;
  }
  const auto [sum, lost] = two_sum(high, low);
  high_ = sum;
  if (sum == 0 || !std::isfinite(sum)) return;
  low_ = lost;
  exponent_ = exponent;
  for (; std::abs(high_) >= 0x1p128; exponent_ += kStep) {
    high_ *= kDown;
    low_ *= kDown;
  }
  for (; std::abs(high_) < 0x1p-128; exponent_ -= kStep) {
    high_ *= kUp;
    low_ *= kUp;
  }
}

Unbounded Unbounded::of_pair(double high, double low) {
  if (!std::isnan(low)) return Unbounded(high, low);
  const auto payload = std::bit_cast<std::uint64_t>(low);
  const double share = std::bit_cast<float>(static_cast<std::uint32_t>(payload));
  return Unbounded(high, high * share, static_cast<std::int8_t>(payload >> 32) * kStep);
}

std::array<double, 2> Unbounded::plain_pair() const {
  if (exponent_ == 0) return {high_, low_};
  return {std::ldexp(high_, exponent_), std::ldexp(low_, exponent_)};
}

std::array<double, 2> Unbounded::pair() const {
  const std::array<double, 2> plain = plain_pair();
  const double magnitude = std::abs(plain[0]);
  if (exponent_ == 0 || (magnitude > 0x1p-900 && magnitude < 0x1p1000)) return plain;
  // Sums of tiny numbers are exact, and so need no packing.
  if (exponent_ < 0 && std::ldexp(plain[0], -exponent_) == high_ &&
      std::ldexp(plain[1], -exponent_) == low_) {
    return plain;
  }
  const auto share = std::bit_cast<std::uint32_t>(static_cast<float>(low_ / high_));
  const std::uint64_t steps = static_cast<std::uint8_t>(exponent_ / kStep);
  return {high_, std::bit_cast<double>(kQuietNan | steps << 32 | share)};
}

double Unbounded::rounded() const { return std::ldexp(high_, exponent_); }

double Unbounded::rounded_within_range() const {
  const double value = rounded();
  const bool just_past =
      std::isinf(value) && std::isfinite(std::ldexp(high_ * (1 - 0x1p-46), exponent_));
  return just_past ? std::copysign(std::numeric_limits<double>::max(), value) : value;
}

Unbounded operator+(const Unbounded& a, const Unbounded& b) {
  if (!std::isfinite(a.high_) || !std::isfinite(b.high_)) return Unbounded(a.high_ + b.high_);
  if (a.high_ == 0) return b;
  if (b.high_ == 0) return a;
  const Unbounded& large = a.exponent_ >= b.exponent_ ? a : b;
  const Unbounded& small = a.exponent_ >= b.exponent_ ? b : a;
  const int apart = large.exponent_ - small.exponent_;
  if (apart > Unbounded::kStep) return large;
  const double factor = apart == 0 ? 1 : kDown;
  const auto [high, lost] = two_sum(large.high_, small.high_ * factor);
  return Unbounded(high, lost + (large.low_ + small.low_ * factor), large.exponent_);
}

Unbounded operator*(const Unbounded& a, const Unbounded& b) {
  return Unbounded(a.high_ * b.high_, 0, a.exponent_ + b.exponent_);
}

Unbounded operator/(const Unbounded& a, const Unbounded& b) {
  return Unbounded(a.high_ / b.high_, 0, a.exponent_ - b.exponent_);
}

Unbounded Unbounded::square_root() const {
  const bool is_odd = exponent_ % (2 * kStep) != 0;
  return Unbounded(std::sqrt(is_odd ? high_ * kUp : high_), 0,
                   (exponent_ - (is_odd ? kStep : 0)) / 2);
}

// Chan's update, as in the kernels. The mean moves from the heavier side.
void UnboundedMoments::merge(const UnboundedMoments& other) {
  const UnboundedMoments own = *this;
  const bool is_heavier = (own.weight - other.weight).scaled() >= 0;
  const UnboundedMoments& heavy = is_heavier ? own : other;
  const UnboundedMoments& light = is_heavier ? other : own;
  weight = own.weight + other.weight;
  squares = own.squares + other.squares;
  mean = heavy.mean;
  if (light.weight.scaled() == 0) return;
  const Unbounded share = light.weight / weight;
  for (std::size_t part = 0; part < mean.size(); ++part) {
    const Unbounded gap = light.mean[part] - heavy.mean[part];
    if (gap.scaled() == 0) continue;
    const Unbounded move = gap * share;
    mean[part] = mean[part] + move;
    squares = squares + move * heavy.weight * gap;
  }
}

}  // namespace tenfold::numerics
