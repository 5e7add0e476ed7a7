// Quantiles and top-k along the first of two axes, judged by sorting.
#pragma once

#include "support/harness/job.h"
#include "support/values.h"

namespace tenfold::test {

struct QuantileCase {
  Layout in;
  Values values = Values::kGappy;
  std::int64_t groups = 0;  // 0 for no labels
  bool weighted = false;
  bool masked = false;
};

// Elements are chosen, NaN is left out, and the fill value is 1.
Job quantile_job(const QuantileCase& sample, Random& random);

// Its output is the indices.
Job top_k_job(const Layout& in, std::int64_t k, bool smallest, Random& random);

}  // namespace tenfold::test
