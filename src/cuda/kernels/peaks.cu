// The norm of order infinity.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/reduce_kernel.h"

namespace tenfold::cuda {
namespace {

struct GreatestMagnitude {
  static TENFOLD_DEVICE GreatestMagnitude identity() { return {}; }
  TENFOLD_DEVICE void merge(const GreatestMagnitude& other) {
    if (other.value > value || std::isnan(other.value)) value = other.value;
  }
  TENFOLD_DEVICE void finish(const Recipe& recipe, std::byte* out) const {
    store_real(out, recipe.out, value);
  }

  double value;
};

template <class T>
struct Peak {
  using Element = T;
  using State = GreatestMagnitude;

  template <class Batch>
  static TENFOLD_DEVICE void add(State& state, const Batch& batch, const Recipe& recipe) {
    batch.each([&](T x, std::int64_t) { state.merge({magnitude_of(number_of(x, recipe))}); });
  }
};

}  // namespace

ReduceKernels peak_kernels(DType in, Form form) {
  return with_element(in, [&](auto x) { return kernels_of<Peak<decltype(x)>>(form); });
}

}  // namespace tenfold::cuda
