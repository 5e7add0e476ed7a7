// Exact products of any size, with just enough arithmetic to round their quotient.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/number.h"

namespace tenfold::test {

// A positive integer times a power of two. It starts as 1, and its factors must be positive.
class Big {
 public:
  void multiply(std::uint64_t factor) {
    const int twos = std::countr_zero(factor);
    exponent_ += twos;
    if (factor >> twos != 1) multiply_words(factor >> twos);
  }

  void multiply_by_real(double factor) {
    int exponent = 0;
    multiply(static_cast<std::uint64_t>(std::ldexp(std::frexp(factor, &exponent), 53)));
    exponent_ += exponent - 53;
  }

  // Negative, zero or positive, as a - b is.
  friend int compare(Big a, Big b) {
    if (a.top() != b.top()) return a.top() < b.top() ? -1 : 1;
    const std::int64_t common = std::min(a.exponent_, b.exponent_);
    a.lower_exponent_to(common);
    b.lower_exponent_to(common);
    const auto [x, y] = std::mismatch(a.words_.rbegin(), a.words_.rend(), b.words_.rbegin());
    return x == a.words_.rend() ? 0 : *x < *y ? -1 : 1;
  }

 private:
  [[nodiscard]] std::int64_t top() const {
    return exponent_ + 64 * std::ssize(words_) - std::countl_zero(words_.back());
  }

  void lower_exponent_to(std::int64_t exponent) {
    const auto shift = static_cast<std::size_t>(exponent_ - exponent);
    multiply_words(std::uint64_t{1} << shift % 64);
    words_.insert(words_.begin(), shift / 64, 0);
    exponent_ = exponent;
  }

  void multiply_words(std::uint64_t factor) {
    UInt128 carry = 0;
    for (std::uint64_t& word : words_) {
      carry += UInt128{word} * factor;
      word = static_cast<std::uint64_t>(carry);
      carry >>= 64;
    }
    if (carry != 0) words_.push_back(static_cast<std::uint64_t>(carry));
  }

  std::vector<std::uint64_t> words_ = {1};  // the lowest first
  std::int64_t exponent_ = 0;
};

// With ties to even, and at most 256, which saturates an 8-bit code from any zero point.
inline int rounded_quotient(Big dividend, const Big& divisor) {
  dividend.multiply(2);
  int low = 0;
  for (int high = 256; low < high;) {
    const int middle = (low + high) / 2;
    Big tie = divisor;
    tie.multiply(2 * static_cast<std::uint64_t>(middle) + 1);
    const int side = compare(dividend, std::move(tie));
    if (side == 0) return middle + middle % 2;
    if (side < 0) high = middle;
    if (side > 0) low = middle + 1;
  }
  return low;
}

}  // namespace tenfold::test
