// The corpus's arrays. They are made from integer bits alone, so every machine gets the same ones.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "support/layouts.h"
#include "tenfold/view.h"

namespace tenfold::test {

// FNV-1a, a word at a time, with a rotation so that high bits reach the low ones.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return std::rotl((hash ^ word) * 0x100000001B3, 29);
}

struct Format {
  explicit Format(DType dtype)
      : parts(dtype >= DType::kComplex64 ? 2 : 1),
        bytes(static_cast<std::size_t>(size_of(dtype)) / parts),
        floating(dtype >= DType::kFloat16),
        fraction_bits(bytes == 8                 ? 52
                      : bytes == 4               ? 23
                      : dtype == DType::kFloat16 ? 10
                                                 : 7),
        sign(std::uint64_t{1} << (8 * bytes - 1)),
        infinity(floating ? (sign - 1) >> fraction_bits << fraction_bits : 0),
        bias(static_cast<int>(infinity >> fraction_bits) / 2) {}

  // With any sign and fraction. Below the normal range it is subnormal.
  std::uint64_t any(int exponent, Random& random) const {
    const auto field = static_cast<std::uint64_t>(std::clamp(bias + exponent, 0, 2 * bias));
    return field << fraction_bits | (random.bits() & ~infinity & (sign | (sign - 1)));
  }

  std::size_t parts;
  std::size_t bytes;  // of a part
  bool floating;
  int fraction_bits;
  std::uint64_t sign;
  std::uint64_t infinity;
  int bias;
};

enum class Fill { kTerms, kGappyTerms, kFactors, kGappyFactors, kWeights, kMask };

class Operand {
 public:
  // Each slice along `axes` has a character of its own, so that only a few results are NaN. The
  // seed comes from the arguments, as compilers differ in the order in which they evaluate calls.
  Operand(const Layout& layout, Fill fill, const Shape& axes, int salt = 0)
      : Operand(layout, salt + 100 * static_cast<int>(fill)) {
    const Slicing slicing(layout, axes);
    std::vector<std::uint64_t> slice(slicing.steps.size());
    for (const std::int64_t start : slicing.starts) {
      const int character = random_.between(0, 31);
      for (std::size_t part = 0; part < format_.parts; ++part) {
        draw(fill, character, part, slice);
        for (std::size_t i = 0; i < slice.size(); ++i)
          put(start + slicing.steps[i], part, slice[i]);
      }
    }
  }

  // Dense indices in [low, high]. Floats, of 32 bits or more, get a fraction.
  Operand(const Layout& layout, std::int64_t low, std::int64_t high) : Operand(layout, -1) {
    for (std::int64_t i = 0; i < layout.size(); ++i) {
      const std::int64_t index = random_.between(low, high);
      auto bits = static_cast<std::uint64_t>(index);
      if (format_.floating) {
        const auto size = 2 * static_cast<std::uint64_t>(std::abs(index)) + 1;  // in halves
        const int top = 63 - std::countl_zero(size);
        bits = (static_cast<std::uint64_t>(format_.bias + top - 2) << format_.fraction_bits) +
               (size << (format_.fraction_bits - top)) + (index < 0 ? format_.sign : 0);
      }
      put(i * layout.element_bytes(), 0, bits);
    }
  }

  [[nodiscard]] MutableView view() { return {memory_.data() + lead_, layout_}; }
  operator View() const { return {memory_.data() + lead_, layout_}; }

 private:
  Operand(const Layout& layout, int salt) : layout_(layout), format_(layout.dtype()) {
    auto seed = static_cast<std::uint64_t>(salt);
    for (const char c : describe(layout)) seed = mix(seed, static_cast<unsigned char>(c));
    random_ = Random(seed);
    std::int64_t bytes = layout.element_bytes();
    for (std::size_t axis = 0; axis < layout.shape().size(); ++axis) {
      const std::int64_t reach = (layout.shape()[axis] - 1) * layout.strides()[axis];
      bytes += std::abs(reach);
      lead_ += std::max<std::int64_t>(-reach, 0);
    }
    memory_.resize(static_cast<std::size_t>(bytes));
  }

  void put(std::int64_t offset, std::size_t part, std::uint64_t bits) {
    std::byte* at = memory_.data() + lead_ + offset + part * format_.bytes;
    std::memcpy(at, &bits, format_.bytes);
    if (layout_.byte_order() == ByteOrder::kSwapped) std::reverse(at, at + format_.bytes);
  }

  void draw(Fill fill, int character, std::size_t part, std::vector<std::uint64_t>& slice) {
    const bool factors = fill == Fill::kFactors || fill == Fill::kGappyFactors;
    for (std::size_t i = 0; i < slice.size(); ++i) {
      std::uint64_t& bits = slice[i];
      if (fill == Fill::kMask) {
        bits = random_.one_in(4) ? 0 : 1;
      } else if (!format_.floating) {
        bits = random_.bits() >> (character < 4 ? 63 : 0) | (factors ? 1 : 0);
      } else if (fill == Fill::kWeights) {
        bits = i > 0 && random_.one_in(9) ? 0 : format_.any(random_.between(-6, 6), random_);
        bits &= ~format_.sign;
      } else if (factors) {
        bits = factor(part);
      } else {
        bits = term(character);
      }
    }
    if (!format_.floating || fill == Fill::kWeights || slice.empty()) return;
    // Large pairs that cancel use up a wide accumulator's spare digits.
    const std::size_t half = character >= 20 && !factors ? slice.size() / 2 : 0;
    for (std::size_t i = 0; i < half; i += random_.between<std::size_t>(1, 9)) {
      slice[i] = format_.any(std::min(format_.bias - 2, 40), random_);
      slice[i + half] = slice[i] ^ format_.sign;
    }
    const bool gappy = fill == Fill::kGappyTerms || fill == Fill::kGappyFactors;
    const std::uint64_t nan =
        format_.infinity | 1 | std::uint64_t{1} << (format_.fraction_bits - 1);
    for (std::uint64_t& bits : slice) bits = gappy && random_.one_in(10) ? nan : bits;
    if (character < 4 || character > 6) return;
    const std::uint64_t special = character == 4 ? nan : character == 5 ? format_.infinity : 0;
    const std::size_t where = random_.bits() % slice.size();
    slice[where] = special | (slice[where] & format_.sign);
  }

  std::uint64_t term(int character) {
    if (character == 0) return format_.any(random_.between(-2, 2) - format_.bias, random_);
    if (character == 1) return random_.bits() & format_.sign;
    const int most = character == 2       ? format_.bias
                     : character % 2 == 0 ? 3
                     : format_.bias < 20  ? 7
                                          : 20;
    return format_.any(random_.between(-most, most), random_);
  }

  // Near 1 in size, so that long products stay informative.
  std::uint64_t factor(std::size_t part) {
    if (part == 1) return format_.any(-6, random_);
    const std::uint64_t span = std::uint64_t{1} << (format_.fraction_bits - 5);
    const std::uint64_t one = static_cast<std::uint64_t>(format_.bias) << format_.fraction_bits;
    const std::uint64_t bits = random_.bits();
    const std::uint64_t step = (bits >> 8) % span;
    return ((bits & 1) != 0 ? one + step : one - 2 * step) | ((bits & 2) != 0 ? format_.sign : 0);
  }

  Layout layout_;
  Format format_;
  Random random_;
  std::int64_t lead_ = 0;
  std::vector<std::byte> memory_;
};

// Of the elements in row-major order, with every NaN alike.
inline std::uint64_t hash_of(const View& view) {
  const Format format(view.layout.dtype());
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const std::int64_t offset : offsets_of(view.layout.shape(), view.layout.strides())) {
    const std::byte* at = static_cast<const std::byte*>(view.data) + offset;
    for (std::size_t part = 0; part < format.parts; ++part) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, at + part * format.bytes, format.bytes);
      const bool nan = format.floating && (bits & ~format.sign) > format.infinity;
      hash = mix(hash, nan ? ~std::uint64_t{0} : bits);
    }
  }
  return hash;
}

}  // namespace tenfold::test
