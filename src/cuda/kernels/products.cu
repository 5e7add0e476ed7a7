// Products. Those of integers wrap. Floats multiply in float64.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

// Calls `take` with the product of each few elements.
template <int kFew, class Batch, class Convert, class Take>
TENFOLD_DEVICE void multiply_in_groups(const Batch& batch, const Convert& convert,
                                       const Take& take) {
  TENFOLD_UNROLLED
  for (int first = 0; first < Batch::kSize; first += kFew) {
    decltype(convert(batch[0])) group = 1;
    TENFOLD_UNROLLED
    for (int n = first; n < first + kFew; ++n) {
      if (n < Batch::kSize && batch.has(n)) group *= convert(batch[n]);
    }
    take(group);
  }
}

struct Wrapping {
  static TENFOLD_DEVICE Wrapping identity() { return {1}; }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    if constexpr (sizeof batch[0] == 1) {
      // An int holds the product of three bytes, and is much quicker.
      multiply_in_groups<3>(
          batch, [&](auto x) { return number_of(x, recipe); },
          [&](int group) { product *= static_cast<std::uint64_t>(group); });
    } else {
      batch.each([&](auto x, unsigned) { product *= integer_of<std::uint64_t>(x, recipe); });
    }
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

TENFOLD_DEVICE double times(double a, double b) { return a * b; }

// An imaginary part of zero adds nothing, even beside an infinity. So a factor of 1, which every
// state starts from, changes no product.
TENFOLD_DEVICE Complex<double> times(Complex<double> a, Complex<double> b) {
  const bool a_is_real = a.im == 0;
  const bool b_is_real = b.im == 0;
  return {a.re * b.re - (a_is_real || b_is_real ? 0 : a.im * b.im),
          (b_is_real ? 0 : a.re * b.im) + (a_is_real ? 0 : a.im * b.re)};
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
    if constexpr (sizeof batch[0] <= 4) {
      // Four of these lie between 2^-600 and 2^600, so a moderate number can still take them.
      multiply_in_groups<4>(
          batch, [&](auto x) { return number_of(x, recipe); },
          [&](double group) {
            merge({group, 0});
          });
    } else {
      batch.each([&](auto x, unsigned) {
        const Number number = number_of(x, recipe);
        merge(sizeof x < sizeof number ? Running{number, 0} : moderate(number, 0));
      });
    }
  }
  TENFOLD_DEVICE void merge(const Running& other) {
    *this = moderate(times(product, other.product), exponent + other.exponent);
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
  return with_reduced_element(tiling.recipe.in, [&]<class T>(T) {
    using Number = std::conditional_t<kIsComplex<T>, Complex<double>, double>;
    using State = std::conditional_t<kIsInteger<T>, Wrapping, Running<Number>>;
    return kernels_of<T, State>(tiling);
  });
}

}  // namespace tenfold::cuda
