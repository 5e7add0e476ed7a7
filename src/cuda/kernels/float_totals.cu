// Sums, means, sums of squares and norms in float64. A batch is summed plainly, which is within the
// bounds as it is short, and batches are added with their rounding errors kept.
#include <cfloat>

#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

template <class Batch, class Term>
TENFOLD_DEVICE double plain_sum(const Batch& batch, const Term& term) {
  decltype(term(batch[0])) sum = 0;
  batch.each([&](auto x, unsigned) { sum += term(x); });
  return sum;
}

struct Compensated {
  static TENFOLD_DEVICE Compensated identity() { return {}; }
  template <class Batch, class Term>
  TENFOLD_DEVICE void add_terms(const Batch& batch, const Term& term) {
    merge({plain_sum(batch, term), 0});
  }
  TENFOLD_DEVICE void merge(Compensated other) {
    const double sum = high + other.high;
    const double taken = sum - high;
    low += other.low + ((high - (sum - taken)) + (other.high - taken));
    high = sum;
  }
  // The error of an infinite sum is NaN.
  [[nodiscard]] TENFOLD_DEVICE double total() const {
    return std::isfinite(low) ? high + low : high;
  }
  [[nodiscard]] TENFOLD_DEVICE double result(const Recipe& recipe) const {
    if (recipe.finish == Recipe::kMean) return total() / static_cast<double>(recipe.count);
    return recipe.finish == Recipe::kRoot ? std::sqrt(total()) : total();
  }

  double high;
  double low;
};

// A sum of float64 may overflow on the way to a total or a mean that does not. So a batch whose
// plain sum is beyond 2^900 is summed again, scaled down, and whatever it meets is scaled down too.
struct Shrinkable {
  static constexpr double kShrunk = 0x1p-100;

  static TENFOLD_DEVICE Shrinkable identity() { return {{}, 1}; }
  template <class Batch, class Term>
  TENFOLD_DEVICE void add_terms(const Batch& batch, const Term& term) {
    Shrinkable own = {{plain_sum(batch, term), 0}, 1};
    if (!(std::fabs(own.sum.high) < 0x1p900))
      own = {{plain_sum(batch, [&](auto x) { return term(x) * kShrunk; }), 0}, kShrunk};
    merge(own);
  }
  TENFOLD_DEVICE void merge(Shrinkable other) {
    if (scale > other.scale) shrink();
    if (other.scale > scale) other.shrink();
    sum.merge(other.sum);
  }
  TENFOLD_DEVICE void shrink() { *this = {{sum.high * kShrunk, sum.low * kShrunk}, kShrunk}; }
  [[nodiscard]] TENFOLD_DEVICE double result(const Recipe& recipe) const {
    const double scaled = sum.result(recipe);
    const double value = scaled / scale;
    // A mean of finite numbers can pass the largest only by rounding.
    const bool strayed =
        recipe.finish == Recipe::kMean && std::isinf(value) && std::isfinite(scaled);
    return strayed ? std::copysign(DBL_MAX, value) : value;
  }

  Compensated sum;
  double scale;
};

// One of those two sums for each part of the elements. Squares and magnitudes need only the first.
template <class Sum, int kParts>
struct Totals {
  static TENFOLD_DEVICE Totals identity() {
    Totals totals;
    for (int k = 0; k < kParts; ++k) totals.parts[k] = Sum::identity();
    return totals;
  }
  template <class Batch, class T = typename Batch::Element>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    const Recipe::Term term = std::is_same_v<Sum, Shrinkable> ? Recipe::kValue : recipe.term;
    if (term == Recipe::kSquare) {
      parts[0].add_terms(batch, [&](T x) { return square_of(number_of(x, recipe)); });
    } else if (kIsInteger<T> || term == Recipe::kMagnitude) {
      parts[0].add_terms(batch, [&](T x) { return magnitude_of(number_of(x, recipe)); });
    } else if constexpr (kIsComplex<T>) {
      parts[0].add_terms(batch, [](T z) { return double{z.re}; });
      parts[1].add_terms(batch, [](T z) { return double{z.im}; });
    } else {
      parts[0].add_terms(batch, [&](T x) { return number_of(x, recipe); });
    }
  }
  TENFOLD_DEVICE void merge(const Totals& other) {
    for (int k = 0; k < kParts; ++k) parts[k].merge(other.parts[k]);
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    const DType real = real_of(recipe.out);
    TENFOLD_UNROLLED
    for (int k = 0; k < kParts; ++k) {
      if (k > 0 && !is_complex(recipe.out)) return;
      store_real(out + k * size_of(real), real, parts[k].result(recipe));
    }
  }

  Sum parts[kParts];
};

// Squares of float64 may overflow or underflow, so a batch whose plain sum of them is beyond 2^800
// or below 2^-800 is summed again, scaled by a power of two that the state remembers.
struct ScaledNorm {
  static constexpr double kUpscale = 0x1p600;
  static constexpr double kDownscale = 0x1p-600;

  static TENFOLD_DEVICE ScaledNorm identity() { return {{}, kUpscale}; }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& /*recipe*/) {
    double sum = plain_sum(batch, [](auto x) { return square_of(x); });
    double factor = 1;
    if (sum > 0x1p800 || sum < 0x1p-800) {
      factor = sum > 1 ? kDownscale : kUpscale;
      sum = plain_sum(batch, [&](auto x) { return square_of(x * factor); });
    }
    merge({{sum, 0}, factor});
  }
  TENFOLD_DEVICE void merge(ScaledNorm other) {
    if (scale != other.scale) {
      const double common = scale < other.scale ? scale : other.scale;
      rescale(common);
      other.rescale(common);
    }
    squares.merge(other.squares);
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

// The norm of order infinity.
struct Peak {
  static TENFOLD_DEVICE Peak identity() { return {}; }
  template <class Batch>
  TENFOLD_DEVICE void add(const Batch& batch, const Recipe& recipe) {
    decltype(magnitude_of(number_of(batch[0], recipe))) peak = 0;
    batch.each([&](auto x, unsigned) { peak = greater(peak, magnitude_of(number_of(x, recipe))); });
    merge({static_cast<double>(peak)});
  }
  TENFOLD_DEVICE void merge(const Peak& other) { value = greater(value, other.value); }
  static TENFOLD_DEVICE int greater(int a, int b) { return std::max(a, b); }
  static TENFOLD_DEVICE double greater(double a, double b) {
    return b > a || std::isnan(b) ? b : a;
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_real(out, recipe.out, value);
  }

  double value;
};

}  // namespace

// Of integers, only norms come here.
ReduceKernels float_total_kernels(const ReduceTiling& tiling) {
  const Recipe::Finish finish = tiling.recipe.finish;
  return with_reduced_element(tiling.recipe.in, [&]<class T>(T) {
    constexpr int kParts = kIsComplex<T> ? 2 : 1;
    if constexpr (std::is_same_v<T, double> || std::is_same_v<T, Complex<double>>) {
      if (finish == Recipe::kRoot) return kernels_of<T, ScaledNorm>(tiling);
      if (tiling.recipe.term == Recipe::kValue)
        return kernels_of<T, Totals<Shrinkable, kParts>>(tiling);
    }
    if (finish == Recipe::kPeak) return kernels_of<T, Peak>(tiling);
    return kernels_of<T, Totals<Compensated, kParts>>(tiling);
  });
}

}  // namespace tenfold::cuda
