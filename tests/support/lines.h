// Jobs for windows, scans, pairs and histograms. They follow the first axis of a matrix of small
// whole numbers, whose totals are exact. The tests of Python judge the rounding of other data.
#pragma once

#include "support/harness/job.h"
#include "support/values.h"
#include "tenfold/pairs.h"
#include "tenfold/scan.h"
#include "tenfold/window.h"

namespace tenfold::test {

// With other `values` than kSmall there is no judge, so only the bits are compared.
struct LineCase {
  Layout in;
  bool masked = false;
  Values values = Values::kSmall;
};

Job window_job(WindowOp op, const LineCase& sample, std::int64_t window, bool center,
               Random& random);
Job scan_job(ScanOp op, const LineCase& sample, Random& random);
Job covariance_job(const LineCase& sample, Random& random);
Job histogram_job(const LineCase& sample, bool weighted, Random& random);

}  // namespace tenfold::test
