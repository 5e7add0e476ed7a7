// Quantized reductions, judged by comparing big integers.
#pragma once

#include <optional>

#include "support/harness/job.h"
#include "tenfold/quantized.h"

namespace tenfold::test {

struct QuantizedCase {
  Op op;
  Tensor codes;
  Shape axes;  // not negative
  Quantization quantization;
  DType out;
  QuantizedOptions options = {};
};

// In row-major order. The time of a product is quadratic in its count of odd factors.
Numbers exact_results(const QuantizedCase& sample);

// With any zero point and output type, and an out_scale at which few results saturate. Eight bits
// would hide most errors in a total, so many results lie as near to a tie as the bounds allow.
QuantizedCase random_quantized(Op op, const Layout& in, const Shape& axes, Random& random,
                               std::optional<double> scale = std::nullopt);

// The only input is the codes.
Job quantized_job(const QuantizedCase& sample, const Numbers& expected);

}  // namespace tenfold::test
