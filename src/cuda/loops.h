// A loop nest in the form that a thread needs: from an iteration's number straight to its offsets.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"
#include "engine/nest.h"
#include "numerics/portable.h"
#include "numerics/rounding.h"

namespace tenfold::cuda {

inline constexpr int kBlockBits = 8;
inline constexpr int kBlockThreads = 1 << kBlockBits;
inline constexpr std::int64_t kWidestAccess = 16;  // bytes

// Divides any non-negative number by multiplying, as a GPU has no instruction for it.
struct Divisor {
  static Divisor of(std::int64_t positive) {
    const auto value = static_cast<std::uint64_t>(positive);
    const int shift = 64 - std::countl_zero(value - 1);
    const numerics::UInt128 power = numerics::UInt128{1} << (63 + shift);
    return {positive, static_cast<std::uint64_t>((power + value - 1) / value), shift};
  }

  [[nodiscard]] TENFOLD_PORTABLE std::int64_t into(std::int64_t dividend) const {
    const auto doubled = static_cast<std::uint64_t>(dividend) << 1;
    const auto high = static_cast<std::uint64_t>(numerics::UInt128{doubled} * multiplier >> 64);
    return static_cast<std::int64_t>(high >> shift);
  }

  std::int64_t value;
  std::uint64_t multiplier;
  int shift;
};

// Divides the number of a thread by at most kBlockThreads.
struct ThreadDivisor {
  static ThreadDivisor of(std::int64_t positive) {
    return {static_cast<int>(positive), static_cast<int>(ceil_div(1 << 2 * kBlockBits, positive))};
  }

  [[nodiscard]] TENFOLD_PORTABLE int into(int thread) const {
    return thread * multiplier >> 2 * kBlockBits;
  }

  int value;
  int multiplier;
};

// Up to `width` neighbours along the innermost loop, which one thread handles together.
template <std::size_t N>
struct Pack {
  std::array<std::int64_t, N> offset;
  std::int64_t index;  // among the packs of its innermost loop
  int count;
};

template <std::size_t N>
class Loops {
 public:
  using Offsets = std::array<std::int64_t, N>;

  Loops() = default;
  // The iterations are packs of `inner`, inside `outer`. The first lies at `origin`.
  Loops(const plan::Nest<N>& outer, const plan::Loop<N>& inner, int width,
        const Offsets& origin = {})
      : origin_(origin),
        size_(outer.size() * ceil_div(inner.extent, width)),
        inner_(inner),
        packs_(Divisor::of(std::max<std::int64_t>(ceil_div(inner.extent, width), 1))),
        rank_(size_ == 0 ? 0 : outer.rank()) {
    for (std::size_t i = 0; i < rank_; ++i) {
      const plan::Loop<N>& loop = outer[rank_ - 1 - i];
      outer_[i] = {Divisor::of(loop.extent), loop.stride};
    }
  }
  // The outer loops are passed by reference, so they are read only after the innermost is gone.
  explicit Loops(plan::Nest<N> nest, int width = 1, const Offsets& origin = {})
      : Loops(nest, nest.pop(), width, origin) {}

  [[nodiscard]] TENFOLD_PORTABLE std::int64_t size() const { return size_; }
  // Between the elements of a pack.
  [[nodiscard]] TENFOLD_PORTABLE std::int64_t stride(std::size_t array) const {
    return inner_.stride[array];
  }

  // `width` is the constructor's. It is passed again so that it can be a constant.
  [[nodiscard]] TENFOLD_PORTABLE Pack<N> at(std::int64_t iteration, int width) const {
    std::int64_t rest = rank_ > 0 ? packs_.into(iteration) : 0;
    Pack<N> pack;
    pack.index = iteration - rest * packs_.value;
    const std::int64_t first = pack.index * width;
    pack.count = width == 1 || inner_.extent - first >= width
                     ? width
                     : static_cast<int>(inner_.extent - first);
    for (std::size_t k = 0; k < N; ++k) pack.offset[k] = origin_[k] + first * inner_.stride[k];
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (std::size_t i = 0; i < rank_; ++i) {
      const Outer& loop = outer_[i];
      const std::int64_t beyond = i + 1 < rank_ ? loop.extent.into(rest) : 0;
      const std::int64_t index = rest - beyond * loop.extent.value;
      for (std::size_t k = 0; k < N; ++k) pack.offset[k] += index * loop.stride[k];
      rest = beyond;
    }
    return pack;
  }

 private:
  struct Outer {
    Divisor extent;
    Offsets stride;
  };

  Offsets origin_;
  std::int64_t size_;
  plan::Loop<N> inner_;
  Divisor packs_;
  std::size_t rank_;
  std::array<Outer, kMaxRank> outer_;  // innermost first
};

}  // namespace tenfold::cuda
