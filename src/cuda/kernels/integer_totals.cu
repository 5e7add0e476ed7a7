// Sums and sums of squares of integers, which wrap, and means from the exact sum.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"
#include "numerics/exact_quotient.h"

namespace tenfold::cuda {
namespace {

using numerics::Int128;
using numerics::UInt128;

struct ExactSum {
  static TENFOLD_DEVICE ExactSum identity() { return {}; }
  template <class Batch, class Bits = typename Batch::Element>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    if (recipe.term == Recipe::kSquare) {
      using Squares = std::conditional_t<sizeof(Bits) == 1, std::uint32_t, std::uint64_t>;
      Squares squares = 0;
      batch.each([&](Bits x, unsigned) {
        if constexpr (sizeof(Bits) == 2) {
          const auto value = integer_of<std::uint32_t>(x, recipe);
          squares += value * value;  // which fits
        } else {
          const auto value = integer_of<Squares>(x, recipe);
          squares += value * value;
        }
      });
      sum += squares;
    } else {
      // Holds the sum of a batch.
      using Draft = std::conditional_t<sizeof(Bits) == 8, Int128,
                                       std::conditional_t<sizeof(Bits) == 4, std::int64_t, int>>;
      Draft draft = 0;
      batch.each([&](Bits x, unsigned) { draft += integer_of<Draft>(x, recipe); });
      sum += static_cast<UInt128>(Int128{draft});
    }
  }
  TENFOLD_DEVICE void merge(const ExactSum& other) { sum += other.sum; }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    if (recipe.finish != Recipe::kMean)
      return store_bits(out, recipe.out, static_cast<std::uint64_t>(sum));
    const bool narrows = recipe.out != DType::kFloat64;
    store_real(out, recipe.out,
               numerics::rounded_quotient(static_cast<Int128>(sum), recipe.count, narrows));
  }

  UInt128 sum;
};

}  // namespace

ReduceKernels integer_total_kernels(const ReduceTiling& tiling) {
  return with_reduced_element(tiling.recipe.in, [&]<class T>(T) -> ReduceKernels {
    if constexpr (kIsInteger<T>) return kernels_of<T, ExactSum>(tiling);
    return {};
  });
}

}  // namespace tenfold::cuda
