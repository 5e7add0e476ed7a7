// min, max and the arg forms. Each seeks the greatest rank: an unsigned number that orders as the
// elements do, or in reverse, with NaN on top either way.
#include <limits>

#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

template <class Bits>
using Rank = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, std::uint32_t>;

// -0 ranks below +0, unless `zeros_tie`.
template <bool kFloating, class Bits>
TENFOLD_DEVICE Rank<Bits> rank_of(Bits bits, const Recipe& recipe, bool zeros_tie) {
  using R = Rank<Bits>;
  const auto flip = static_cast<R>(recipe.flip);
  if constexpr (kFloating) {
    constexpr R kAll = std::numeric_limits<Bits>::max();
    constexpr R kSign = kAll / 2 + 1;
    const R magnitude = bits & (kSign - 1);
    const bool negative = bits >= kSign + (zeros_tie ? 1 : 0);
    const R ordered = negative ? bits ^ kAll : bits | kSign;
    return magnitude > static_cast<R>(recipe.infinity) ? kAll : ordered ^ flip;
  } else {
    const R value = sizeof(Bits) == 1 && recipe.in == DType::kBool ? R{bits != 0} : R{bits};
    return value ^ static_cast<R>(recipe.sign) ^ flip;
  }
}

template <class R>
struct Greatest {
  static TENFOLD_DEVICE Greatest identity() { return {}; }
  TENFOLD_DEVICE void merge(const Greatest& other) { rank = other.rank > rank ? other.rank : rank; }
  // NaN's rank turns back into a NaN.
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    const std::uint64_t ordered = rank ^ recipe.flip;
    const bool negative_float = recipe.infinity != 0 && (ordered & recipe.sign) == 0;
    store_bits(out, recipe.out, negative_float ? ~ordered : ordered ^ recipe.sign);
  }

  R rank;
};

template <class Bits, bool kFloating>
struct Extreme {
  using Element = Bits;
  using State = Greatest<Rank<Bits>>;

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& recipe) {
    batch.each([&](Bits x, std::int64_t) { state.merge({rank_of<kFloating>(x, recipe, false)}); });
  }
};

// Of equal ranks the least key wins, so the order of merging does not matter.
template <class R>
struct Winner {
  static TENFOLD_DEVICE Winner identity() { return {std::numeric_limits<std::int64_t>::max(), 0}; }
  TENFOLD_DEVICE void merge(const Winner& other) {
    if (other.rank > rank || (other.rank == rank && other.key < key)) *this = other;
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_bits(out, recipe.out, static_cast<std::uint64_t>(key < 0 ? -key : key));
  }

  std::int64_t key;
  R rank;
};

template <class Bits, bool kFloating>
struct ArgExtreme {
  using Element = Bits;
  using State = Winner<Rank<Bits>>;

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& recipe) {
    batch.each([&](Bits x, std::int64_t key) {
      state.merge({key, rank_of<kFloating>(x, recipe, true)});
    });
  }
};

template <template <class, bool> class Fold>
ReduceKernels ranking_kernels(DType in, Form form) {
  return with_bits(size_of(in), [&]<class Bits>(Bits) {
    if constexpr (sizeof(Bits) > 1) {
      if (!is_exact(in)) return kernels_of<Fold<Bits, true>>(form);
    }
    return kernels_of<Fold<Bits, false>>(form);
  });
}

}  // namespace

ReduceKernels extreme_kernels(DType in, Form form) { return ranking_kernels<Extreme>(in, form); }
ReduceKernels arg_kernels(DType in, Form form) { return ranking_kernels<ArgExtreme>(in, form); }

}  // namespace tenfold::cuda
