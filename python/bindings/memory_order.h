// Results follow their inputs' order in memory, as NumPy's do: it spares a transposition.
#pragma once

#include <array>
#include <cstdint>

#include "tenfold/axes.h"
#include "tenfold/layout.h"

namespace tenfold::python {

// One per axis of a result. The heavier of two axes gets the larger stride.
using Weights = std::array<std::int64_t, kMaxRank>;

Weights reduction_weights(const Layout& in, const Axes& axes, bool keepdims);
// Row-major, unless an operand of the result's own shape is not.
Weights pointwise_weights(const Layout& a, const Layout& b, const Layout& result);
// Those of a reduction of the pointwise `product`.
Weights sum_product_weights(const Layout& a, const Layout& b, const Layout& product,
                            const Axes& axes, bool keepdims);
// For a result that broadcasts to `in`, or the other way round.
Weights weights_as_in(const Layout& in, const Layout& result);

}  // namespace tenfold::python
