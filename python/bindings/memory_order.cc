#include "memory_order.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace tenfold::python {
namespace {

// Axes that do not move through memory take the weight of the one before, and so stay in place.
void settle(Weights& weights, std::size_t rank) {
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (weights[axis] == 0)
      weights[axis] = axis == 0 ? std::numeric_limits<std::int64_t>::max() : weights[axis - 1];
  }
}

std::int64_t weight_of(const Layout& layout, std::size_t axis) {
  return layout.shape()[axis] > 1 && layout.size() > 0 ? std::abs(layout.strides()[axis]) : 0;
}

template <class WeightOf>
Weights reduced_weights(int in_rank, const Axes& axes, bool keepdims, const WeightOf& of_axis) {
  Weights weights;
  std::size_t rank = 0;
  for (int axis = 0; axis < in_rank; ++axis) {
    const bool reduced =
        axes.is_all() || std::ranges::any_of(axes.listed(), [&](std::int64_t listed) {
          return listed == axis || listed == axis - in_rank;
        });
    if (!reduced || keepdims)
      weights[rank++] = reduced ? 0 : of_axis(static_cast<std::size_t>(axis));
  }
  settle(weights, rank);
  return weights;
}

}  // namespace

Weights reduction_weights(const Layout& in, const Axes& axes, bool keepdims) {
  return reduced_weights(in.rank(), axes, keepdims,
                         [&](std::size_t axis) { return weight_of(in, axis); });
}

Weights pointwise_weights(const Layout& a, const Layout& b, const Layout& result) {
  const auto weights_from = [&](const Layout& layout) {
    Weights weights = {};
    const std::size_t skipped = result.shape().size() - layout.shape().size();
    for (std::size_t axis = 0; axis < layout.shape().size(); ++axis)
      weights[skipped + axis] = weight_of(layout, axis);
    settle(weights, result.shape().size());
    return weights;
  };
  if (a.size() != result.size()) return b.size() == result.size() ? weights_from(b) : Weights{};
  if (b.size() != result.size()) return weights_from(a);
  const Weights of_b = weights_from(b);
  return std::is_sorted(of_b.begin(), of_b.begin() + result.rank(), std::greater())
             ? of_b
             : weights_from(a);
}

Weights sum_product_weights(const Layout& a, const Layout& b, const Layout& product,
                            const Axes& axes, bool keepdims) {
  const Weights weights = pointwise_weights(a, b, product);
  return reduced_weights(product.rank(), axes, keepdims,
                         [&](std::size_t axis) { return weights[axis]; });
}

Weights weights_as_in(const Layout& in, const Layout& result) {
  Weights weights;
  const std::size_t rank = result.shape().size();
  for (std::size_t axis = 0; axis < rank; ++axis)
    weights[axis] = result.shape()[axis] > 1 ? weight_of(in, in.shape().size() - rank + axis) : 0;
  settle(weights, rank);
  return weights;
}

}  // namespace tenfold::python
