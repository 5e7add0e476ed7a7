// Products. Those of integers wrap. Floats multiply in float64.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

struct Wrapping {
  static TENFOLD_DEVICE Wrapping identity() { return {1}; }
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

TENFOLD_DEVICE double scaled(double x, double factor) { return x * factor; }
TENFOLD_DEVICE Complex<double> scaled(Complex<double> z, double factor) {
  return {z.re * factor, z.im * factor};
}

TENFOLD_DEVICE double shifted(double x, int bits) { return std::scalbn(x, bits); }
TENFOLD_DEVICE Complex<double> shifted(Complex<double> z, int bits) {
  return {shifted(z.re, bits), shifted(z.im, bits)};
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
      number = scaled(number, is_large ? 0x1p-300 : 0x1p300);
      exponent += is_large ? 300 : -300;
    }
  }
  TENFOLD_DEVICE void merge(const Running& other) {
    *this = moderate(product * other.product, exponent + other.exponent);
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    constexpr std::int64_t kBeyondAll = 4096;
    const std::int64_t bits =
        exponent > kBeyondAll ? kBeyondAll : (exponent < -kBeyondAll ? -kBeyondAll : exponent);
    const Number result = shifted(product, static_cast<int>(bits));
    if constexpr (kIsComplex<Number>) {
      const DType real = real_of(recipe.out);
      store_real(out, real, result.re);
      store_real(out + size_of(real), real, result.im);
    } else {
      store_real(out, recipe.out, result);
    }
  }

  Number product;
  std::int64_t exponent;
};

template <class T>
struct Product {
  using Element = T;
  using State =
      std::conditional_t<std::is_integral_v<T>, Wrapping,
                         Running<std::conditional_t<kIsComplex<T>, Complex<double>, double>>>;

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& recipe) {
    batch.each([&](T x, std::int64_t) {
      if constexpr (std::is_integral_v<T>) {
        state.merge({integer_of<std::uint64_t>(x, recipe)});
      } else if constexpr (sizeof(T) < 8) {  // too narrow to be immoderate
        state.merge({number_of(x, recipe), 0});
      } else {
        state.merge(State::moderate(number_of(x, recipe), 0));
      }
    });
  }
};

}  // namespace

ReduceKernels product_kernels(DType in, Form form) {
  return with_element(in, [&](auto x) { return kernels_of<Product<decltype(x)>>(form); });
}

}  // namespace tenfold::cuda
