// Products. Those of integers wrap. Floats multiply in float64, and their tiling has one lane.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

template <class Number>
struct Running {
  static TENFOLD_DEVICE Running identity() {
    if constexpr (kIsComplex<Number>) {
      return {{1, 0}};
    } else {
      return {1};
    }
  }
  TENFOLD_DEVICE void merge(const Running& other) { product = product * other.product; }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    if constexpr (kIsComplex<Number>) {
      const DType real = real_of(recipe.out);
      store_real(out, real, product.re);
      store_real(out + size_of(real), real, product.im);
    } else if constexpr (std::is_integral_v<Number>) {
      store_bits(out, recipe.out, product);
    } else {
      store_real(out, recipe.out, product);
    }
  }

  Number product;
};

template <class T>
struct Product {
  using Element = T;
  using State =
      Running<std::conditional_t<std::is_integral_v<T>, std::uint64_t,
                                 std::conditional_t<kIsComplex<T>, Complex<double>, double>>>;

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& recipe) {
    batch.each([&](T x, std::int64_t) {
      if constexpr (std::is_integral_v<T>) {
        state.merge({integer_of<std::uint64_t>(x, recipe)});
      } else {
        state.merge({number_of(x, recipe)});
      }
    });
  }
};

}  // namespace

ReduceKernels product_kernels(DType in, Form form) {
  return with_element(in, [&](auto x) { return kernels_of<Product<decltype(x)>>(form); });
}

}  // namespace tenfold::cuda
