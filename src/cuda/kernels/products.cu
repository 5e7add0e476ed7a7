// Products. Those of integers wrap. Floats multiply in float64.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

struct Wrapping {
  static TENFOLD_DEVICE Wrapping identity() { return {1}; }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    batch.each([&](auto x, std::int64_t) { product *= integer_of<std::uint64_t>(x, recipe); });
  }
  TENFOLD_DEVICE void merge(const Wrapping& other) { product *= other.product; }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_bits(out, recipe.out, product);
  }

  std::uint64_t product;
};

TENFOLD_DEVICE double largest_part(double x) { return std::fabs(x); }
TENFOLD_DEVICE double largest_part(Complex<double> z) {
  return std::fmax(std::fabs(z.re), std::fabs(z.im));
}

// Keeps a power of two apart, so that nothing overflows or underflows on the way.
template <class Number>
struct Running {
  static TENFOLD_DEVICE Running identity() {
    if constexpr (kIsComplex<Number>) {
      return {{1, 0}, 0};
    } else {
      return {1, 0};
    }
  }
  // Two of these can be multiplied safely. Most numbers are left as they are.
  static TENFOLD_DEVICE Running moderate(Number number, std::int64_t exponent) {
    for (;;) {
      const double size = largest_part(number);
      const bool is_large = size >= 0x1p300 && std::isfinite(size);
      if (!is_large && !(size <= 0x1p-300 && size > 0)) return {number, exponent};
      number = number * (is_large ? 0x1p-300 : 0x1p300);
      exponent += is_large ? 300 : -300;
    }
  }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    batch.each([&](auto x, std::int64_t) {
      // An element of less than 8 bytes is too narrow to be immoderate.
      const Number number = number_of(x, recipe);
      merge(sizeof x < 8 ? Running{number, 0} : moderate(number, 0));
    });
  }
  TENFOLD_DEVICE void merge(const Running& other) {
    *this = moderate(product * other.product, exponent + other.exponent);
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    constexpr std::int64_t kBeyondAll = 4096;
    const auto bits = static_cast<int>(
        exponent > kBeyondAll ? kBeyondAll : (exponent < -kBeyondAll ? -kBeyondAll : exponent));
    if constexpr (kIsComplex<Number>) {
      const DType real = real_of(recipe.out);
      store_real(out, real, std::scalbn(product.re, bits));
      store_real(out + size_of(real), real, std::scalbn(product.im, bits));
    } else {
      store_real(out, recipe.out, std::scalbn(product, bits));
    }
  }

  Number product;
  std::int64_t exponent;
};

}  // namespace

ReduceKernels product_kernels(const ReduceTiling& tiling) {
  return with_element(tiling.recipe.in, [&]<class T>(T) {
    using Number = std::conditional_t<kIsComplex<T>, Complex<double>, double>;
    using State = std::conditional_t<std::is_integral_v<T>, Wrapping, Running<Number>>;
    return kernels_of<T, State>(tiling);
  });
}

}  // namespace tenfold::cuda
