#include "memory_order.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace tenfold::python {
namespace {

// For each of the last `rank` axes, as they would broadcast. It is zero where nothing moves.
Weights steps_of(const Layout& layout, int rank) {
  Weights steps;
  for (int axis = 0; axis < rank; ++axis) {
    const auto own = static_cast<std::size_t>(axis + layout.rank() - rank);
    const bool moves = own < layout.shape().size() && layout.shape()[own] > 1 && layout.size() > 0;
    steps[static_cast<std::size_t>(axis)] = moves ? std::abs(layout.strides()[own]) : 0;
  }
  return steps;
}

// Axes that do not move through memory take the weight of the one before, and so stay in place.
void settle(Weights& weights, int rank) {
  std::int64_t before = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t& weight : std::span(weights.data(), static_cast<std::size_t>(rank)))
    before = weight = weight != 0 ? weight : before;
}

void reduce_axes(Weights& weights, int rank, const Axes& axes, bool keepdims) {
  std::int64_t* next = weights.data();
  for (int axis = 0; axis < rank; ++axis) {
    const auto is_it = [&](std::int64_t listed) { return listed == axis || listed == axis - rank; };
    const bool reduced = axes.is_all() || std::ranges::any_of(axes.listed(), is_it);
    if (!reduced || keepdims) *next++ = reduced ? 0 : weights[static_cast<std::size_t>(axis)];
  }
  settle(weights, static_cast<int>(next - weights.data()));
}

}  // namespace

Weights reduction_weights(const Layout& in, const Axes& axes, bool keepdims) {
  Weights weights = steps_of(in, in.rank());
  reduce_axes(weights, in.rank(), axes, keepdims);
  return weights;
}

Weights weights_as_in(const Layout& in, const Layout& result) {
  Weights weights = steps_of(in, result.rank());
  for (std::size_t axis = 0; axis < result.shape().size(); ++axis) {
    if (result.shape()[axis] <= 1) weights[axis] = 0;
  }
  settle(weights, result.rank());
  return weights;
}

Weights pointwise_weights(const Layout& a, const Layout& b, const Layout& result) {
  if (b.size() != result.size())
    return a.size() == result.size() ? weights_as_in(a, result) : Weights{};
  const Weights of_b = weights_as_in(b, result);
  const bool row_major = std::is_sorted(of_b.begin(), of_b.begin() + result.rank(), std::greater());
  return row_major || a.size() != result.size() ? of_b : weights_as_in(a, result);
}

Weights sum_product_weights(const Layout& a, const Layout& b, const Layout& product,
                            const Axes& axes, bool keepdims) {
  Weights weights = pointwise_weights(a, b, product);
  reduce_axes(weights, product.rank(), axes, keepdims);
  return weights;
}

}  // namespace tenfold::python
