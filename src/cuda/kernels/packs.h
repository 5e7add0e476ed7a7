// Neighbouring elements, moved in one access where their address allows.
#pragma once

#include <vector_types.h>

#include <array>
#include <bit>
#include <cstdint>
#include <tuple>

#include "cuda/kernels/block.h"

namespace tenfold::cuda {

// What moves 1, 2, 4, 8 or 16 bytes at once.
template <std::size_t kBytes>
using Word =
    std::tuple_element_t<std::countr_zero(kBytes), std::tuple<std::uint8_t, std::uint16_t,
                                                              std::uint32_t, std::uint64_t, uint4>>;

template <class T, int kWidth>
struct Elements {
  static constexpr std::size_t kBytes = sizeof(T) * kWidth;

  static TENFOLD_DEVICE bool are_one_word(const std::byte* first, std::int64_t stride, int count) {
    return count == kWidth && (kWidth == 1 || stride == sizeof(T)) && is_aligned<kBytes>(first);
  }

  static TENFOLD_DEVICE Elements load_word(const std::byte* first) {
    return std::bit_cast<Elements>(load<Word<kBytes>>(first));
  }

  // Those beyond `count` are zero.
  static TENFOLD_DEVICE Elements load_each(const std::byte* first, std::int64_t stride, int count) {
    Elements elements = {};
    TENFOLD_UNROLLED
    for (int i = 0; i < kWidth; ++i) {
      if (i < count) elements.at[i] = load<T>(first + i * stride);
    }
    return elements;
  }

  TENFOLD_DEVICE void store_to(std::byte* first, std::int64_t stride, int count) const {
    if (are_one_word(first, stride, count)) return store(first, std::bit_cast<Word<kBytes>>(*this));
    TENFOLD_UNROLLED
    for (int i = 0; i < kWidth; ++i) {
      if (i < count) store(first + i * stride, at[i]);
    }
  }

  T at[kWidth];
};

}  // namespace tenfold::cuda
