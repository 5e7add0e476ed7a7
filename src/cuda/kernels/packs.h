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

// In memory any byte but zero is true. From `element_of` it is 0 or 1.
enum class Bool : std::uint8_t {};

template <class T, class W>
TENFOLD_DEVICE T element_of(W word, int number) {
  if constexpr (sizeof(T) == 1) {
    std::uint32_t four = std::bit_cast<std::array<std::uint32_t, sizeof(W) / 4>>(
        word)[static_cast<std::size_t>(number / 4)];
    // All four at once, which the compiler shares among them.
    if constexpr (std::is_same_v<T, Bool>)
      four = ((((four & 0x7F7F7F7F) + 0x7F7F7F7F) | four) & 0x80808080) >> 7;
    return byte_of<T>(four, number % 4);
  } else {
    return std::bit_cast<std::array<T, sizeof(W) / sizeof(T)>>(
        word)[static_cast<std::size_t>(number)];
  }
}

// How far load_shifted may read on either side of its bytes.
inline constexpr std::int64_t kShiftedReach = 4;

// Reads from any address, through the aligned words around it.
template <std::size_t kBytes>
TENFOLD_DEVICE auto load_shifted(const std::byte* first) {
  const auto early = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first) % 4);
  std::array<std::uint32_t, kBytes / 4> words;
  auto low = load_around(first, 0);
  TENFOLD_UNROLLED
  for (std::size_t i = 0; i < kBytes / 4; ++i) {
    const auto high = load_around(first, i + 1);
    words[i] = static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> 8 * early);
    low = high;
  }
  return words;
}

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
