// One reduction of a dense row-major float32 array, and each library's way to run it.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "tenfold/reduce.h"

namespace bench {

struct Workload {
  const char* name;
  tenfold::Op op;  // kSum, kMean or kMax
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> axes;  // ascending

  // With the reduced axes kept.
  [[nodiscard]] std::vector<std::int64_t> result_shape() const {
    std::vector<std::int64_t> kept = shape;
    for (const std::int64_t axis : axes) kept[static_cast<std::size_t>(axis)] = 1;
    return kept;
  }
};

// Plans, pools and primitives are made before the clock starts.
using Call = std::function<void()>;
Call with_eigen(const Workload& work, const float* in, float* out);
Call with_onednn(const Workload& work, const float* in, float* out);

}  // namespace bench
