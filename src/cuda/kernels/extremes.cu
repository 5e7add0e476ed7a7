// min, max and the arg forms. Each seeks the greatest rank: an unsigned number that orders as the
// elements do, or in reverse, with NaN on top either way. Narrow elements fill its highest bits.
#include <concepts>
#include <limits>

#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

template <class Bits>
struct Floating {
  Bits bits;
};

template <class T>
inline constexpr bool kIsFloating = false;
template <class Bits>
inline constexpr bool kIsFloating<Floating<Bits>> = true;

template <class Rank>
inline constexpr Rank kSign = Rank{1} << (8 * sizeof(Rank) - 1);

// All ones if the highest bit is set.
template <class Rank>
TENFOLD_DEVICE Rank spread_sign(Rank bits) {
  return static_cast<Rank>(static_cast<std::make_signed_t<Rank>>(bits) >> (8 * sizeof(Rank) - 1));
}

// Shifts, flips and comparisons all need a GPU's integer pipe, so where a multiply-add does the
// same, that is written: it has a pipe of its own.
template <class T>
struct Ranking {
  using Rank = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  static constexpr int kSpareBits = 8 * (sizeof(Rank) - sizeof(T));

  explicit TENFOLD_DEVICE Ranking(const Recipe& recipe)
      : sign(raised(recipe.sign)),
        infinity(raised(recipe.infinity)),
        flip(raised(recipe.flip)),
        direction(spread_sign(flip) | 1) {}

  static TENFOLD_DEVICE Rank raised(std::uint64_t bits) {
    return static_cast<Rank>(bits) << kSpareBits;
  }

  // -0 ranks below +0. The order of floats' bits has NaN at both ends, so it is turned until the
  // lower infinity is at zero, which brings those below it round to the top.
  [[nodiscard]] TENFOLD_DEVICE Rank exact(T x) const {
    if constexpr (kIsFloating<T>) {
      const Rank bits = raised(x.bits) + (flip & sign);
      return (bits ^ (spread_sign(bits) | kSign<Rank>)) - ~(sign | infinity);
    } else if constexpr (sizeof(T) < 4) {
      return static_cast<Rank>(x) * kept_whole(raised(direction)) + (sign ^ flip);
    } else {
      return x ^ sign ^ flip;
    }
  }
  [[nodiscard]] TENFOLD_DEVICE Rank bits_of(Rank rank) const {
    if constexpr (kIsFloating<T>) {
      const Rank ordered = rank + ~(sign | infinity);
      const Rank bits = ordered ^ (spread_sign(~ordered) | sign) ^ (flip & sign);
      // A NaN comes out quiet.
      return ((bits & ~sign) > infinity ? ~sign : bits) >> kSpareBits;
    } else {
      return (rank ^ sign ^ flip) >> kSpareBits;
    }
  }

  // Here the zeros tie, and so do all NaN. The spare bits are clear.
  [[nodiscard]] TENFOLD_DEVICE Rank with_ties(T x) const {
    if constexpr (kIsFloating<T>) {
      const Rank bits = raised(x.bits);
      const Rank magnitude = bits & ~kSign<Rank>;
      const Rank rank =
          magnitude * (spread_sign(bits) * kept_whole(2 * direction) + direction) + infinity;
      return std::min(rank, 2 * infinity + raised(1));
    } else {
      return exact(x);
    }
  }

  Rank sign;
  Rank infinity;
  Rank flip;
  Rank direction;  // 1 or -1
};

template <class T>
struct Greatest {
  static TENFOLD_DEVICE Greatest identity() { return {}; }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    const Ranking<T> ranking(recipe);
    batch.each([&](T x, unsigned) { merge({ranking.exact(x)}); });
  }
  TENFOLD_DEVICE void merge(const Greatest& other) { rank = other.rank > rank ? other.rank : rank; }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_bits(out, recipe.out, Ranking<T>(recipe).bits_of(rank));
  }

  typename Ranking<T>::Rank rank;
};

// Of equal ranks the least key wins, so the order of merging does not matter.
template <class Rank>
struct Winner {
  static TENFOLD_DEVICE Winner identity() { return {std::int64_t{1} << 62, 0}; }
  template <class Batch, class T = typename Batch::Element>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    const Ranking<T> ranking(recipe);
    if constexpr (Batch::kIsWhole && sizeof(T) <= 4) {
      // With each element's number below its rank, one maximum finds both.
      using Entry = std::conditional_t<sizeof(T) == 4, std::uint64_t, std::uint32_t>;
      constexpr int kShift = 8 * (sizeof(Entry) - sizeof(Rank));
      constexpr unsigned kNumbers = Batch::kSize - 1;
      const unsigned reversal = batch.keys_rise() ? kNumbers : 0;
      const unsigned step = batch.keys_rise() ? ~0U : 1;
      Entry best = 0;
      batch.each([&](T x, unsigned n) {
        best = std::max(best, (Entry{ranking.with_ties(x)} << kShift) + (reversal + n * step));
      });
      const auto number = static_cast<unsigned>(best & kNumbers);
      merge({batch.key(number ^ reversal), static_cast<Rank>((best & ~Entry{kNumbers}) >> kShift)});
    } else {
      batch.each([&](T x, unsigned n) { merge({batch.key(n), ranking.with_ties(x)}); });
    }
  }
  TENFOLD_DEVICE void merge(const Winner& other) {
    const bool loses = (other.rank > rank) | ((other.rank == rank) & (other.key < key));
    *this = {loses ? other.key : key, loses ? other.rank : rank};
  }
  TENFOLD_DEVICE void shift_key(std::int64_t by) { key += by; }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_bits(out, recipe.out, static_cast<std::uint64_t>(key < 0 ? -key : key));
  }

  std::int64_t key;
  Rank rank;
};

template <class Choose>
ReduceKernels with_ranked(DType dtype, const Choose& choose) {
  if (dtype == DType::kBool) return choose(Bool{});
  return with_bits(size_of(dtype), [&]<class Bits>(Bits bits) {
    if constexpr (sizeof(Bits) > 1) {
      if (!is_exact(dtype)) return choose(Floating<Bits>{});
    }
    return choose(bits);
  });
}

}  // namespace

ReduceKernels extreme_kernels(const ReduceTiling& tiling) {
  return with_ranked(tiling.recipe.in,
                     [&]<class T>(T) { return kernels_of<T, Greatest<T>>(tiling); });
}

ReduceKernels arg_kernels(const ReduceTiling& tiling) {
  return with_ranked(tiling.recipe.in, [&]<class T>(T) {
    return kernels_of<T, Winner<typename Ranking<T>::Rank>>(tiling);
  });
}

}  // namespace tenfold::cuda
