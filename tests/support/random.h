// A seeded generator whose sequence is the same on every platform, unlike <random>'s distributions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tenfold::test {

class Random {
 public:
  explicit Random(std::uint64_t seed = 1) : state_(seed) {}

  // SplitMix64.
  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  // Both ends are included.
  template <class T>
  T between(T low, T high) {
    return low + static_cast<T>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }
  // In [0, 1), using the whole significand.
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double with_any_sign(double x) { return bits() % 2 == 0 ? x : -x; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[bits() % choices.size()];
  }
  template <class T>
  void shuffle(std::vector<T>& values) {
    for (std::size_t i = 1; i < values.size(); ++i) {
      std::swap(values[i], values[between<std::size_t>(0, i)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace tenfold::test
