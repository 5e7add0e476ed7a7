// Sums, means, sums of squares and norms in float64. A batch is summed plainly, which is within the
// bounds as it is short, and batches are added with their rounding errors kept.
#include <cfloat>

#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

struct Compensated {
  TENFOLD_DEVICE void add(Compensated other) {
    const double sum = high + other.high;
    const double taken = sum - high;
    low += other.low + ((high - (sum - taken)) + (other.high - taken));
    high = sum;
  }
  // The error of an infinite sum is NaN.
  [[nodiscard]] TENFOLD_DEVICE double total() const {
    return std::isfinite(low) ? high + low : high;
  }

  double high;
  double low;
};

template <int kParts>
struct Sum {
  static TENFOLD_DEVICE Sum identity() { return {}; }
  TENFOLD_DEVICE void merge(const Sum& other) {
    for (int k = 0; k < kParts; ++k) parts[k].add(other.parts[k]);
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    const DType real = real_of(recipe.out);
    TENFOLD_UNROLLED
    for (int k = 0; k < kParts; ++k) {
      if (k > 0 && !is_complex(recipe.out)) return;
      double value = parts[k].total();
      if (recipe.finish == Recipe::kMean) value /= static_cast<double>(recipe.count);
      if (recipe.finish == Recipe::kRoot) value = std::sqrt(value);
      store_real(out + k * size_of(real), real, value);
    }
  }

  Compensated parts[kParts];
};

template <class T>
struct Total {
  using Element = T;
  using State = Sum<kIsComplex<T> ? 2 : 1>;

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& recipe) {
    double sum = 0;
    if (recipe.term == Recipe::kSquare) {
      batch.each([&](T x, std::int64_t) { sum += square_of(number_of(x, recipe)); });
    } else if (std::is_integral_v<T> || recipe.term == Recipe::kMagnitude) {
      batch.each([&](T x, std::int64_t) { sum += magnitude_of(number_of(x, recipe)); });
    } else if constexpr (kIsComplex<T>) {
      double imaginary = 0;
      batch.each([&](T z, std::int64_t) {
        sum += z.re;
        imaginary += z.im;
      });
      state.parts[1].add({imaginary, 0});
    } else {
      batch.each([&](T x, std::int64_t) { sum += number_of(x, recipe); });
    }
    state.parts[0].add({sum, 0});
  }
};

// Squares of float64 may overflow or underflow, so a batch whose plain sum of them is beyond 2^800
// or below 2^-800 is summed again, scaled by a power of two that the state remembers.
struct ScaledSum {
  static constexpr double kUpscale = 0x1p600;
  static constexpr double kDownscale = 0x1p-600;

  static TENFOLD_DEVICE ScaledSum identity() { return {{}, kUpscale}; }
  TENFOLD_DEVICE void merge(ScaledSum other) {
    if (scale != other.scale) {
      const double common = scale < other.scale ? scale : other.scale;
      rescale(common);
      other.rescale(common);
    }
    squares.add(other.squares);
  }
  TENFOLD_DEVICE void rescale(double to) {
    const double ratio = to / scale;  // whose square would underflow
    *this = {{squares.high * ratio * ratio, squares.low * ratio * ratio}, to};
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_real(out, recipe.out, std::sqrt(squares.total()) / scale);
  }

  Compensated squares;
  double scale;
};

template <class T>
struct ScaledNorm {
  using Element = T;
  using State = ScaledSum;

  static TENFOLD_DEVICE T scaled(T x, double scale) {
    if constexpr (kIsComplex<T>) {
      return {x.re * scale, x.im * scale};
    } else {
      return x * scale;
    }
  }

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& /*recipe*/) {
    double sum = 0;
    double scale = 1;
    batch.each([&](T x, std::int64_t) { sum += square_of(x); });
    if (sum > 0x1p800 || sum < 0x1p-800) {
      scale = sum > 1 ? State::kDownscale : State::kUpscale;
      sum = 0;
      batch.each([&](T x, std::int64_t) { sum += square_of(scaled(x, scale)); });
    }
    state.merge({{sum, 0}, scale});
  }
};

// A sum of float64 may overflow where its mean does not. So a batch whose plain sum is beyond 2^900
// is summed again, scaled down, and whatever it meets is scaled down too.
struct ShrinkableSum {
  static constexpr double kShrunk = 0x1p-100;

  TENFOLD_DEVICE void merge(ShrinkableSum other) {
    if (scale > other.scale) shrink();
    if (other.scale > scale) other.shrink();
    sum.add(other.sum);
  }
  TENFOLD_DEVICE void shrink() { *this = {{sum.high * kShrunk, sum.low * kShrunk}, kShrunk}; }

  template <class Batch, class Part>
  TENFOLD_DEVICE void add(const Batch& batch, const Part& part_of) {
    ShrinkableSum own = {{}, 1};
    batch.each([&](auto x, std::int64_t) { own.sum.high += part_of(x); });
    if (!(std::fabs(own.sum.high) < 0x1p900)) {
      own = {{}, kShrunk};
      batch.each([&](auto x, std::int64_t) { own.sum.high += part_of(x) * kShrunk; });
    }
    merge(own);
  }

  [[nodiscard]] TENFOLD_DEVICE double mean(std::int64_t count) const {
    const double scaled = sum.total() / static_cast<double>(count);
    const double mean = scaled / scale;
    // A mean of finite numbers can pass the largest only by rounding.
    return std::isinf(mean) && std::isfinite(scaled) ? std::copysign(DBL_MAX, mean) : mean;
  }

  Compensated sum;
  double scale;
};

template <class T>
struct WideMean {
  static constexpr int kParts = kIsComplex<T> ? 2 : 1;

  using Element = T;
  struct State {
    static TENFOLD_DEVICE State identity() {
      State state;
      for (int k = 0; k < kParts; ++k) state.parts[k] = {{}, 1};
      return state;
    }
    TENFOLD_DEVICE void merge(const State& other) {
      for (int k = 0; k < kParts; ++k) parts[k].merge(other.parts[k]);
    }
    TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
      const DType real = real_of(recipe.out);
      TENFOLD_UNROLLED
      for (int k = 0; k < kParts; ++k) {
        store_real(out + k * size_of(real), real, parts[k].mean(recipe.count));
      }
    }

    ShrinkableSum parts[kParts];
  };

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& /*recipe*/) {
    if constexpr (kIsComplex<T>) {
      state.parts[0].add(batch, [](T z) { return z.re; });
      state.parts[1].add(batch, [](T z) { return z.im; });
    } else {
      state.parts[0].add(batch, [](T x) { return x; });
    }
  }
};

}  // namespace

// Of integers, only norms come here.
ReduceKernels float_total_kernels(const Recipe& recipe, Form form) {
  if (recipe.finish == Recipe::kRoot && recipe.in == DType::kFloat64)
    return kernels_of<ScaledNorm<double>>(form);
  if (recipe.finish == Recipe::kRoot && recipe.in == DType::kComplex128)
    return kernels_of<ScaledNorm<Complex<double>>>(form);
  if (recipe.finish == Recipe::kMean && recipe.in == DType::kFloat64)
    return kernels_of<WideMean<double>>(form);
  if (recipe.finish == Recipe::kMean && recipe.in == DType::kComplex128)
    return kernels_of<WideMean<Complex<double>>>(form);
  return with_element(recipe.in, [&](auto x) { return kernels_of<Total<decltype(x)>>(form); });
}

}  // namespace tenfold::cuda
