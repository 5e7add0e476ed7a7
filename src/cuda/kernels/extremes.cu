// min, max and the arg forms. Each seeks the greatest rank: an unsigned number that orders as the
// elements do, or in reverse, with NaN on top either way.
#include <concepts>
#include <limits>

#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

template <class Bits>
using Rank = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, std::uint32_t>;

template <class Bits>
struct Floating {
  Bits bits;
};

// -0 ranks below +0, unless `zeros_tie`.
template <class Bits, class R = Rank<Bits>>
TENFOLD_DEVICE R rank_of(Floating<Bits> x, const Recipe& recipe, bool zeros_tie) {
  constexpr R kAll = std::numeric_limits<Bits>::max();
  constexpr R kSign = kAll / 2 + 1;
  const R magnitude = x.bits & (kSign - 1);
  const bool negative = x.bits >= kSign + (zeros_tie ? 1 : 0);
  const R ordered = negative ? x.bits ^ kAll : x.bits | kSign;
  return magnitude > static_cast<R>(recipe.infinity) ? kAll : ordered ^ static_cast<R>(recipe.flip);
}

template <std::unsigned_integral Bits, class R = Rank<Bits>>
TENFOLD_DEVICE R rank_of(Bits bits, const Recipe& recipe, bool /*zeros_tie*/) {
  const R value = sizeof(Bits) == 1 && recipe.in == DType::kBool ? R{bits != 0} : R{bits};
  return value ^ static_cast<R>(recipe.sign) ^ static_cast<R>(recipe.flip);
}

template <class R>
struct Greatest {
  static TENFOLD_DEVICE Greatest identity() { return {}; }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    batch.each([&](auto x, std::int64_t) { merge({rank_of(x, recipe, false)}); });
  }
  TENFOLD_DEVICE void merge(const Greatest& other) { rank = other.rank > rank ? other.rank : rank; }
  // NaN's rank turns back into a NaN.
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    const std::uint64_t ordered = rank ^ recipe.flip;
    const bool negative_float = recipe.infinity != 0 && (ordered & recipe.sign) == 0;
    store_bits(out, recipe.out, negative_float ? ~ordered : ordered ^ recipe.sign);
  }

  R rank;
};

// Of equal ranks the least key wins, so the order of merging does not matter.
template <class R>
struct Winner {
  static TENFOLD_DEVICE Winner identity() { return {std::numeric_limits<std::int64_t>::max(), 0}; }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    batch.each([&](auto x, std::int64_t its_key) { merge({its_key, rank_of(x, recipe, true)}); });
  }
  TENFOLD_DEVICE void merge(const Winner& other) {
    if (other.rank > rank || (other.rank == rank && other.key < key)) *this = other;
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_bits(out, recipe.out, static_cast<std::uint64_t>(key < 0 ? -key : key));
  }

  std::int64_t key;
  R rank;
};

template <template <class> class State>
ReduceKernels ranking_kernels(const ReduceTiling& tiling) {
  return with_bits(size_of(tiling.recipe.in), [&]<class Bits>(Bits) {
    if constexpr (sizeof(Bits) > 1) {
      if (!is_exact(tiling.recipe.in)) return kernels_of<Floating<Bits>, State<Rank<Bits>>>(tiling);
    }
    return kernels_of<Bits, State<Rank<Bits>>>(tiling);
  });
}

}  // namespace

ReduceKernels extreme_kernels(const ReduceTiling& tiling) {
  return ranking_kernels<Greatest>(tiling);
}
ReduceKernels arg_kernels(const ReduceTiling& tiling) { return ranking_kernels<Winner>(tiling); }

}  // namespace tenfold::cuda
